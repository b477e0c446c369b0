"""Runs contenders against the server, in turn, and collects what each cost."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .nginx import Nginx
from .programs import Broken, Programs, Skipped
from .table import Figures, Row, Series

PATIENCE_S = 300


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[Lab], Iterable[Row]]
    by_default: bool = True


@dataclass(frozen=True)
class Running:
    """A contender, watched from outside."""

    folder: Path
    launcher: subprocess.Popen[bytes]

    def is_alive(self) -> bool:
        return self.launcher.poll() is None

    def wait(self) -> None:
        """Blocks, where Popen's time-out would poll."""
        if self.is_alive():
            with open(os.pidfd_open(self.launcher.pid), "rb") as ending:
                if not select.select([ending], [], [], PATIENCE_S)[0]:
                    raise Broken(f"the run took over {PATIENCE_S} s")
        self.launcher.wait()

    def wait_until(self, condition: Callable[[], object]) -> None:
        end_s = time.monotonic() + PATIENCE_S
        while not condition():
            if not self.is_alive() or time.monotonic() > end_s:
                raise Broken(f"the run ended early or stalled: {self.complaint()}")
            time.sleep(0.01)

    def complaint(self) -> str:
        return " ".join((self.folder / "stderr").read_text(errors="replace")[-400:].split())

    def pid(self) -> int:
        report = self.folder / "report"
        self.wait_until(lambda: report.exists() and report.stat().st_size)
        return int(json.loads(report.read_text().splitlines()[0])["pid"])

    def memory_bytes(self) -> int:
        pages = Path(f"/proc/{self.pid()}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid()}/fd"))

    def cpu_s(self) -> float:
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid(), ctypes.byref(clock)) != 0:
            raise Broken(f"the run ended early: {self.complaint()}")
        return time.clock_gettime(clock.value)


@dataclass
class Lab:
    programs: Programs
    server: Nginx
    cores: set[int]  # every core but the server's
    scale: float = 1
    rounds: int | None = None
    soak_s: int = 10
    only: str = ""
    wrapper: Sequence[str] = field(default_factory=list)
    verbose: bool = False

    @property
    def folder(self) -> Path:
        """A run's working folder, which is emptied before the next."""
        return self.server.folder / "run"

    def scaled(self, count: int, least: int = 1) -> int:
        return max(round(count * self.scale), least)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    @contextlib.contextmanager
    def start(
        self, command: Sequence[str | Path], times: int = 1, threads: int = 1
    ) -> Iterator[Running]:
        """Starts a command on a core for each thread, and kills what is left of it afterwards."""
        cores = sorted(self.cores)[-threads:]
        if len(cores) < threads:
            cores = sorted(self.cores | {self.server.core})
        words = [*self.wrapper, *map(str, command)]
        if self.verbose:
            print(shlex.join(words)[:1000], file=sys.stderr)
        with open(self.folder / "stdout", "wb") as out, open(self.folder / "stderr", "wb") as err:
            launcher = subprocess.Popen(
                [self.programs.driver("measure"), "report", str(times), *words],
                cwd=self.folder, env=self.programs.environment,
                stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                start_new_session=True, preexec_fn=lambda: os.sched_setaffinity(0, cores),
            )  # fmt: skip
        try:
            yield Running(self.folder, launcher)
        finally:
            if launcher.poll() is None:
                os.killpg(launcher.pid, signal.SIGKILL)
                launcher.wait()

    def measure(
        self,
        command: Sequence[str | Path],
        times: int = 1,
        threads: int = 1,
        during: Callable[[Running], None] | None = None,
        statuses: Sequence[int] = (0,),
    ) -> Figures:
        """What the command cost, and what the server saw. Its output is left in the folder."""
        before = self.server.counts()
        with self.start(command, times, threads) as running:
            if during:
                during(running)
            running.wait()
        figures = read_figures(self.folder / "report")
        if figures.get("status") not in statuses:
            raise Broken(f"{command[0]}: status {figures.get('status')}: {running.complaint()}")
        if self.wrapper:
            sys.stderr.write((self.folder / "stderr").read_text(errors="replace"))
        after = self.server.counts()
        return figures | {name: after[name] - before[name] for name in after}

    def compare(
        self, contenders: Mapping[str, Callable[[], Figures]], rounds: int
    ) -> list[Series]:
        """Runs each contender once a round, and starts each round with a different one."""
        results = [Series(name) for name in contenders]
        for series in results:
            if self.only not in series.name:
                series.skipped = "not chosen"
        for round_number in range(self.rounds or rounds):
            turn = round_number % len(results)
            for series in results[turn:] + results[:turn]:
                if series.skipped:
                    continue
                self.clear()
                try:
                    series.runs.append(contenders[series.name]())
                except Skipped as reason:
                    series.skipped = str(reason)
        return results

    def once(self, run: Callable[[], Figures]) -> Series:
        return self.compare({"libsteady": run}, rounds=1)[0]


def read_figures(path: Path) -> Figures:
    """Reads JSON Lines of named numbers, and adds up those of one name."""
    figures: Figures = {}
    for line in path.read_text().splitlines():
        for name, value in json.loads(line).items():
            figures[name] = figures.get(name, 0) + value
    return figures
