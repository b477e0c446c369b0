"""One client for a whole service: many threads on it, and endpoints that fail under load."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .contenders import Work, library
from .lab import Case, Lab, Running
from .nginx import Nginx
from .programs import Broken
from .table import Figures, Row, bound, ratio

THREADS = 16
RATE = 2000


@dataclass(frozen=True)
class RelativeWork(Work):
    """Its target is under the client's endpoints."""

    def urls(self, lab: Lab) -> list[str]:
        return [self.target]


def threads(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(2500), "/secure", protocols=("h2",), interface="blocking")
    shared, apart = lab.compare(
        {
            "libsteady": lambda: library(lab, work, threads=THREADS, share_client=1),
            "libsteady, a client each": lambda: library(lab, work, threads=THREADS),
        },
        rounds=5,
    )
    yield ratio("cpu_us", shared, apart, 1 / 1.3)
    yield bound("connections", shared, "≤", 1)
    yield ratio("wall_us", shared, apart)


def lose_endpoint(lab: Lab, fate: signal.Signals, balance: str, seconds: int) -> Figures:
    """The first of three endpoints is a server of its own, which gets the signal under load."""
    (lab.folder / "doomed").mkdir()
    doomed = Nginx(lab.folder / "doomed", lab.server.core)
    endpoints = ",".join(doomed.urls("") + lab.server.urls("", origins=2))
    settings = [f"endpoints={endpoints}", f"balance={balance}"]
    work = RelativeWork(RATE * seconds, body=None, may_fail=True, settings=settings)

    def strike(running: Running) -> None:
        running.wait_until(lambda: doomed.counts()["requests"] > 0)
        time.sleep(1)
        if not running.is_alive():
            raise Broken("the run ended before its endpoint failed")
        doomed.send_signal(fate)

    doomed.start()
    try:
        figures = library(lab, work, rate=RATE, during=strike)
    finally:
        doomed.stop()
    if figures["attempts"] == work.calls:
        raise Broken("no call met the endpoint that failed")
    return figures | {"late_percent": 100 * figures["late"] / work.calls}


def killed(lab: Lab, balance: str) -> Iterator[Row]:
    ours = lab.once(lambda: lose_endpoint(lab, signal.SIGKILL, balance, seconds=4))
    yield bound("lost", ours, "≤", 0)
    yield bound("p99_ms", ours)


def hung(lab: Lab) -> Iterator[Row]:
    ours = lab.once(lambda: lose_endpoint(lab, signal.SIGSTOP, "least-busy", seconds=15))
    yield bound("late_percent", ours, "<", 1)
    yield bound("lost", ours)


CASES = [
    Case("service/threads", threads),
    Case("service/killed-first", partial(killed, balance="first")),
    Case("service/killed-least-busy", partial(killed, balance="least-busy")),
    Case("service/hung", hung),
]
