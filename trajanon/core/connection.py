"""Starting a cluster in this process, or joining one."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass
from typing import Any

from trajanon._version import __version__
from trajanon.core import machine, parameters as p, workers
from trajanon.core.cluster import Cluster, is_dask_frame
from trajanon.core.errors import ClusterError, InputError, warn
from trajanon.core.extras import import_extra
from trajanon.core.kernels import CORES
from trajanon.core.machine import scratch_folder

_PATIENCE = 10
# Enough for a row group of the size that pyarrow writes.
_LEAST_BYTES_A_THREAD = 500_000_000
_PRIVATE = re.compile(r"(tls|wss|inproc)://|(\w+://)?(localhost|127\.[\d.]+|\[::1\])(:\d+)?$")
_OWN = {
    # The rest of the limit is for the tasks under way, and for what comes back from them.
    "distributed.worker.memory.target": 0.2,
    "distributed.worker.memory.spill": 0.6,
    # The worker shares its process, so memory that it cannot free must not make it wait.
    "distributed.worker.memory.pause": False,
    # Their pages would show other users of the machine what is being done.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
}


@p.checked(p.MEMORY_LIMIT)
@contextmanager
def on_dask(scheduler: Any = None, *, memory_limit: str | None = None) -> Iterator[None]:
    """Within this block, fixes are read and cleaned on Dask. The results are the same.

    Trips that are read in the block stay on the workers, and cannot be used after it. Everything
    else can: a result that is still in use then comes to this machine.

    Parameters
    ----------
    scheduler : str or Client, optional
        The address of a cluster, or a client of one. Without it, a cluster runs in this process.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> city.to_parquet("fixes.parquet")
    >>> with ta.on_dask():
    ...     ta.read_trips("fixes.parquet").people
    60
    """
    limit = machine.parse_limit(memory_limit)
    with connect(scheduler, limit) as cluster, workers.using(cluster):
        yield


@contextmanager
def cluster_for(source: Any) -> Iterator[bool]:
    """A Dask DataFrame needs no `on_dask`. It gives whether a cluster was joined just for this."""
    source = getattr(source, "source", source) if is_dataclass(source) else source
    given = source if isinstance(source, list | tuple) else [source]
    if workers.current.get() is not None or not any(map(is_dask_frame, given)):
        yield False
        return
    try:
        client = import_extra("distributed", "dask").default_client()
    except ValueError:
        client = None
    with on_dask(client):
        yield True


@contextmanager
def connect(scheduler: Any, memory_limit: int | None) -> Iterator[Cluster]:
    """`scheduler` is an address, a client that stays open, or None."""
    distributed, dask = import_extra("distributed", "dask"), import_extra("dask", "dask")
    if scheduler is not None and memory_limit is not None:
        raise InputError(
            "`memory_limit` is for a cluster that trajanon starts. With `scheduler`, give it to "
            "each dask worker."
        )
    if not isinstance(scheduler, str | distributed.Client | None):
        raise InputError("`scheduler` must be an address such as tcp://host:8786, or a Client.")
    with ExitStack() as stack:
        if isinstance(scheduler, distributed.Client):
            cluster = _joined(scheduler)
        elif scheduler is not None:
            stack.enter_context(_without_logs())
            cluster = _joined(stack.enter_context(_client_of(distributed, scheduler)))
        else:
            stack.enter_context(_without_logs())
            limit = memory_limit or machine.of_machine() * 3 // 4
            folder = stack.enter_context(scratch_folder(dask.config.get("temporary-directory")))
            stack.enter_context(dask.config.set({**_OWN, "temporary-directory": str(folder)}))
            threads = min(CORES, max(limit // _LEAST_BYTES_A_THREAD, 1))
            client = _own_client(distributed, stack, limit, threads)
            cluster = Cluster(client, threads, limit // threads, folder)
        stack.callback(cluster.close)
        yield cluster
        cluster.bring_home()


def _own_client(distributed: Any, stack: ExitStack, limit: int, threads: int) -> Any:
    """Kernels release the GIL, so threads will do. They also leave no port that takes tasks."""
    from distributed.comm.inproc import global_manager

    # Or Dask would look up the route to a public address, only to have a name for this machine.
    vars(global_manager)["_ip"] = vars(global_manager).get("_ip") or "127.0.0.1"
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = distributed.LocalCluster(
        processes=False,
        protocol="inproc://",
        n_workers=1,
        threads_per_worker=threads,
        memory_limit=limit,
        silence_logs=False,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs=loopback,
    )
    stack.enter_context(local)
    return stack.enter_context(distributed.Client(local, set_as_default=False))


def _client_of(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        keys = " TLS also needs the client's certificate and key in Dask's configuration."
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
            + keys * address.startswith(("tls", "wss"))
        ) from None


def _joined(client: Any) -> Cluster:
    def version() -> str:
        return str(__import__("trajanon").__version__)

    try:
        client.wait_for_workers(1, timeout=3 * _PATIENCE)
        versions = [*client.run(version, on_error="return").values()]
        members = client.scheduler_info(n_workers=-1)["workers"].values()
    except (OSError, RuntimeError, AttributeError):
        raise ClusterError(
            "The Dask cluster has no worker, or cannot be reached. Start one with dask worker."
        ) from None
    if any(found != __version__ for found in versions):
        raise ClusterError(
            f"Not every worker has trajanon {__version__}. Install it on them and on the scheduler."
        )
    if not is_private(client.scheduler.address):
        warn(
            "Personal data goes to the cluster unencrypted. Unless the network is yours alone, "
            "use a tls:// address."
        )
    shares = [(one["memory_limit"] or machine.of_machine()) // one["nthreads"] for one in members]
    return Cluster(client, sum(one["nthreads"] for one in members), min(shares), None)


def is_private(address: str) -> bool:
    return bool(_PRIVATE.match(address))


@contextmanager
def _without_logs() -> Iterator[None]:
    """What Dask would log comes as an error here, or is nothing that a user can mend."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
