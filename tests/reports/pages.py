"""Reading what a page shows."""


def rows_of(page, section):
    """The text of each row's cells, less the empty ones that hold bars."""
    rows = page.locator(f"{section} tr:has(td)").evaluate_all(
        "rows => rows.map(row => [...row.children].map(cell => cell.textContent.trim()))"
    )
    return [[cell for cell in row if cell] for row in rows]


def tips_of(page, selector):
    tips = page.locator(selector).evaluate_all("all => all.map(one => one.dataset.tip)")
    return [tip.split("\n") for tip in tips]


def figure(text):
    """The number that a text begins with; none or withheld is 0."""
    word = text.split()[0]
    return 0 if word.lower() in ("none", "–") else int(word.replace(",", ""))  # noqa: RUF001
