"""datapackage.json: the tables as Frictionless Data describes them, for an open-data portal."""

from collections.abc import Mapping
from typing import Any

from trajanon.reports.statements import AREAS_FILE, Statements

_NUMBERS = {"count": "integer", "from": "number", "to": "number"}


def data_package(manifest: Mapping[str, Any]) -> dict[str, Any]:
    says = Statements(manifest)
    resources = []
    for product in says.products:
        figures = getattr(product, "figures", ())
        kinds = {name: _NUMBERS.get(name, "string") for name in ("slot", *product.columns, "count")}
        kinds |= {each.name: "number" if each.decimals else "integer" for each in figures}
        resources.append(_resource(product.file, product.file_description(), kinds))
    if says.has_areas:
        kinds = dict.fromkeys(("area", "parent", "name"), "string")
        resources.append(_resource("areas.csv", AREAS_FILE, kinds))
    package = {
        "profile": "tabular-data-package",
        "name": "mobility-atlas",
        "title": manifest["title"] or "Mobility atlas",
        "description": " ".join(
            [says.promises["Crowd"], *says.weaknesses, *says.credits, "See README.txt."]
        ),
        "sources": manifest["source"] and [{"title": manifest["source"]}],
        # The standard wants an identifier or an address, and the licence is free text.
        "licence": manifest["licence"],
        "period": manifest["period"],
        "resources": resources,
    }
    return {key: value for key, value in package.items() if value}


def _resource(file: str, description: str, kinds: Mapping[str, str]) -> dict[str, Any]:
    return {
        "profile": "tabular-data-resource",
        "name": file.removesuffix(".csv"),
        "path": file,
        "description": description,
        "format": "csv",
        "encoding": "utf-8",
        "schema": {"fields": [{"name": name, "type": kind} for name, kind in kinds.items()]},
    }
