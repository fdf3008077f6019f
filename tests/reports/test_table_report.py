import hashlib

from tests.tabular.samples import register
from trajanon import tabular


def test_the_report_has_the_figures_and_keeps_text_as_text(open_page, tmp_path):
    name = "</td><b>job"
    table = register().rename(columns={"job": name})
    result = tabular.anonymize(table, k=5, quasi=["sex", "born", name], max_suppressed=0.05)
    result.write(tmp_path / "out.csv")
    page = open_page(tmp_path / "out.confidential.html")

    def column(table, at):
        return page.locator(f"#{table} tbody td:nth-child({at})").all_inner_texts()

    assert page.inner_text(".banner").startswith("CONFIDENTIAL")
    assert hashlib.sha256((tmp_path / "out.csv").read_bytes()).hexdigest() in page.inner_text(
        ".hash"
    )
    assert column("loss", 1) == ["sex", "born", name]
    assert page.locator("b").count() == 0
    assert sum(map(int, column("sizes", 2))) == len(table)
    assert sum(map(int, column("sizes", 4))) == len(result.table)
    alone = (table.groupby(["sex", "born", name]).size() == 1).sum() / len(table)
    assert column("risk", 2) == [f"{alone:.1%}", "0.0%"]
