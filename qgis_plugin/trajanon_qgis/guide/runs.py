"""Running an algorithm in the background, for a page that waits for it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import pyqtSignal

from ..algorithm import CommandAlgorithm
from ..commands import COMMANDS, Command

_running: set[Run] = set()
"""QGIS crashes if Python lets go of a task's context before the task has ended."""


class Question(CommandAlgorithm):
    """A command that writes nothing, and gives its whole answer. That is private, so no history
    may keep it, and this is in no toolbox."""

    def __init__(self, command: Command, words: str) -> None:
        super().__init__(command)
        self.words = words

    @classmethod
    def like(cls, name: str, words: str) -> Question:
        command = next(each for each in COMMANDS if each.name == name)
        question = cls(replace(command, outputs={}), words)
        question.initAlgorithm()
        return question

    def createInstance(self) -> Question:
        return Question(self.command, self.words)

    def postProcessAlgorithm(self, _context: Any, _feedback: Any) -> dict[str, Any]:
        return {"ANSWER": json.dumps(self.answer.content)}


class Feedback(QgsProcessingFeedback):
    """It is called in the task's thread, so the window hears of it by a signal."""

    stage = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.summary = ""

    def setProgressText(self, text: str) -> None:
        self.stage.emit(text)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def pushFormattedMessage(self, _html: str, text: str) -> None:
        self.summary = text


class Run:
    """`then` gets the results, or None after an error. After `cancel` it is not called."""

    def __init__(
        self, algorithm: Any, values: dict[str, Any], status: Any,
        then: Callable[[dict[str, Any] | None], None],
    ) -> None:  # fmt: skip
        if isinstance(algorithm, str):
            algorithm = QgsApplication.processingRegistry().createAlgorithmById(
                f"trajanon:{algorithm}"
            )
        self._algorithm, self._status, self._then = algorithm, status, then
        self._context, self.feedback = QgsProcessingContext(), Feedback()
        self._context.setProject(QgsProject.instance())
        self._values = {name: value for name, value in values.items() if value not in (None, "")}

    def start(self) -> None:
        self._status.begin()
        self.feedback.stage.connect(self._status.show_stage)
        self.feedback.progressChanged.connect(self._status.show_share)
        self._task = QgsProcessingAlgRunnerTask(
            self._algorithm, self._values, self._context, self.feedback
        )
        if self._task.isCanceled():
            self._show(None)
            return
        _running.add(self)
        self._task.executed.connect(self._end)
        QgsApplication.taskManager().addTask(self._task)

    def cancel(self) -> None:
        if self in _running and not self.feedback.isCanceled():
            self.feedback.stage.disconnect()
            self.feedback.progressChanged.disconnect(self._status.show_share)
            self.feedback.cancel()
            self._status.end("")

    def _end(self, succeeded: bool, results: dict[str, Any]) -> None:
        from processing.gui.Postprocessing import handleAlgorithmResults

        _running.discard(self)
        if self.feedback.isCanceled():
            return
        if succeeded and not isinstance(self._algorithm, Question):
            self.feedback.stage.disconnect()
            handleAlgorithmResults(self._algorithm, self._context, self.feedback)
        self._show(
            (json.loads(results["ANSWER"]) if "ANSWER" in results else results)
            if succeeded
            else None
        )

    def _show(self, results: dict[str, Any] | None) -> None:
        self._status.end(
            "" if results is not None else "\n".join(self.feedback.errors) or "It failed."
        )
        self._then(results)
