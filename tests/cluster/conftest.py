import pytest

import trajanon as ta
from trajanon.core import workers
from trajanon.io.on_workers import outlines


@pytest.fixture(scope="module")
def own_cluster():
    with ta.on_dask():
        cluster = workers.current.get()
        with workers.using(None):
            yield cluster


@pytest.fixture
def on_both(own_cluster, monkeypatch):
    """What `work` gives in memory, and on Dask with `size` fixes at once."""

    def both(work, size=40):
        monkeypatch.setattr(outlines, "FIXES_AT_ONCE", size)
        here = work()
        with workers.using(own_cluster):
            return here, work()

    return both
