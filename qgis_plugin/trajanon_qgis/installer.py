"""The steps of the set-up. They need no QGIS, so that they can be tried on any system."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import about, micromamba, process
from .micromamba import SetupError

PYTHON = "python=3.12"
EXTRAS = "dask,dp,explain"
# With these, pip would install somewhere else, or not at all.
_ELSEWHERE = {
    **dict.fromkeys(("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_REQUIRE_VIRTUALENV")),
    "PIP_USER": "0",
}
_LINES_TO_EXPECT = 250
_CAUSES = {
    "ProxyError|Tunnel connection|CONNECT tunnel|[Pp]roxy": "The proxy refused, or could not be "
    "reached. Check it under Settings ▸ Options ▸ Network.",
    "CERTIFICATE_VERIFY_FAILED|SSL certificate|SSL peer": "The server's certificate is not "
    "trusted, "
    "as happens behind some firewalls. Ask for your organization's certificate, and name its file "
    "in PIP_CERT and MAMBA_SSL_VERIFY.",
    "No space left|Errno 28": "The disk is full. Free 3 GB.",
    "NewConnectionError|NameResolution|timed out|from versions: none|resolve host|Download "
    "error": "The "
    "servers of conda-forge or PyPI could not be reached. Check the connection, and the proxy "
    "under "
    "Settings ▸ Options ▸ Network.",
    "Permission denied|Access is denied": "The folder cannot be written to.",
    "": "The log has the installer's own words.",
}


def python_in(environment: Path) -> Path:
    """A venv on Windows has it in Scripts, and micromamba's environment at the top."""
    if sys.platform != "win32":
        return environment / "bin/python"
    return environment / ("Scripts" if (environment / "pyvenv.cfg").exists() else "") / "python.exe"


class Installer:
    """It first brings all it needs into `downloads`, and then installs without the network.

    So a folder that was filled on one computer sets up another.
    """

    def __init__(
        self, environment: Path, downloads: Path | None, scratch: Path, feedback: Any,
        variables: Mapping[str, str | None],
    ) -> None:  # fmt: skip
        self._environment, self._scratch, self._feedback = environment, scratch, feedback
        self._keeps_downloads, self._downloads = downloads is not None, downloads or scratch
        self._variables = {
            **_ELSEWHERE,
            **variables,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
            "CONDA_PKGS_DIRS": str(scratch / "packages"),
        }
        self._lines = 0

    @property
    def _complete(self) -> Path:
        """The list of Python's packages. It is written last."""
        return self._downloads / f"{micromamba.this_platform()}-{about.LIBRARY_HASH[:16]}.txt"

    def make_python(self, fetch: Callable[[str], bytes]) -> None:
        self._downloads.mkdir(parents=True, exist_ok=True)
        self._feedback.setProgressText("Getting micromamba")
        self._tool = None if self._keeps_downloads else micromamba.installed()
        self._tool = self._tool or micromamba.unpacked(self._downloads, self._scratch, fetch)
        if self._environment.exists():
            try:
                shutil.rmtree(self._environment)
            except OSError:
                raise SetupError(
                    f"{self._environment} is in use. Let trajanon's runs end, in every window of "
                    "QGIS."
                ) from None
        wanted = ["--override-channels", "--channel", "conda-forge", PYTHON, "pip"]
        if self._complete.is_file():
            # It unpacks them where they lie, and the downloads may be read-only.
            shutil.copytree(
                self._downloads / "python",
                self._scratch / "packages",
                copy_function=shutil.copyfile,
            )
            (self._scratch / "packages").chmod(0o700)
            wanted = ["--offline", "--file", str(self._complete)]
        self._micromamba("Making the environment", "create", "--yes", "--always-copy", *wanted)

    def install_library(self) -> None:
        wheels = self._downloads / f"wheels-{about.LIBRARY_HASH[:16]}"
        if not self._complete.is_file():
            # Building writes beside the source, and the plugin's folder may be read-only.
            source = shutil.copytree(about.LIBRARY, self._scratch / "library")
            # A path, and never a name that an index could answer to.
            self._pip(
                "Downloading",
                "wheel",
                "--prefer-binary",
                "--wheel-dir",
                wheels,
                f"{source}[{EXTRAS}]",
            )
            listed = self._micromamba("Downloading", "env", "export", "--explicit")
            (self._downloads / "python").mkdir(exist_ok=True)
            for line in filter(lambda line: "://" in line, listed):
                name = line.partition("#")[0].rpartition("/")[2]
                packed = next((self._scratch / "packages").rglob(name))
                shutil.copyfile(packed, self._downloads / "python" / name)
            self._complete.write_text("".join(f"{line}\n" for line in listed), "utf-8")
        (own,) = wheels.glob("trajanon-*.whl")
        self._pip(
            "Installing",
            "install",
            "--no-index",
            "--no-compile",
            "--find-links",
            wheels,
            f"{own}[{EXTRAS}]",
        )

    def _micromamba(self, name: str, *arguments: str) -> list[str]:
        places = ["--root-prefix", self._scratch / "root", "--prefix", self._environment]
        return self._step(name, [self._tool, *arguments, *places], self._variables)

    def _pip(self, name: str, *arguments: Any) -> None:
        python = python_in(self._environment)
        command = [
            python,
            "-I",
            "-X",
            "utf8",
            "-m",
            "pip",
            "--no-input",
            "--no-cache-dir",
            *arguments,
        ]
        self._step(name, command, {**self._variables, **process.search_path(python)})

    def _step(
        self, name: str, command: list[Any], variables: Mapping[str, str | None]
    ) -> list[str]:
        self._feedback.setProgressText(name)
        lines: list[str] = []

        def on_line(line: str) -> None:
            lines.append(re.sub(r"://[^/\s]*@", "://", line))
            self._lines += 1
            self._feedback.pushConsoleInfo(lines[-1])
            self._feedback.setProgress(90 * self._lines / (self._lines + _LINES_TO_EXPECT))

        if process.run(command, self._feedback, on_line, variables):
            cause = next(why for sign, why in _CAUSES.items() if re.search(sign, "\n".join(lines)))
            raise SetupError(f"{name} failed. {cause} Then run the set-up again.")
        return lines
