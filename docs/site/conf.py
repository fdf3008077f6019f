"""The manual as a website. In the checkout: sphinx-build -W -c docs/site . build/site"""

import inspect
import re
import shutil
import tomllib
from functools import cached_property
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
html_theme = "furo"
html_title = project
html_show_copyright = False

_PARTS = "tabular", "masking", "noise", "prediction", "model_audit"
PACKAGES = trajanon, *(getattr(trajanon, part) for part in _PARTS)
MEMBERS = tomllib.loads(Path(__file__).with_name("members.toml").read_text("utf-8"))


def add_contents(_app: Any, page: str, source: list[str]) -> None:
    """The README's table of pages is the site's menu."""
    if page == root_doc:
        pages = re.findall(r"^\| \[.+?\]\((.+?)\.md\)", source[0], re.M)
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "```"])


def add_library(_app: Any, page: str, source: list[str]) -> None:
    if page == "docs/site/library":
        for package in PACKAGES:
            entries = "\n".join(_entry(package, name) for name in package.__all__)
            module = f".. module:: {package.__name__}"
            source[0] += f"\n## {package.__name__}\n\n```{{eval-rst}}\n{module}\n\n{entries}```\n"


def _entry(package: Any, name: str) -> str:
    thing = getattr(package, name)
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}\n" * inspect.isfunction(thing)
    # Users make no object themselves, but for those that declare their parameters.
    lines = [f".. autoclass:: {name}{'' if hasattr(thing, 'declared') else '()'}\n"]
    for member in MEMBERS.get(name, "").split():
        own = getattr(thing, member, None)
        kind = "autoproperty" if isinstance(own, property | cached_property) else "attribute"
        lines.append(f"   .. {'automethod' if inspect.isfunction(own) else kind}:: {member}")
    return "\n".join(lines) + "\n"


def add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_contents)
    app.connect("source-read", add_library)
    app.connect("build-finished", add_index)
