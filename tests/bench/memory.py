"""Memory and descriptors, read from outside while a client waits or works."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .contenders import ORDER, Work, library, library_command
from .lab import Case, Lab, Running
from .programs import Broken
from .table import Figures, Row, bound

CONCURRENCY = 64
PATIENT = (f"concurrency={CONCURRENCY}", "deadline=2h")
SLOW_TO_RETRY = ("base-delay=30m", "max-delay=30m", "jitter=none")
# Otherwise the budget and the breaker would end these calls, as they should.
UNGUARDED = ("server-dedupes=true", "budget-reserve=1000000000", "breaker=false")


def _at_rest(lab: Lab, work: Work, requests: int) -> Figures:
    """Watches a client once the server has had that many requests. It exits if any call ends."""
    lab.clear()
    expected = lab.server.counts()["requests"] + requests
    with lab.start(library_command(lab, work)) as running:
        running.wait_until(lambda: (lab.folder / "stdout").stat().st_size)
        running.wait_until(lambda: lab.server.counts()["requests"] >= expected)
        time.sleep(0.3)
        before_s = running.cpu_s()
        time.sleep(1)
        idle_s = running.cpu_s() - before_s
        figures = {"idle_cpu_ms": idle_s * 1000, "memory": running.memory_bytes()}
        if not running.is_alive() or lab.server.counts()["requests"] != expected:
            raise Broken(f"the calls did not all wait: {running.complaint()}")
    return figures


def waiting(lab: Lab, to_retry: bool) -> Iterator[Row]:
    def hold(calls: int) -> Figures:
        work = Work(calls, "/hang", in_flight=calls, settings=PATIENT)
        if to_retry:
            work = replace(work, target="/down", settings=PATIENT + SLOW_TO_RETRY + UNGUARDED)
        return _at_rest(lab, work, calls if to_retry else CONCURRENCY)

    def run() -> Figures:
        extra = lab.scaled(1_000_000, 1000)
        few, many = hold(CONCURRENCY), hold(CONCURRENCY + extra)
        return many | {"bytes_per_call": (many["memory"] - few["memory"]) / extra - len(ORDER)}

    ours = lab.once(run)
    yield bound("bytes_per_call", ours, "<", 1000)
    yield bound("idle_cpu_ms", ours, "<", 1)


def _growth(samples: list[int]) -> int:
    """From the peak of the first third, when pools fill, to the peak of the last."""
    third = len(samples) // 3
    if third == 0:
        raise Broken("the run was too short to watch")
    return max(samples[-third:]) - max(samples[:third])


def _stays_flat(lab: Lab, work: Work, seconds: int = 0) -> Iterator[Row]:
    def run() -> Figures:
        memory: list[int] = []
        descriptors: list[int] = []

        def watch(running: Running) -> None:
            running.pid()
            while running.is_alive():
                with contextlib.suppress(OSError):  # it has just ended
                    descriptors.append(running.descriptors())
                    memory.append(running.memory_bytes())
                time.sleep(0.02)

        return library(lab, work, during=watch, seconds=seconds) | {
            "memory_growth_mb": _growth(memory) / 1e6,
            "descriptor_growth": _growth(descriptors),
        }

    ours = lab.once(run)
    yield bound("requests", ours)
    yield bound("memory_growth_mb", ours, "<", 1)
    # Where connections break, how many are open at the peak is a matter of chance.
    yield bound("descriptor_growth", ours, "≤", CONCURRENCY // 4 if work.faults else 0)


def million_calls(lab: Lab) -> Iterator[Row]:
    return _stays_flat(lab, Work(lab.scaled(1_000_000, 20_000)))


def soak(lab: Lab) -> Iterator[Row]:
    work = Work(10**12, "/accept", protocols=("http", "https", "h2"), faults="mixed")
    return _stays_flat(lab, work, lab.soak_s)


CASES = [
    Case("memory/million-queued", partial(waiting, to_retry=False)),
    Case("memory/million-waiting", partial(waiting, to_retry=True)),
    Case("memory/million-calls", million_calls),
    Case("memory/soak", soak),
]
