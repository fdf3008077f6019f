"""An algorithm for any of the library's commands."""

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterField,
    QgsProcessingUtils,
)

from . import environment, library, parameters, results
from .base import Algorithm
from .commands import COMMANDS, Command
from .sources import Source

_TITLES = {command.words: command.title for command in COMMANDS}
_ADVISED = "inspect|attack|risk|tradeoff|dp od|dp ledger create|predict train|predict explain"
(_ANONYMIZE,) = (command for command in COMMANDS if command.name == "anonymize")
_OF_THE_COMMAND_LINE = {
    "Give anonymize the other flags that you gave here": "Anonymize with the same other settings",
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
        self.command = command

    def createInstance(self) -> "CommandAlgorithm":
        return CommandAlgorithm(self.command)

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

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, _feedback: Any) -> bool:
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
        if Path(self.paths.get("file", "")).is_relative_to(QgsProcessingUtils.tempFolder()):
            raise QgsProcessingException(
                "QGIS would delete a temporary ledger. Name a file for it."
            )
        # The library sees only the copy of a selection, and so cannot tell.
        origins = {source.origin for source in self.sources.values()}
        for path in self.paths.values():
            if Path(path).resolve() in origins:
                raise QgsProcessingException(f"{path} is an input too. Name a new file.")
        with library.scratch_folder(self.paths.values()) as scratch:
            arguments = self._arguments(values, context, scratch, feedback)
            answer = library.call(self.python, arguments, scratch, feedback, self._reword)
        if self.name() == "tablecheck":
            # The log is saved in the profile, so the classes' values stay out of it.
            verdict = answer.text.splitlines()[0]
            feedback.pushInfo(verdict) if answer.passed else feedback.reportError(verdict)
        elif not answer.passed:
            raise QgsProcessingException(answer.text)
        else:
            library.show(answer.text, feedback)
        self.found = results.values_of(self.command, self.paths, answer)
        is_required = [values.get(name) for name in ("K", "L_DIVERSITY", "T_CLOSENESS")]
        if self.name() == "tablecheck" and not any(map(parameters.is_given, is_required)):
            # With nothing to pass, a model must not take the table for safe.
            self.found["PASSED"] = False
        return self.found

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        results.load(self.command, self.paths, self.loads, context, feedback)
        return self.found

    def _arguments(
        self, values: dict[str, Any], context: Any, scratch: Path, feedback: Any
    ) -> list[str]:
        command, flags, files = self.command, [], {}
        for name, source in self.sources.items():
            flag = parameters.SUBLAYER_FLAGS.get(name)
            files[name], layer = source.locate(scratch, feedback, flag is not None)
            flags += [] if layer is None else [flag, layer]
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
        return [*command.words.split(), *map(str, flags), "--", *last]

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
        message = re.sub(r"\badd “", "use “", message)
        return re.sub(rf"\btrajanon ({_ADVISED})\b", lambda m: f"“{_TITLES[m[1]]}”", message)
