"""The page behind an algorithm's Help button."""

import html
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils

from .plain_words import CHOICES


def help_page(algorithm: Any) -> Path:
    title = html.escape(algorithm.displayName())
    paragraphs = "".join(f"<p>{line}</p>" for line in algorithm.shortHelpString().splitlines())
    rows = "".join(map(_row, algorithm.parameterDefinitions()))
    path = Path(QgsProcessingUtils.tempFolder(), f"trajanon-help-{algorithm.name()}.html")
    path.write_text(
        f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>body { max-width: 50em; margin: 2em auto; font: 16px/1.5 sans-serif }"
        "dt { margin-top: 0.8em; font-weight: bold } code { font-weight: normal }</style>"
        f"<h1>{title}</h1>{paragraphs}<h2>The fields</h2><dl>{rows}</dl>",
        "utf-8",
    )
    return path


def _row(parameter: Any) -> str:
    plain = CHOICES.get(parameter.name(), {})
    options = parameter.options() if parameter.type() == "enum" else ()
    texts = [parameter.help(), *(f"{plain[each]}: {each}" for each in options if each in plain)]
    return (
        f"<dt>{html.escape(parameter.description())} <code>{parameter.name()}</code></dt>"
        + "".join(f"<dd>{html.escape(text)}</dd>" for text in texts if text)
    )
