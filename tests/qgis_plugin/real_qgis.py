"""Finding a real QGIS, and running it in a fresh profile that has the plugin's ZIP."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT, python

INSIDE = Path(__file__).parent / "inside"
# These keep QGIS from calling out.
_SETTINGS = r"""
[core]
httpsfeedqgisorg\disabled=true
NewsFeed\httpsfeedqgisorg\disabled=true
[qgis]
checkVersion=false
allowVersionCheck=false
[app]
plugin_installer\checkOnStart=false
news-feed\items\httpsfeedqgisorg\disabled=true
[fonts]
downloadMissingFonts=false
[plugins]
automatically-check-for-updates=false
[plugin-manager]
automatically-check-for-updates=false
"""
_ACTIVATE = (
    'for s in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$s"; done &>/dev/null; env -0'
)


def find_qgis():
    on_path = shutil.which("qgis_process")
    places = [os.environ.get("TRAJANON_QGIS"), ROOT / ".qgis", on_path and Path(on_path).parents[1]]
    for prefix in map(Path, filter(None, places)):
        if (prefix / "bin/qgis_process").exists() and (prefix / "conda-meta").exists():
            return prefix.resolve()
    return pytest.skip(
        "there is no QGIS from conda-forge in .qgis, in TRAJANON_QGIS or on the PATH"
    )


def build_zip(folder):
    done = python("-I", "-S", ROOT / "qgis_plugin/build.py", folder / "plugin.zip")
    assert done.returncode == 0, done.stderr
    return folder / "plugin.zip"


def micromamba_archive(folder, platform="linux-64"):
    """conda-forge's package is the very file of micromamba's own release."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    command = ["micromamba", "create", "--yes", "--quiet", "--download-only", "--no-deps"]
    command += ["--platform", platform, "--prefix", folder / "unused", "--override-channels"]
    command += ["--channel", "conda-forge", "micromamba=2.5.0=1"]
    subprocess.run(command, env={**os.environ, "CONDA_PKGS_DIRS": str(folder)}, check=True)
    return next(folder.rglob("micromamba-*.tar.bz2"))


class Profile:
    def __init__(self, folder, archive=None, **variables):
        self.prefix, self.folder, self.temp = find_qgis(), folder, folder / "temp"
        self.plugins = folder / "profiles/default/python/plugins"
        for made in (self.plugins, self.temp, folder / "profiles/default/QGIS"):
            made.mkdir(parents=True)
        (folder / "profiles/default/QGIS/QGIS3.ini").write_text(_SETTINGS)
        self.documents, self.home = folder / "documents", folder / "local/trajanon"
        self.documents.mkdir()
        (folder / "config").mkdir()
        (folder / "config/user-dirs.dirs").write_text(f'XDG_DOCUMENTS_DIR="{self.documents}"\n')
        path = f"{self.prefix / 'bin'}:{os.defpath}"
        start = {**os.environ, "CONDA_PREFIX": str(self.prefix), "PATH": path}
        listed = subprocess.run(
            ["bash", "-c", _ACTIVATE], env=start, capture_output=True, check=True
        )
        self.variables = dict(
            item.split("=", 1) for item in os.fsdecode(listed.stdout).split("\0")[:-1]
        )
        self.variables.pop("TRAJANON_PYTHON", None)
        self.variables |= {
            "PROJ_NETWORK": "OFF", "QT_QPA_PLATFORM": "offscreen", "LC_ALL": "C.UTF-8",
            "QGIS_CUSTOM_CONFIG_PATH": str(folder), "TMPDIR": str(self.temp),
            "XDG_DATA_HOME": str(folder / "local"), "XDG_CONFIG_HOME": str(folder / "config"),
            **{name: str(value) for name, value in variables.items()},
        }  # fmt: skip
        if archive is not None:
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(self.plugins)
            assert self.process("plugins", "enable", "trajanon_qgis").returncode == 0

    def process(self, *arguments, cwd=None, **variables):
        command = [self.prefix / "bin/qgis_process", *map(str, arguments)]
        merged = self.variables | {name: str(value) for name, value in variables.items()}
        return subprocess.run(
            command, env=merged, cwd=cwd, capture_output=True, text=True, check=False, timeout=900
        )

    def desktop(self, script, job, **own):
        """Runs a script of inside/ in the real window, and gives what it reports."""
        if not shutil.which("xvfb-run"):
            pytest.skip("Xvfb is not installed")
        # xvfb-run itself cannot take a space in TMPDIR, and needs the usual PATH.
        own = (f"{name}={value}" for name, value in {"TMPDIR": self.temp, **own}.items())
        command = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", "env", *own]
        command += [self.prefix / "bin/qgis", "--nologo", "--noversioncheck"]
        command += ["--profiles-path", self.folder, "--code", INSIDE / script]
        job = {
            name: str(value)
            for name, value in {**job, "report": self.folder / "report.json"}.items()
        }
        variables = self.variables | {"QT_QPA_PLATFORM": "xcb", "DESKTOP_JOB": json.dumps(job)}
        variables["PYTHONPATH"] = os.pathsep.join([str(INSIDE), variables.get("PYTHONPATH", "")])
        del variables["TMPDIR"]
        done = subprocess.run(
            command, env=variables, capture_output=True, text=True, check=False, timeout=900
        )
        assert Path(job["report"]).exists(), done.stderr[-3_000:]
        report = json.loads(Path(job["report"]).read_text())
        assert "error" not in report, report["error"]
        return report


class Session:
    """One QGIS process. A call runs the function of that name in inside/session.py."""

    def __init__(self, profile):
        self.profile = profile
        self.child = subprocess.Popen(
            [profile.prefix / "bin/python", INSIDE / "session.py", profile.plugins],
            env=profile.variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )  # fmt: skip

    def __getattr__(self, function):
        def call(*arguments, **options):
            print(
                json.dumps([function, arguments, options], default=str),
                file=self.child.stdin,
                flush=True,
            )
            line = self.child.stdout.readline()
            assert line, "QGIS crashed"
            answer = json.loads(line)
            assert "traceback" not in answer, answer["traceback"]
            return answer["value"]

        return call

    def close(self):
        self.child.communicate()
