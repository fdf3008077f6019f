"""The algorithm that makes a print layout of a release."""

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsLayoutExporter,
    QgsProcessingException,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsProject,
)
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, QMarginsF
from qgis.PyQt.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter

from . import environment, library, parameters
from .about import CATALOGUE
from .base import Algorithm
from .commands import EVERYDAY
from .layout import make_layout


class LayoutAlgorithm(Algorithm):
    def __init__(self) -> None:
        super().__init__("layout", "Make a print layout", EVERYDAY)

    def createInstance(self) -> "LayoutAlgorithm":
        return LayoutAlgorithm()

    def initAlgorithm(self, _configuration: Any = None) -> None:
        self.addParameter(parameters.for_argument("release"))
        whole = QgsProcessingParameterBoolean("WHOLE_AREA", "Whole area", False)
        whole.setHelp(CATALOGUE["parameters"]["whole_area"]["help"])
        self.addParameter(whole)
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", "PDF", "PDF (*.pdf)", optional=True)
        )
        self.addOutput(QgsProcessingOutputString("LAYOUT", "The layout's name"))

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, _feedback: Any) -> bool:
        self.python = environment.find_python()
        self.folder = str(Path(self.parameterAsFile(values, "INPUT", context)).absolute())
        self.whole_area = self.parameterAsBoolean(values, "WHOLE_AREA", context)
        self.pdf = self.parameterAsFileOutput(values, "OUTPUT", context)
        if self.pdf and Path(self.pdf).resolve().is_relative_to(Path(self.folder).resolve()):
            raise QgsProcessingException(
                "“PDF” lies within the release, whose files are signed as they are. Name a file "
                "outside it."
            )
        return True

    def processAlgorithm(self, _values: Any, _context: Any, feedback: Any) -> dict[str, Any]:
        with library.scratch_folder() as scratch:
            answer = library.call(self.python, ["describe", self.folder], scratch, feedback)
        self.release = answer.content
        if self.release["layers"] is None:
            raise QgsProcessingException(
                "This release is of ready sequences, so it has no map. Its atlas has tables."
            )
        if self.release["manifest"].get("tables") == ["profiles"]:
            raise QgsProcessingException("This release has only profiles, which no map can show.")
        return {}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        # Layouts can only be made in the main thread. qgis_process has no project.
        project = context.project() or QgsProject()
        layout = make_layout(project, self.release, self.whole_area)
        found = {"LAYOUT": layout.name()}
        if self.pdf:
            _export(layout, self.pdf, feedback)
            found["OUTPUT"] = self.pdf
        if context.project() is not None:
            feedback.pushInfo(f"“{layout.name()}” is under Project ▸ Layouts.")
        return found


def _export(layout: Any, path: str, feedback: Any) -> None:
    """A page at a time, so that the window gets its turn in between."""
    writer, painter = QPdfWriter(path), QPainter()
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageOrientation(QPageLayout.Orientation.Landscape)
    writer.setPageMargins(QMarginsF())
    writer.setResolution(round(layout.renderContext().dpi()))
    writer.setTitle(layout.name())
    if not painter.begin(writer):
        raise QgsProcessingException(
            f"{path} could not be written. Close it, or choose another place."
        )
    layout.renderContext().setTextRenderFormat(Qgis.TextRenderFormat.AlwaysText)
    pages = layout.pageCollection().pageCount()
    for page in range(pages):
        if page:
            writer.newPage()
        QgsLayoutExporter(layout).renderPage(painter, page)
        feedback.setProgress(100 * (page + 1) / pages)
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    painter.end()
