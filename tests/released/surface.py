"""What programs may rely on: the names, flags and QGIS parameters that the user docs show.

A later version may add facts, and must keep those in surface.json and algorithms.json. To record
new ones, run `TRAJANON_RECORD_SURFACE=1 pytest -k released_surface`. That only ever adds.
"""

import inspect
import json
import os
import re
import tomllib
from pathlib import Path

import trajanon as ta
from tests.support import ROOT
from trajanon.cli import main
from trajanon.cli.catalogue import commands_of
from trajanon.core.parameters import as_flag

PACKAGES = (ta, ta.tabular, ta.masking, ta.noise, ta.prediction, ta.model_audit)
DOCS = "".join(
    path.read_text("utf-8")
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
    if path.name != "architecture.md"
)
_OF_CLASSES = tomllib.loads((ROOT / "docs/site/members.toml").read_text("utf-8"))
MEMBERS = {name: members.split() for name, members in _OF_CLASSES.items()}


def is_shown(name):
    """A keyword is shown by its flag too."""
    spellings = (name, as_flag(name), as_flag(name, "False"), name.replace("__len__", "len()"))
    return any(re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", DOCS) for each in spellings)


def _of_function(function):
    """Its defaults may change, but what was optional stays so."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    facts = [f"needs {' '.join(p.name for p in parameters if p.default is p.empty)}"]
    for place, p in enumerate(parameters):
        if p.kind is not p.KEYWORD_ONLY:
            facts.append(f"{p.name} at {place}")
        elif is_shown(p.name):
            facts.append(f"{p.name}=")
    return facts


def of_library():
    found = {}
    for package, name in ((one, name) for one in PACKAGES for name in one.__all__):
        thing, owner = getattr(package, name), f"{package.__name__}.{name}"
        if not inspect.ismodule(thing):
            found[owner] = _of_function(thing) if hasattr(thing, "declared") else []
        if inspect.isclass(thing) and issubclass(thing, Exception):
            found[owner] = [
                f"is {base.__name__}" for base in thing.__mro__[1:-2] if is_shown(base.__name__)
            ]
        elif inspect.isclass(thing):
            fields = {f for base in thing.__mro__ for f in inspect.get_annotations(base)}
            set_at_birth = thing.__init__.__code__.co_names
            for member in {*dir(thing), *fields, *set_at_birth} & set(MEMBERS[name]):
                method = getattr(thing, member, None)
                is_method = inspect.isfunction(method)
                found[f"{owner}.{member}"] = _of_function(method) if is_method else []
    return found


def of_commands():
    found = {}
    for words, command in commands_of(main).items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments and not p.hidden]
        facts = [f"needs {' '.join(sorted(p.opts[-1] for p in options if p.required))}"]
        facts += [f"{argument.metavar} at {place}" for place, argument in enumerate(arguments)]
        for option in options:
            facts += [flag for flag in (*option.opts, *option.secondary_opts) if is_shown(flag)]
            choices = getattr(getattr(option, "declared", None), "choices", ())
            facts += [f"{option.opts[-1]} {choice}" for choice in choices if is_shown(choice)]
        found[f"trajanon {words}"] = facts
    return found


def of_algorithms(algorithms):
    found = {}
    for name, algorithm in algorithms.items():
        parameters = algorithm["parameters"]
        needed = [
            key for key, p in parameters.items() if not p["optional"] and p["default"] is None
        ]
        facts = [f"needs {' '.join(sorted(needed))}"]
        facts += [f"{key}: {p['type']}" for key, p in parameters.items()]
        facts += [f"{key} {c}" for key, p in parameters.items() for c in p["choices"] or ()]
        found[f"trajanon:{name}"] = facts + [f"gives {key}" for key in algorithm["outputs"]]
    return found


def _holds(fact, others):
    """Needing less breaks no program."""
    if fact.startswith("needs"):
        return set(others[0].split()) <= set(fact.split())
    return fact in others


def missing(facts, others):
    return [
        *(owner for owner in facts if owner not in others),
        *(f"{o}: {f}" for o in facts if o in others for f in facts[o] if not _holds(f, others[o])),
    ]


def require_kept(current, file):
    path = Path(__file__).with_name(file)
    released = json.loads(path.read_text("utf-8"))
    assert missing(released, current) == [], "This would break programs of users."
    if os.environ.get("TRAJANON_RECORD_SURFACE"):
        lines = (f"{json.dumps(owner)}: {json.dumps(current[owner])}" for owner in sorted(current))
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    else:
        assert missing(current, released) == [], "This is new: record it, as surface.py says."
