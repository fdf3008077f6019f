"""Running one of the library's commands, and passing on what it says."""

from __future__ import annotations

import glob
import html
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsProcessingException

from . import about, environment, process

_CHECK_FAILED = 1


class Answer(NamedTuple):
    content: dict[str, Any]
    text: str
    passed: bool


@contextmanager
def scratch_folder(outputs: Iterable[str] = (), parent: Path | None = None) -> Iterator[Path]:
    """An owner-only folder. It goes afterwards, with what a killed run left beside `outputs`."""
    targets = [Path(output).resolve() for output in outputs]

    def unfinished() -> set[Path]:
        return {p for t in targets for p in t.parent.glob(f".{glob.escape(t.name)}.partial-*")}

    before = unfinished()
    try:
        folder = tempfile.mkdtemp(None, "trajanon-", parent)
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except process.CancelledError:
        # One that holds "old" has the earlier release, which the next run puts back.
        for leftover in unfinished() - before:
            if not (leftover / "old").exists():
                shutil.rmtree(leftover, ignore_errors=True)
        raise QgsProcessingException("Cancelled.") from None


def call(
    python: Path,
    arguments: list[str],
    scratch: Path,
    feedback: Any,
    reword: Callable[[str], str] = str,
    warns: bool = True,
) -> Answer:
    events: dict[str, Any] = {}
    other: list[str] = []

    def on_line(line: str) -> None:
        if line.startswith(('{"stage"', '{"result"', '{"mismatch"')):
            event = json.loads(line)
            if "stage" in event:
                if event["stage"] != events.get("stage"):
                    feedback.setProgressText(event["stage"])
                feedback.setProgress(100 * event["done"])
            events.update(event)
        elif line.startswith("Warning: "):
            if warns:
                feedback.pushWarning(reword(line.removeprefix("Warning: ")))
        else:
            other.append(line)

    job = {"version": about.VERSION, "catalogue": about.CATALOGUE, "arguments": arguments}
    command: list[str | Path] = [python, "-I", "-X", "utf8", "-m", "trajanon.cli.plugin"]
    variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)) | process.search_path(python)
    try:
        status = process.run(command, feedback, on_line, variables, json.dumps(job) + "\n")
    except OSError as error:
        problem = f"cannot be started ({error.strerror})"
        raise QgsProcessingException(environment.fault(python, problem)) from None
    if "mismatch" in events:
        problem = f"has trajanon {events['mismatch']}, which is not the version of this plugin"
        raise QgsProcessingException(environment.fault(python, problem))
    if "result" not in events or status not in (0, _CHECK_FAILED):
        raise QgsProcessingException(_explain(python, status, "\n".join(other), reword))
    return Answer(events["result"], reword(events["text"]), status == 0)


def _explain(python: Path, status: int, output: str, reword: Callable[[str], str]) -> str:
    if error := re.search(r"^Error: (.*)", output, re.MULTILINE | re.DOTALL):
        return reword(error[1].strip())
    if missing := re.search(r"No module named '?([\w.]+)", output):
        return environment.fault(python, f"lacks {missing[1]}")
    if broken := re.search(r"^ImportError: (.*)", output, re.MULTILINE):
        return environment.fault(python, f"is broken ({broken[1]})")
    # The log is saved, and an unforeseen message may quote the data. So only its place is given.
    places = re.findall(r'^  File ".*?([\w.]+)", line (\d+)', output, re.MULTILINE)
    kinds = re.findall(r"^[\w.]+(?:Error|Exception)\b", output, re.MULTILINE)
    if places and kinds:
        where = ", ".join(f"{file}:{line}" for file, line in places[-4:])
        return f"trajanon failed with {kinds[-1]} at {where}. This is a fault; please report it."
    return f"trajanon stopped with status {status}. The computer may have run out of memory."


def show(text: str, feedback: Any) -> None:
    """In a font that keeps columns in line."""
    feedback.pushFormattedMessage(
        f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>', text
    )
