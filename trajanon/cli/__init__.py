"""The command line. Commands import the library only when they run, so `--help` is instant."""

import atexit
import ctypes
import gc
import os
import platform
import sys

import click

from trajanon._version import __version__
from trajanon.cli.attack import attack, query
from trajanon.cli.dp import dp
from trajanon.cli.mask import mask
from trajanon.cli.model_audit import model_audit
from trajanon.cli.predict import predict
from trajanon.cli.randomize import randomize
from trajanon.cli.release import anonymize, atlas, compare, demo, publish, verify, words
from trajanon.cli.risk import mitigate, risk, unicity, views
from trajanon.cli.step import inspect, step
from trajanon.cli.table import table
from trajanon.cli.tradeoff import tradeoff

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@click.group(
    commands=[
        *(inspect, tradeoff, publish, compare, anonymize, verify, atlas, words, demo),
        *(risk, attack, query, views, unicity, mitigate),
        *(step, table, mask, dp, randomize, predict, model_audit),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="trajanon")
def main() -> None:
    """Publish how people move without exposing anyone.

    Commands exit with 0 on success, 1 when a check fails, and 2 on bad input or usage.
    """
    # The libraries make a million objects that stay. Searching them for garbage, again and again
    # and once more on the way out, takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Or a thread that comes out of a kernel waits 5 ms for one that is in Python.
    sys.setswitchinterval(0.0005)
    # Or the threads of OpenBLAS spin for a while after each import and each use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "8")
    if platform.libc_ver()[0] == "glibc":
        # Or it gives each batch's memory back to the system, and asks for it again.
        for setting, size in ((_TRIM_THRESHOLD, 256 << 20), (_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(setting, size)
