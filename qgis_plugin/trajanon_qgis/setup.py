"""The algorithm that makes the plugin's own Python environment."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsBlockingNetworkRequest,
    QgsProcessingException,
    QgsProcessingOutputFile,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
)
from qgis.PyQt.QtCore import QLockFile, QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from . import about, environment, library, process
from .base import Algorithm
from .commands import SETUP
from .installer import Installer, python_in
from .micromamba import SetupError
from .proxy import proxy_variables

DOWNLOAD = "It downloads about 400 MB from GitHub, conda-forge and PyPI, and takes 1.5 GB of disk."


class SetupAlgorithm(Algorithm):
    def __init__(self) -> None:
        super().__init__("setup", "Set up trajanon", SETUP)

    def createInstance(self) -> "SetupAlgorithm":
        return SetupAlgorithm()

    def initAlgorithm(self, _configuration: Any = None) -> None:
        self.addParameter(QgsProcessingParameterBoolean("CONSENT", f"I agree. {DOWNLOAD}", False))
        label, folder = (
            "Folder of downloads, for a computer without a network",
            Qgis.ProcessingFileParameterBehavior.Folder,
        )
        self.addParameter(QgsProcessingParameterFile("DOWNLOADS", label, folder, optional=True))
        self.addOutput(QgsProcessingOutputFile("PYTHON", "The environment's Python"))

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> bool:
        if not self.parameterAsBoolean(values, "CONSENT", context):
            raise QgsProcessingException(f"The set-up needs your consent (CONSENT). {DOWNLOAD}")
        if environment.chosen_python() is not None:
            feedback.pushWarning(
                f"{environment.SETTING} or the provider's setting names another Python, which is "
                "used until you clear it."
            )
        downloads = self.parameterAsFile(values, "DOWNLOADS", context)
        self.downloads = Path(downloads).absolute() if downloads else None
        self.variables = proxy_variables()
        return True

    def processAlgorithm(self, _values: Any, _context: Any, feedback: Any) -> dict[str, Any]:
        folder = environment.folder()
        lock = QLockFile(str(folder.with_suffix(".lock")))
        lock.setStaleLockTime(0)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            if not lock.tryLock():
                raise SetupError("Another set-up is running. Wait for it to end.")
            self._install(folder, feedback)
        except SetupError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            raise QgsProcessingException(
                f"The set-up could not use {error.filename or folder} ({error.strerror}). Free 3 "
                f"GB, or name another folder in {environment.HOME}."
            ) from None
        finally:
            lock.unlock()
        # An earlier version kept its environment in the profile, which roams on Windows.
        earlier = Path(QgsApplication.qgisSettingsDirPath(), "trajanon", "environment")
        if (earlier / "pyvenv.cfg").is_file():
            shutil.rmtree(earlier, ignore_errors=True)
        feedback.pushInfo("trajanon is ready. Choose Vector ▸ trajanon ▸ Publish an atlas.")
        return {"PYTHON": str(python_in(folder))}

    def _install(self, folder: Path, feedback: Any) -> None:
        environment.stamp().unlink(missing_ok=True)
        # Not among the temporary files, from which some computers run no program.
        with library.scratch_folder(parent=folder.parent) as scratch:
            installer = Installer(folder, self.downloads, scratch, feedback, self.variables)
            installer.make_python(partial(_fetch, feedback))
            installer.install_library()
            feedback.pushInfo("A trial on made-up data compiles the library, in under a minute.")
            trial = ["demo", "--people", "150", str(scratch / "trial")]
            library.call(python_in(folder), trial, scratch, feedback, warns=False)
        environment.stamp().write_text(about.LIBRARY_HASH, "ascii")


def _fetch(feedback: Any, address: str) -> bytes:
    """Through QGIS, and so with its proxy and its certificates."""
    request = QgsBlockingNetworkRequest()
    status = request.get(QNetworkRequest(QUrl(address)), True, feedback)
    if feedback.isCanceled():
        raise process.CancelledError
    if status != QgsBlockingNetworkRequest.ErrorCode.NoError:
        raise SetupError(
            f"micromamba could not be downloaded from {QUrl(address).host()} "
            f"({request.errorMessage()}). Check the connection, and the proxy under Settings ▸ "
            "Options ▸ Network. Then run the set-up again."
        )
    return bytes(request.reply().content())
