"""Finds the contenders, builds the optional ones, and names their versions."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import platform
import re
import shutil
import subprocess
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path

from support import postgres

DRIVERS = Path(__file__).with_name("drivers")
GO_PACKAGE = "golang-github-hashicorp-go-retryablehttp-dev"
GO_PATH = Path("/usr/share/gocode")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libsteady"
NODE_MODULES = CACHE / "graphile/node_modules"


class Skipped(Exception):
    """Something is not installed."""


class Broken(Exception):
    """A run went wrong, so its figures mean nothing."""


def find_program(name: str, *first: Path) -> Path:
    folders = [*map(str, first), os.environ.get("PATH", ""), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return Path(found)
    raise Skipped(f"{name} is not installed")


def _output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if done.returncode != 0:
        raise Broken(f"{command[0]}: {done.stdout.strip()}")
    return done.stdout.strip()


def _search(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else "unknown"


class Programs:
    def __init__(self, build: Path, peers: Path | None) -> None:
        self._build = build
        self._prefixes = [peers] if peers else []
        self._built = build / "tests/bench"
        # Every contender gets the same environment: no proxy, no .curlrc, and our libraries.
        libraries = [str(build / "lib/.libs"), str(build / "lib/journal/.libs")]
        libraries += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        self.environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": ":".join(libraries)}
        self.environment["NODE_PATH"] = str(NODE_MODULES)

    def _ours(self, path: str) -> Path:
        """The program itself, where libtool has put a script in its place."""
        program = self._build / path
        real = program.parent / ".libs" / program.name
        if not program.exists():
            raise Broken(f"{program} is not built")
        with program.open("rb") as file:
            return real if file.read(2) == b"#!" else program

    def driver(self, name: str) -> Path:
        return self._ours(f"tests/bench/{name}")

    @property
    def steady(self) -> Path:
        return self._ours("src/steady")

    def _go(self) -> Path:
        if not (GO_PATH / "src/github.com/hashicorp/go-retryablehttp").exists():
            raise Skipped(f"{GO_PACKAGE} is not installed")
        return find_program("go", *(prefix / "bin" for prefix in self._prefixes))

    @functools.cached_property
    def go_driver(self) -> Path:
        program = self._built / "retryablehttp"
        settings = {"GO111MODULE": "off", "GOPATH": str(GO_PATH), "CGO_ENABLED": "0"}
        settings["GOCACHE"] = str(self._built / "go-cache")
        _output(self._go(), "build", "-o", program, DRIVERS / "retryablehttp.go", env=settings)
        return program

    def _aws_prefix(self) -> Path:
        for prefix in [*self._prefixes, Path("/usr/local"), Path("/usr")]:
            if (prefix / "include/aws/http/connection.h").exists():
                return prefix
        raise Skipped("aws-c-http is not installed")

    @functools.cached_property
    def aws_driver(self) -> Path:
        prefix, program = self._aws_prefix(), self._built / "aws"
        _output(
            find_program("cc"), "-O2", "-D_GNU_SOURCE", "-DHAVE_AWS_C_HTTP", "-o", program,
            DRIVERS / "aws.c", DRIVERS / "job.c", "-idirafter", prefix / "include",
            f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib",
            "-laws-c-http", "-laws-c-io", "-laws-c-common", "-ljansson", "-lz",
        )  # fmt: skip
        return program

    def _aws_version(self) -> str:
        names = " ".join(each.name for each in self._aws_prefix().glob("conda-meta/aws-c-http-*"))
        return "aws-c-http " + _search(r"http-([\d.]+)", names)

    def _go_version(self) -> str:
        compiler = _output(self._go(), "env", "GOVERSION")
        package = _output(find_program("dpkg-query"), "-Wf", "${Version}", GO_PACKAGE)
        return f"go-retryablehttp {package} on {compiler}"

    def _graphile_version(self) -> str:
        if not (NODE_MODULES / "graphile-worker").exists():
            raise Skipped("graphile-worker is not installed")
        queue, client = (
            f"{name} " + json.loads((NODE_MODULES / name / "package.json").read_text())["version"]
            for name in ("graphile-worker", "undici")
        )
        return f"{queue} with {client} on node {_output(find_program('node'), '--version')}"

    def versions(self) -> list[str]:
        makefile = (self._build / "Makefile").read_text()
        compiler = _search(r"^CC = (.*)", makefile).split()
        sources: Sequence[Callable[[], str]] = [
            lambda: "libsteady " + _search(r"^VERSION = (.*)", makefile),
            lambda: _output(*compiler, "--version").splitlines()[0]
            + " with "
            + _search(r"^CFLAGS = (.*)", makefile),
            lambda: _output(self.driver("curl"), "--version", env=self.environment),
            lambda: " ".join(_output(find_program("curl"), "--version").split()[:2]),
            lambda: _search(r"(nginx/\S+)", _output(find_program("nginx"), "-v")),
            self._go_version,
            self._aws_version,
            lambda: _output(postgres.find_programs() / "postgres", "--version"),
            self._graphile_version,
        ]
        versions = []
        for source in sources:
            with contextlib.suppress(Skipped, unittest.SkipTest):
                versions.append(source())
        return versions


def hardware(scratch: Path) -> list[str]:
    model = _search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return [
        f"{model} ({platform.machine()})",
        f"{len(os.sched_getaffinity(0))} cores",
        f"{memory_gib:.0f} GiB",
        f"Linux {platform.release()}",
        "files on " + _output("df", "--output=fstype", scratch).split()[-1],
    ]
