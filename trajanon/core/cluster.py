"""Data in parts on Dask's workers. A part can be computed again if its worker is lost."""

import concurrent.futures
import contextvars
import gc
import pickle  # nosec B403
import queue
import threading
import time
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.errors import ClusterError, OutputError, TrajanonError
from trajanon.core.kernels import one_thread
from trajanon.core.progress import report
from trajanon.core.workers import Lasting, Parts

_Digest = TypeVar("_Digest")
_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

_SECONDS_AT_A_STANDSTILL = 60
_MERGED_AT_ONCE = 8
# Our graphs are large on purpose: scattered data would be lost if its worker died.
_WHILE_SENDING = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


@dataclass(repr=False)
class _Box:
    """A wrapper that hides a value from Dask and reports its size.

    Without it, Dask would search through lists, misjudge the size of our classes, and write the
    data of a failed task to its log.
    """

    value: Any

    def __sizeof__(self) -> int:
        return _bytes_in(self.value)


def _bytes_in(value: Any) -> int:
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_bytes_in, value))
    return int(getattr(value, "nbytes", 64))


def _opened(value: Any) -> Any:
    return value.value if isinstance(value, _Box) else value


def _run(job: _Box, own: _Box, *parts: Any) -> _Box:
    work, shared = job.value

    def alone() -> Any:
        one_thread.set(True)
        return work(*map(_opened, parts), *own.value, *shared)

    # In a fresh context, so a worker thread of this process cannot call the progress callback.
    return _Box(contextvars.Context().run(alone))


def _merged(merge: Callable[[list[_Part]], _Part], *parts: _Part) -> _Part:
    return merge(list(parts))


def _sheltered(call: Callable[..., _Result], **options: Any) -> _Result:
    """In a thread that no signal reaches. Ctrl-C within one of Dask's waits can leave a lock held,
    and its event loop then never ends."""
    outcome = queue.SimpleQueue[tuple[Any, BaseException | None]]()

    def run() -> None:
        try:
            outcome.put((call(**options), None))
        except BaseException as error:
            outcome.put((None, error))

    threading.Thread(target=run, daemon=True).start()
    while True:
        # On Windows, a wait without a limit would not notice Ctrl-C.
        with suppress(queue.Empty):
            value, error = outcome.get(timeout=1)
            break
    if error is not None:
        raise error
    return cast(_Result, value)


def is_dask_frame(value: Any) -> bool:
    return hasattr(value, "to_delayed") and hasattr(value, "columns")


class Cluster:
    def __init__(self, client: Any, threads: int, memory: int, scratch: Path | None) -> None:
        self.client, self.threads, self.scratch = client, threads, scratch
        self.memory_of_thread = memory
        self.is_own = scratch is not None
        self._is_open = True
        self._started: list[Any] = []
        self.lasting: weakref.WeakSet[Lasting[Any]] = weakref.WeakSet()

    def parts(self, values: Sequence[_Part]) -> "Spread[_Part]":
        return Spread(self, [_Box(value) for value in values])

    def partitions_of(self, frame: Any) -> "Spread[pd.DataFrame]":
        from dask.delayed import delayed

        return Spread(self, [delayed(_Box)(part) for part in frame.to_delayed()])

    def computed(self, frame: Any) -> pd.DataFrame:
        return pd.concat(self.partitions_of(frame).gather("Reading"))

    def start(self, tasks: Sequence[Any]) -> list[Any]:
        import dask

        with self.failing_clearly(), dask.config.set(_WHILE_SENDING):
            return list(self.client.compute(list(tasks), optimize_graph=False))

    def results(self, futures: Sequence[Any], stage: str | None) -> list[Any]:
        values: list[Any] = []
        try:
            with self.failing_clearly():
                for future in futures:
                    if stage:
                        report(stage, len(values) / len(futures))
                    values.append(_opened(self._wait_for(future)))
        finally:
            # Otherwise an error's traceback keeps the tasks running, and their data on the workers.
            for future in futures:
                future.release()
        if stage:
            report(stage, 1.0)
        return values

    def hold(self, futures: Sequence[Any]) -> None:
        self._started = [held for held in self._started if held() is not None]
        self._started += map(weakref.ref, futures)

    def bring_home(self) -> None:
        if self.lasting:
            gc.collect()
        for held in list(self.lasting):
            held.parts = Parts(held.parts.gather())

    def close(self) -> None:
        """Take all data off the workers."""
        for held in self._started:
            if (future := held()) is not None:
                future.release()
        self._started, self._is_open = [], False

    def _wait_for(self, future: Any) -> Any:
        last_moved = time.monotonic()
        while not future.done():
            try:
                _sheltered(future.exception, timeout=1)
            except TimeoutError:
                if self.client.status != "running":
                    raise ConnectionError from None
                if self.is_own or not (standstill := _sheltered(self._standstill)):
                    last_moved = time.monotonic()
                elif time.monotonic() - last_moved > _SECONDS_AT_A_STANDSTILL:
                    raise ClusterError(standstill) from None
        return _sheltered(future.result)

    def _standstill(self) -> str | None:
        """A message that says why the cluster is stuck, or None. Dask itself would wait forever."""
        try:
            about = self.client.sync(
                self.client.scheduler.identity, n_workers=-1, callback_timeout=5
            )
        except TimeoutError:
            return "The Dask scheduler no longer answers. Start it anew, and run again."
        members = about["workers"].values()
        if not members:
            return "The cluster has lost all its workers. Start some, and run again."
        is_busy = any(one["metrics"].get("task_counts", {}).get("executing") for one in members)
        if not is_busy and any(one["status"] == "paused" for one in members):
            return "The workers have paused for lack of memory. Give each more, and run again."
        return None

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.shuffle._exceptions import P2POutOfDiskError

        if not self._is_open:
            raise ClusterError("These trips were on Dask. Use them within their on_dask block.")
        try:
            yield
        except TrajanonError:
            raise
        except KilledWorker:
            raise ClusterError(
                "Several workers died on the same task, most likely for lack of memory. Give each "
                "more memory, or fewer threads."
            ) from None
        except P2POutOfDiskError:
            raise _no_room("it is full") from None
        except (concurrent.futures.CancelledError, ClosedClientError, OSError) as error:
            if isinstance(error, OSError) and error.errno and self.client.status == "running":
                raise _no_room(error.strerror) from None
            raise ClusterError(
                "The connection to the Dask scheduler was lost, and nothing was written. Start "
                "the scheduler, and run again."
            ) from None


def _no_room(reason: str | None) -> OutputError:
    return OutputError(
        f"A worker could not use its disk ({reason}). Set TMPDIR to a folder with more space."
    )


class Spread(Parts[_Part]):
    """Parts that are held on Dask's workers. Nothing is computed before `gather` or `keep`."""

    are_here = False

    def __init__(self, cluster: Cluster, held: Sequence[Any]) -> None:
        super().__init__(held)
        self.cluster = cluster

    def map(
        self, work: Callable[..., _Result], *shared: Any, each: Sequence[Any] | None = None,
        beside: Parts[Any] | None = None,
    ) -> "Spread[_Result]":  # fmt: skip
        inputs = [self._tasks()]
        inputs += (
            [] if beside is None else [Spread(self.cluster, beside.for_each_of(self))._tasks()]
        )
        return self._calling(work, shared, list(zip(*inputs, strict=True)), each)

    def _calling(
        self, work: Callable[..., _Result], shared: Sequence[Any], inputs: Sequence[Sequence[Any]],
        each: Sequence[Any] | None = None,
    ) -> "Spread[_Result]":  # fmt: skip
        from dask.delayed import delayed

        job = _opaque((work, shared))
        run, name = delayed(_run), getattr(work, "func", work).__name__.strip("_")
        owns = [()] * len(inputs) if each is None else [(own,) for own in each]
        tasks = [
            run(job, _opaque(own), *parts, dask_key_name=f"{name}-{uuid.uuid4().hex}")
            for parts, own in zip(inputs, owns, strict=True)
        ]
        return Spread(self.cluster, tasks)

    def reduced(self, merge: Callable[[list[_Part]], _Part]) -> "Spread[_Part]":
        if len(tasks := self._tasks()) == 1:
            return self
        groups = [tasks[at : at + _MERGED_AT_ONCE] for at in range(0, len(tasks), _MERGED_AT_ONCE)]
        return self._calling(partial(_merged, merge), (), groups).reduced(merge)

    def streamed(self, work: Callable[..., _Result], *shared: Any) -> Iterator[_Result]:
        tasks, ahead = self.map(work, *shared).held, deque[Any]()
        size = min(self.cluster.threads, _MERGED_AT_ONCE)
        try:
            for first in range(0, len(tasks) + size, size):
                ready = len(ahead)
                ahead += self.cluster.start(tasks[first : first + size])
                for _ in range(ready):
                    yield from self.cluster.results([ahead.popleft()], None)
        finally:
            for future in ahead:
                future.release()

    def lasting(self) -> Lasting[_Part]:
        self.cluster.lasting.add(held := Lasting(self))
        return held

    def _tasks(self) -> list[Any]:
        return [_opaque(part.value) if isinstance(part, _Box) else part for part in self.held]

    def gather(self, stage: str | None = None) -> list[_Part]:
        # Through tasks of its own, as it releases them, and kept parts must stay on the workers.
        return self.cluster.results(self.cluster.start(self.map(_opened).held), stage)

    def keep(
        self, look: Callable[[_Part], _Result], stage: str | None = None
    ) -> tuple["Spread[_Part]", list[_Result]]:
        kept, _, found = self._keep([], look, stage)
        return kept, found

    def keep_with(
        self, digest: Callable[[_Part], _Digest], look: Callable[[_Part], _Result], stage: str
    ) -> tuple["Spread[_Part]", "Spread[_Digest]", list[_Result]]:
        """Like `keep`, but also keeps a small digest of each part.

        Work that needs only the digest then does not load the whole part from disk.
        """
        return self._keep(self.map(digest).held, look, stage)

    def _keep(
        self, digests: list[Any], look: Callable[[_Part], _Result], stage: str | None
    ) -> tuple["Spread[_Part]", "Spread[Any]", list[_Result]]:
        count = len(self)
        # One graph, so that `look` sees each part before Dask spills it to disk.
        futures = self.cluster.start([*self.map(look).held, *self.held, *digests])
        self.cluster.hold(futures[count:])
        # Drop the old tasks, so that Dask frees their inputs after use and does not spill them.
        self.held[:] = futures[count : 2 * count]
        digests[:] = futures[2 * count :]
        return self, Spread(self.cluster, digests), self.cluster.results(futures[:count], stage)

    def followed_by(self, other: "Spread[_Part]") -> "Spread[_Part]":
        return Spread(self.cluster, [*self.held, *other.held])

    def take(self, chosen: Sequence[int]) -> "Spread[_Part]":
        return Spread(self.cluster, [self.held[at] for at in chosen])

    def exchanged(self, count: int) -> "Spread[list[Any]]":
        """Shuffle data between the parts.

        Each part must be a dict from a receiver's number, below `count`, to a portion of data. The
        result has one part per receiver: a list of its portions, in the order of the senders.
        """
        import dask
        import dask.dataframe
        from dask.delayed import delayed

        empty = _packed(_Box({}), 0)
        with dask.config.set({"dataframe.convert-string": False}):
            frames = [delayed(_packed)(task, sender) for sender, task in enumerate(self._tasks())]
            whole = dask.dataframe.from_delayed(frames, meta=empty, verify_meta=False)
            if count > 1:
                whole = whole.set_index(
                    "receiver", divisions=[*range(count), count], shuffle_method="p2p"
                )
            else:
                whole = whole.repartition(npartitions=1)
            return Spread(self.cluster, [delayed(_unpacked)(part) for part in whole.to_delayed()])


def _opaque(value: Any) -> Any:
    from dask.delayed import delayed

    return delayed(_Box(value), traverse=False)


def _packed(portions: _Box, sender: int) -> pd.DataFrame:
    """A table with one pickled portion per row.

    Sending the ids as a text column would take longer than all the other data.
    """
    content = [
        pickle.dumps(portion, pickle.HIGHEST_PROTOCOL) for portion in portions.value.values()
    ]
    return pd.DataFrame(
        {
            "receiver": np.array(list(portions.value), np.int64),
            "sender": np.full(len(content), sender),
            "content": pd.arrays.ArrowExtensionArray(pa.array(content, pa.large_binary())),
        }
    )


def _unpacked(portions: pd.DataFrame) -> _Box:
    content = pa.array(portions["content"])
    order = np.argsort(portions["sender"].to_numpy()).tolist()
    # The pickles come from `_packed`, and workers already run whatever the scheduler sends.
    return _Box([pickle.loads(content[at].as_buffer()) for at in order])  # nosec B301
