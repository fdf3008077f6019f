"""The manual as a website. In the checkout: sphinx-build -W -c docs/site . build/site"""

import inspect
import re
import shutil
from pathlib import Path
from typing import Any

import trajanon

project = "trajanon"
release = trajanon.__version__
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
myst_heading_anchors = 3
# Or "--flag" in a command's help gets a dash.
smartquotes = False
default_role = "literal"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "imported-members": True}
html_theme = "furo"
html_title = project
html_show_copyright = False


def add_contents(_app: Any, page: str, source: list[str]) -> None:
    """The README's table of pages is the site's menu."""
    if page == root_doc:
        pages = re.findall(r"^\| \[.+?\]\((.+?)\.md\)", source[0], re.M)
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "```"])


def is_internal(_app: Any, _kind: str, _name: str, member: Any, skip: bool, _options: Any) -> bool:
    """Of a class's members, only the methods that declare their parameters have a full entry."""
    return skip or not (inspect.isclass(member) or hasattr(member, "declared"))


def add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_contents)
    app.connect("autodoc-skip-member", is_internal)
    app.connect("build-finished", add_index)
