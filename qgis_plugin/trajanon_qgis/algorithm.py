"""An algorithm for any of the library's commands."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterField,
)

from . import advice, destinations, environment, library, loading, parameters, results
from .base import Algorithm
from .commands import COMMANDS, Command
from .plain_words import METHODS
from .sources import Source

_TITLES = {command.words: command.title for command in COMMANDS}
_ADVISED = "inspect|attack|risk|tradeoff|dp od|dp ledger create|predict train|predict explain"
(_ANONYMIZE,) = (command for command in COMMANDS if command.name == "anonymize")
_OF_THE_COMMAND_LINE = {
    r"Give \w+ the other flags that you gave here": "The dialogs that publish this layer "
    "now start from this",
    r"Use --method ends\.": "It gives places, origins and destinations.",
    r"by --person-from (\w+)": r"by \1",
    r"(such as|as in) --[a-z-]+ ": r"\1 ",
    r'GeoPackage, layer "input", 1 file': "A copy of the layer",
    r"Recommended: --method (\S+) -k (\d+)": r"Recommended: \1, with k = \2,",
}
_WITH_POINT = ("tableanonymize", "tablelink")
# They describe a text file, and so not the copy of a layer.
_OF_THE_FILE = ("separator", "encoding", "header_row")


class CommandAlgorithm(Algorithm):
    def __init__(self, command: Command) -> None:
        super().__init__(command.name, command.title, command.group)
        self.command, self.words = command, command.words

    def createInstance(self) -> CommandAlgorithm:
        return CommandAlgorithm(self.command)

    @property
    def _makes_a_folder(self) -> bool:
        return any(
            output.style in ("release", "change") for output in self.command.outputs.values()
        )

    def initAlgorithm(self, _configuration: Any = None) -> None:
        command = self.command
        for kind in command.takes:
            self.addParameter(parameters.for_argument(kind))
        for option in parameters.offered(command):
            self.addParameter(parameters.for_option(option, command))
            if option["name"] == "quasi" and command.name in _WITH_POINT:
                label = "The position is a quasi-identifier too"
                self.addParameter(QgsProcessingParameterBoolean("QUASI_GEOMETRY", label, False))
        if any(output.kind in ("folder", "csv") for output in command.outputs.values()):
            label = "Add the results to the project"
            self.addParameter(QgsProcessingParameterBoolean("LOAD", label, True))
        for key, output in command.outputs.items():
            is_required = command.options.get(key, {}).get("required", output.kind == "ledger")
            self.addParameter(parameters.for_output(key, output, is_required))
        for output in results.further_outputs(command):
            self.addOutput(output)

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> bool:
        self.python = environment.find_python()
        given = [
            p for p in self.parameterDefinitions() if parameters.is_given(values.get(p.name()))
        ]
        pickers = [p.name() for p in given if isinstance(p, QgsProcessingParameterField)]
        fields = {
            field for name in pickers for field in self.parameterAsStrings(values, name, context)
        }
        self.sources = {
            p.name(): Source(self, p.name(), values, context, fields)
            for p in given
            if p.type() == "source"
        }
        self.replaced = None
        if self.parameterAsBoolean(values, "OVERWRITE", context) and self._makes_a_folder:
            self.replaced = Path(self.parameterAsFileOutput(values, "OUTPUT", context)).absolute()
        if self.replaced and sys.platform == "win32":
            # Windows does not replace a folder while a layer has one of its files open.
            loading.retire_layers_of(self.replaced, context.project(), feedback)
        self.loads = self.parameterAsBoolean(values, "LOAD", context)
        return True

    def processAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> Any:
        self.paths = {}
        for key, output in self.command.outputs.items():
            read = (
                self.parameterAsOutputLayer
                if output.kind == "layer"
                else self.parameterAsFileOutput
            )
            if path := read(values, parameters.output_name(key), context):
                self.paths[key] = str(Path(path).absolute())
        self.asked = dict(self.paths)
        self._keep_from_temporary(values, context, feedback)
        # The library sees only the copy of a selection, and so cannot tell.
        origins = {source.origin for source in self.sources.values()}
        for path in self.paths.values():
            if Path(path).resolve() in origins:
                raise QgsProcessingException(f"{path} is an input too. Name a new file.")
        release = self.paths.get("output") if self.name() == "publish" else None
        with (
            library.scratch_folder(self.paths.values()) as scratch,
            destinations.for_layers_of(release) as kept,
        ):
            arguments = self._arguments(values, context, scratch, kept, feedback)
            answer = library.call(self.python, arguments, scratch, feedback, self._reword)
        if self.name() == "tablecheck":
            # The log is saved in the profile, so the classes' values stay out of it.
            verdict = answer.text.splitlines()[0]
            feedback.pushInfo(verdict) if answer.passed else feedback.reportError(verdict)
        elif not answer.passed:
            raise QgsProcessingException(answer.text)
        else:
            library.show(answer.text, feedback)
        self.answer = answer
        self.found = results.values_of(self.command, self.paths, answer)
        is_required = [values.get(name) for name in ("K", "L_DIVERSITY", "T_CLOSENESS")]
        if self.name() == "tablecheck" and not any(map(parameters.is_given, is_required)):
            # With nothing to pass, a model must not take the table for safe.
            self.found["PASSED"] = False
        return self.found

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        if self.replaced:
            loading.retire_layers_of(self.replaced, context.project(), feedback)
        source = self.sources.get("INPUT")
        if self.name() == "tradeoff" and source is not None:
            advice.keep(source.source, self.found)
        inputs = [each.layer_id for each in self.sources.values()]
        run = loading.Run(self.command, self.paths, self.asked, self.loads, inputs)
        name = loading.load(run, context, feedback)
        if context.project() is not None:
            results.list_reports(self, self.found, name)
        return self.found

    def _keep_from_temporary(self, values: dict[str, Any], context: Any, feedback: Any) -> None:
        """A model may pass a temporary result on, so only a ledger is refused."""
        ledger = self.parameterAsFile(values, "LEDGER", context) if values.get("LEDGER") else ""
        for key, path in self.paths.items():
            output = self.command.outputs[key]
            if not destinations.is_temporary(path):
                continue
            if output.kind == "ledger":
                raise QgsProcessingException(
                    "QGIS would delete a temporary ledger. Name a file for it."
                )
            if ledger:
                name, ending = destinations.dated(output.label), Path(path).suffix
                self.paths[key] = str(
                    destinations.free_name(Path(ledger).absolute().parent, name, ending)
                )
                feedback.pushWarning(
                    "This result spends budget, and QGIS would delete a temporary one. So it "
                    f"goes beside the ledger: {self.paths[key]}"
                )
            elif output.style == "release":
                feedback.pushWarning(
                    "This release is in a temporary folder, which QGIS deletes when it closes. "
                    "To keep it, and to compare it next month, name a folder."
                )

    def _arguments(
        self, values: dict[str, Any], context: Any, scratch: Path, kept: Path | None, feedback: Any
    ) -> list[str]:
        command, flags, files = self.command, [], {}
        has_recipe = parameters.is_given(values.get("RECIPE"))
        if has_recipe and not parameters.is_given(values.get("PERIOD")):
            flags += ["--period", ""]
        for name, source in self.sources.items():
            flag = parameters.SUBLAYER_FLAGS.get(name)
            folder = scratch if name == "INPUT" else kept or scratch
            files[name], layer = source.locate(folder, feedback, flag is not None)
            if flag and (layer is not None or has_recipe):
                flags += [flag, layer or ""]
        is_copy = Path(files.get("INPUT", "")).parent == scratch
        has_point = self.parameterAsBoolean(values, "QUASI_GEOMETRY", context)
        for option in parameters.offered(command):
            name = option["name"].upper()
            if option["kind"] == "bool":
                is_set = self.parameterAsBoolean(values, name, context) != option["default"]
                flags += [option["flag"]] * is_set
                continue
            text = files.get(name) or parameters.text_of(
                self.parameterDefinition(name), values, context
            )
            if self.name() == "publish" and text == parameters.default_text(option):
                # The dialog cannot tell it from a typed one, which would override the recipe.
                continue
            if has_point and (name == "QUASI" or (name == "OTHER_QUASI" and text)):
                text = f"{text},geometry" if text else "geometry"
            if text is not None and not (is_copy and option["name"] in _OF_THE_FILE):
                flags += [option["flag"], text]
        names = [parameters.ARGUMENTS[kind][0] for kind in command.takes]
        last = [files.get(name) or self.parameterAsString(values, name, context) for name in names]
        for key, path in self.paths.items():
            # The picker of folders can only choose one that exists.
            if Path(path).is_dir() and not any(Path(path).iterdir()):
                flags.append("--overwrite")
            if key in command.options:
                flags += [command.options[key]["flag"], path]
            else:
                last.append(path)
        return [*self.words.split(), *map(str, flags), "--", *last]

    def _reword(self, message: str) -> str:
        """The library's sentence, with the dialog's names for flags, files and commands."""
        for source in self.sources.values():
            if source.file is not None:
                message = message.replace(source.file[0], f"“{source.label}”")
        # Advice may name a setting of the anonymizing dialog.
        labels = {
            o["flag"]: o["label"] for c in (_ANONYMIZE, self.command) for o in parameters.offered(c)
        }
        for sentence, in_the_dialog in _OF_THE_COMMAND_LINE.items():
            message = re.sub(sentence, in_the_dialog, message)
        for key, output in self.command.outputs.items():
            labels[self.command.options.get(key, {}).get("flag")] = output.label

        def label(found: re.Match[str]) -> str:
            return f"“{labels[found[1]]}”" if found[1] in labels else found[0]

        message = re.sub(r"'?(?<![\w/\\.-])(--[a-z][a-z-]*|-k)\b'?", label, message)
        message = re.sub(r"(?<![\w/\\.-])(kam-\w+)\b", lambda m: METHODS.get(m[1], m[1]), message)
        message = re.sub(r"\badd “", "use “", message)
        return re.sub(rf"\btrajanon ({_ADVISED})\b", lambda m: f"“{_TITLES[m[1]]}”", message)
