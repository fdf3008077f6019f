"""Runs in QGIS's Python. It answers the calls of real_qgis.Session, a line of JSON each."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsLayoutItemLabel,
    QgsNetworkAccessManager,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QVariant

QgsApplication.setOrganizationName("QGIS")
QgsApplication.setApplicationName("QGIS3")
application = QgsApplication([], True, os.environ["QGIS_CUSTOM_CONFIG_PATH"] + "/profiles/default")
application.initQgis()
project = QgsProject.instance()


def algorithm(name):
    return application.processingRegistry().createAlgorithmById(f"trajanon:{name}")


def clear():
    project.clear()


def reopen(path):
    assert project.write(path)
    assert project.read(path)


def algorithms():
    provider = application.processingRegistry().providerById("trajanon")
    return {
        each.name(): {
            "title": each.displayName(),
            "group": each.group(),
            "help": each.shortHelpString(),
            "parameters": {p.name(): _describe(p) for p in each.parameterDefinitions()},
            "outputs": [output.name() for output in each.outputDefinitions()],
        }
        for each in provider.algorithms()
    }


def _describe(parameter):
    default = parameter.defaultValue()
    return {
        "type": parameter.type(),
        "label": parameter.description(),
        "help": parameter.help(),
        "default": None if isinstance(default, QVariant) else default,
        "advanced": bool(parameter.flags() & Qgis.ProcessingParameterFlag.Advanced),
        "optional": bool(parameter.flags() & Qgis.ProcessingParameterFlag.Optional),
        "choices": parameter.options() if parameter.type() == "enum" else None,
    }


def add_layer(
    source, provider="ogr", subset=None, select=None, memory_in=None, delete=None, encoding=None
):
    layer = QgsVectorLayer(source, "fixes", provider)
    assert layer.isValid()
    if encoding:
        layer.setProviderEncoding(encoding)
    if memory_in:
        crs = QgsCoordinateReferenceSystem(memory_in)
        request = QgsFeatureRequest().setDestinationCrs(crs, project.transformContext())
        layer = layer.materialize(request)
        layer.setCrs(crs)
    project.addMapLayer(layer)
    if subset:
        assert layer.setSubsetString(subset)
    if delete:
        layer.startEditing()
        layer.deleteFeatures([feature.id() for feature in layer.getFeatures(delete)])
    if select:
        layer.selectByExpression(select)
    return {"selected": layer.id()} if select else layer.id()


class Run:
    """In a task, as the dialog runs it."""

    def __init__(self, name, values, cancel_at=None):
        self.context, self.feedback = QgsProcessingContext(), QgsProcessingFeedback()
        self.context.setProject(project)
        self.algorithm = algorithm(name) if isinstance(name, str) else name
        self.cancel_at, self.cancelled, self.found, self.shares = cancel_at, None, None, []
        self.feedback.progressChanged.connect(self.shares.append)
        for key, value in values.items():
            if isinstance(value, dict):
                values[key] = QgsProcessingFeatureSourceDefinition(value["selected"], True)
            elif value == "LOADED":
                values[key] = _to_load()
        is_valid, problem = self.algorithm.checkParameterValues(values, self.context)
        assert is_valid, problem
        self.task = QgsProcessingAlgRunnerTask(self.algorithm, values, self.context, self.feedback)
        self.task.executed.connect(self._done)
        if self.task.isCanceled():
            self._done(False, {})
        else:
            application.taskManager().addTask(self.task)

    def _done(self, succeeded, results):
        from processing.gui.Postprocessing import handleAlgorithmResults

        self.found = {"ok": succeeded, "results": results, "log": self.feedback.textLog()}
        self.found["progress"] = self.shares
        self.found["cancel_took"] = self.cancelled and time.monotonic() - self.cancelled
        if succeeded:
            assert handleAlgorithmResults(self.algorithm, self.context, self.feedback)

    def poll(self):
        if self.cancel_at and not self.cancelled and self.cancel_at in self.feedback.textLog():
            self.cancelled = time.monotonic()
            self.feedback.cancel()
        return self.found


def _to_load():
    from qgis.core import QgsProcessingOutputLayerDefinition

    return QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)


def run_together(jobs):
    runs = [Run(*job) for job in jobs]
    while not all(list(map(Run.poll, runs))):
        application.processEvents()
        time.sleep(0.005)
    return [each.found for each in runs]


def run(name, cancel_at=None, **values):
    return run_together([(name, values, cancel_at)])[0]


def run_model(source, output):
    """Anonymize, and verify what that made."""
    model, given = QgsProcessingModelAlgorithm(), QgsProcessingModelChildParameterSource
    first, second = (
        QgsProcessingModelChildAlgorithm(f"trajanon:{n}") for n in ("anonymize", "verify")
    )
    first.setChildId("first")
    for name, value in {"INPUT": source, "K": 5, "REPORTS": False, "OUTPUT": output}.items():
        first.addParameterSources(name, [given.fromStaticValue(value)])
    second.addParameterSources("INPUT", [given.fromChildOutput("first", "OUTPUT")])
    for child in (first, second):
        model.addChildAlgorithm(child)
    return run_together([(model, {})])[0]


def layers():
    found = []
    for node in project.layerTreeRoot().findLayers():
        layer, renderer = node.layer(), node.layer().renderer()
        classes = renderer.ranges() if hasattr(renderer, "ranges") else []
        found.append(
            {
                "group": node.parent().name(),
                "name": layer.name(),
                "is_labelled": layer.labelsEnabled(),
                "features": layer.featureCount(),
                "by": renderer.classAttribute() if hasattr(renderer, "classAttribute") else None,
                "classes": [(each.lowerValue(), each.upperValue()) for each in classes],
                "symbol": classes[0].symbol().symbolLayer(0).layerType() if classes else None,
            }
        )
    return found


def layouts():
    found = {}
    for layout in project.layoutManager().printLayouts():
        pages = layout.pageCollection()
        found[layout.name()] = [
            [
                item.currentText() if isinstance(item, QgsLayoutItemLabel) else type(item).__name__
                for item in pages.itemsOnPage(page)
            ]
            for page in range(pages.pageCount())
        ]
    return found


def children():
    tasks = Path("/proc/self/task").glob("*/children")
    return [child for task in tasks for child in task.read_text().split()]


def configure(variables=(), **settings):
    for name, value in dict(variables).items():
        os.environ.pop(name, None) if value is None else os.environ.update({name: value})
    for name, value in settings.items():
        QgsSettings().setValue(name, value)
    # As the dialog of options does.
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.path += [sys.argv[1], application.pkgDataPath() + "/python/plugins"]
    import trajanon_qgis
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = trajanon_qgis.classFactory(None)
    plugin.initProcessing()
    for line in sys.stdin:
        function, arguments, options = json.loads(line)
        try:
            answer = {"value": globals()[function](*arguments, **options)}
        except Exception:
            answer = {"traceback": traceback.format_exc()}
        print(json.dumps(answer, default=str), file=answers, flush=True)
    plugin.unload()
    os._exit(0)


serve()
