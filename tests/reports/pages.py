"""Reading what a page shows, and what its tables say."""

import geopandas as gpd
import pandas as pd
from axe_playwright_python.sync_playwright import Axe

HOSTILE = "</script><b>x$^$"
SIZES = {
    "desktop": {"viewport": {"width": 1360, "height": 900}},
    "phone": {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True},
}
_OWN_TEXT = "cell => [...cell.childNodes].filter(n => n.tagName != 'SMALL').map(n => n.textContent)"


def rows_of(page, section):
    """The text of each row's cells, less the empty ones and the small print."""
    rows = page.locator(f"{section} tr:has(td)").evaluate_all(
        f"rows => rows.map(row => [...row.children].map({_OWN_TEXT}).map(t => t.join('').trim()))"
    )
    return [[cell for cell in row if cell] for row in rows]


def all_rows(page, section):
    """As `rows_of`, once a reader has opened the list."""
    while page.locator(f"{section} .cut").count():
        page.locator(f"{section} .cut + button").click()
    return rows_of(page, section)


def tips_of(page, kind):
    return page.locator(f"#map .{kind}").evaluate_all(
        "all => all.map(one => one.item.tip().filter(Boolean))"
    )


def figure(text):
    """The number that a text ends with; none or withheld is 0."""
    word = text.split()[-1]
    return 0 if word in ("withheld", "noise", "–") else int(word.replace(",", ""))  # noqa: RUF001


def span(values):
    values = values.dropna()
    ends = dict.fromkeys(f"{end:g}" for end in (values.min(), values.max()))
    return [" to ".join(ends)] * bool(len(values))


def go(page, act):
    """Do something that changes the address, and wait until the page has followed."""
    page.evaluate("() => { window.done = new Promise(r => addEventListener('hashchange', r)); }")
    act()
    page.evaluate("window.done.then(() => null)")


def click(page, selector):
    go(page, page.locator(selector).first.click)


def choose(page, box, value):
    go(page, lambda: page.select_option(box, value))


def names_in(public):
    layers = set(gpd.list_layers(public / "release.gpkg").name)
    layer, key = ("areas", "area") if "areas" in layers else ("cells", "cell_id")
    table = gpd.read_file(public / "release.gpkg", layer=layer, ignore_geometry=True)
    return {"outside": "Outside", **dict(zip(table[key].astype(str), table.name, strict=True))}


def table_in(public, name, slots=""):
    numbers = ["count", "speed_kmh", "minutes", "km", "before", "after", "change"]
    table = pd.read_csv(public / f"{name}.csv", dtype=str, keep_default_na=False)
    table = table.assign(
        **{c: pd.to_numeric(table[c]) for c in table.columns.intersection(numbers)}
    )
    return table[table.slot.str.contains(slots, regex=False)] if slots else table


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], [node["html"] for node in each["nodes"][:2]])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
