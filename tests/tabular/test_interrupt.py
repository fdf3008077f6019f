import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from tests.support import ROOT, python
from trajanon import tabular

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

IN_EACH_KERNEL = """
import signal
import numpy as np
from trajanon.tabular import items, local

signal.signal(signal.SIGALRM, signal.default_int_handler)
rows = np.arange(1_000_000)
values = np.random.default_rng(0).integers(0, 1_000, (2, len(rows)), np.int32)
nodes = np.array([range(1_000), [1_000] * 1_000], np.int32)
for work, arguments in (
    (items.number_keys, (rows * 7_919,)),
    (items.number_classes, (rows, values, np.tile(nodes[0], 2), np.arange(3) * 1_000)),
    (local._shared_nodes, (nodes, values[0], rows % 7, 7)),
):
    work(*arguments)
    for _ in range(5):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            while True:
                work(*arguments)
        except KeyboardInterrupt:
            print("stopped")
"""

# The compiler calls back into Python, and runs text with exec.
IN_THE_SEARCH = """
import ctypes, runpy, signal, time
from trajanon.tabular import job

def search(problem):
    interrupt = lambda: signal.raise_signal(signal.SIGINT)
    {}
    while True:
        time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)
job.find_optimum = search
runpy.run_module("trajanon", run_name="__main__")
"""


@pytest.mark.parametrize("where", ["ctypes.CFUNCTYPE(None)(interrupt)()", "exec('interrupt()')"])
def test_a_signal_while_a_kernel_is_compiled_is_not_lost(tmp_path, where):
    (tmp_path / "in.csv").write_text("age\n30\n30\n")
    (tmp_path / "searching.py").write_text(IN_THE_SEARCH.format(where))
    arguments = ("table", "anonymize", "in.csv", "-o", "out.csv", "-k", 2, "--quasi", "age")
    done = python("-m", "searching", *arguments, cwd=tmp_path, timeout=120)
    assert (done.returncode, done.stderr.split("...\n")[-1]) == (130, "Error: Interrupted.\n")


def test_a_signal_within_a_kernel_is_an_interruption_and_no_system_error():
    done = python("-c", IN_EACH_KERNEL, cwd=ROOT)
    assert (done.stderr, done.stdout.split()) == ("", ["stopped"] * 15)


def test_ctrl_c_ends_the_search_with_one_word_and_no_file(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 90, (60_000, 8))).add_prefix("c")
    table.to_csv(tmp_path / "in.csv", index=False)
    tabular.anonymize(table[:50], k=2, quasi="c0,c1")  # compiles the kernels
    command = [sys.executable, "-m", "trajanon", "table", "anonymize", tmp_path / "in.csv"]
    command += ["-o", tmp_path / "out.csv", "-k", "5", "--quasi", ",".join(table)]
    with subprocess.Popen(
        [*command, "--max-suppressed", "0.3"], stderr=subprocess.PIPE, text=True, cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        assert any(line.startswith("Searching") for line in process.stderr)
        time.sleep(1.5)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Error: Interrupted.\n", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
