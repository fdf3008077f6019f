"""The algorithm that makes the plugin's own Python environment."""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingOutputFile, QgsProcessingParameterBoolean
from qgis.PyQt.QtCore import QLockFile

from . import about, environment, library, process
from .base import Algorithm
from .commands import SETUP
from .proxy import proxy_variables

DOWNLOAD = "It downloads about 330 MB from PyPI, and takes 1.4 GB in your QGIS profile."
_PROBE = "import ensurepip, sqlite3, ssl, sys, venv; sys.exit(sys.version_info < (3, 11))"
# With these, pip would install somewhere else.
_ELSEWHERE = {"PIP_TARGET": None, "PIP_PREFIX": None, "PIP_ROOT": None, "PIP_USER": "0"}
_PACKAGES = 50
_CAUSES = {
    "ProxyError|Tunnel connection": "The proxy refused, or could not be reached. Check it under "
    "Settings ▸ Options ▸ Network.",
    "CERTIFICATE_VERIFY_FAILED": "The server's certificate is not trusted, as happens behind some "
    "firewalls. Ask for your organization's certificate, and name its file in PIP_CERT.",
    "No space left|Errno 28": "The disk is full. Free 2 GB.",
    "NewConnectionError|NameResolution|timed out|from versions: none": "PyPI could not be "
    "reached. Check the connection, and the proxy under Settings ▸ Options ▸ Network.",
    "Permission denied|Access is denied": "The profile's folder cannot be written to.",
    "": "The log above has pip's own words.",
}


class SetupAlgorithm(Algorithm):
    def __init__(self) -> None:
        super().__init__("setup", "Set up trajanon", SETUP)

    def createInstance(self) -> "SetupAlgorithm":
        return SetupAlgorithm()

    def initAlgorithm(self, _configuration: Any = None) -> None:
        self.addParameter(QgsProcessingParameterBoolean("CONSENT", f"I agree. {DOWNLOAD}", False))
        self.addOutput(QgsProcessingOutputFile("PYTHON", "The environment's Python"))

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> bool:
        if not self.parameterAsBoolean(values, "CONSENT", context):
            raise QgsProcessingException(f"The set-up needs your consent (CONSENT). {DOWNLOAD}")
        if environment.chosen_python() is not None:
            feedback.pushWarning(
                f"{environment.SETTING} or the provider's setting names another Python, which is "
                "used until you clear it."
            )
        self.variables = {**_ELSEWHERE, **proxy_variables()}
        return True

    def processAlgorithm(self, _values: Any, _context: Any, feedback: Any) -> dict[str, Any]:
        folder, python = environment.folder(), environment.python_in(environment.folder())
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise QgsProcessingException(f"{folder} cannot be made ({error.strerror}).") from None
        lock = QLockFile(str(folder.with_suffix(".lock")))
        lock.setStaleLockTime(0)
        if not lock.tryLock():
            raise QgsProcessingException("Another set-up is running. Wait for it to end.")
        try:
            with library.scratch_folder() as scratch:
                self.variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
                environment.stamp().unlink(missing_ok=True)
                if not self._works([python, "-I", "-m", "pip", "--version"], feedback):
                    base = self._base_python(feedback)
                    self._step(
                        "Making the environment",
                        [base, "-I", "-m", "venv", "--clear", folder],
                        feedback,
                    )
                # A path, and never a name that an index could answer to.
                install = [
                    "install",
                    "--prefer-binary",
                    "--no-input",
                    f"{about.LIBRARY.resolve()}[dask,dp,explain]",
                ]
                self._step(
                    "Installing", [python, "-I", "-X", "utf8", "-m", "pip", *install], feedback
                )
                feedback.pushInfo(
                    "A trial on made-up data compiles the library, for about a minute."
                )
                trial = ["demo", "--people", "150", str(scratch / "trial")]
                library.call(python, trial, scratch, feedback, warns=False)
            environment.stamp().write_text(about.LIBRARY_HASH, "ascii")
        finally:
            lock.unlock()
        feedback.pushInfo("trajanon is ready. Its algorithms are in the Processing toolbox.")
        return {"PYTHON": str(python)}

    def _works(self, command: list[Any], feedback: Any) -> bool:
        try:
            return process.run(command, feedback, lambda _line: None, self.variables) == 0
        except OSError:
            return False

    def _base_python(self, feedback: Any) -> Path:
        """On Windows and macOS, sys.executable is QGIS itself."""
        homes = (Path(sys.base_prefix), Path(sys.executable).parent)
        names = ("python.exe", "python3.exe", "bin/python3", "python3", "python")
        on_path = [shutil.which(f"python3{minor}") for minor in ("", ".13", ".12", ".11")]
        for python in (*(h / n for h in homes for n in names), *map(Path, filter(None, on_path))):
            if python.is_file() and self._works([python, "-I", "-c", _PROBE], feedback):
                return python
        raise QgsProcessingException(
            "No Python 3.11 or later with the venv module was found. Install one (on Debian and "
            "Ubuntu, the package python3-venv), and run the set-up again."
        )

    def _step(self, name: str, command: list[Any], feedback: Any) -> None:
        feedback.setProgressText(name)
        lines: list[str] = []

        def on_line(line: str) -> None:
            lines.append(re.sub(r"://[^/\s]*@", "://", line))
            feedback.pushConsoleInfo(lines[-1])
            found = sum(each.startswith("Collecting") for each in lines)
            feedback.setProgress(min(90 * found / _PACKAGES, 90))

        if process.run(command, feedback, on_line, self.variables):
            cause = next(why for sign, why in _CAUSES.items() if re.search(sign, "\n".join(lines)))
            raise QgsProcessingException(f"{name} failed. {cause} Then run the set-up again.")
