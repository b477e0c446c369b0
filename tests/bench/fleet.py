"""What the budget, the breaker and hedging do on real sockets, and what they cost."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .contenders import Work, library
from .lab import Case, Lab
from .programs import Broken
from .table import Figures, Row, bound, ratio

RESERVE = 10


def outage(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(5000), "/down", body=None, may_fail=True, settings=["breaker=false"])
    ours = lab.once(lambda: library(lab, work, rate=2000))
    yield bound("requests", ours, "≤", work.calls * 11 // 10 + RESERVE)


def open_circuit(lab: Lab) -> Iterator[Row]:
    def run() -> Figures:
        work = Work(lab.scaled(5000, 3000), "/down", body=None, may_fail=True)
        figures = library(lab, work, rate=1000)
        if figures["attempts"] != figures["requests"]:
            raise Broken(f"{figures['attempts']} attempts made {figures['requests']} requests")
        calls = figures["calls_since_open"]
        share = figures["attempts_since_open"] / calls if calls else math.inf
        return figures | {"open_requests_per_call": share}

    yield bound("open_requests_per_call", lab.once(run), "<", 0.05)


def blip(lab: Lab) -> Iterator[Row]:
    def run() -> Figures:
        time.sleep((0.9 - time.time()) % 1)
        work = Work(14_000, f"/blip?at={round(time.time()) + 2}", body=None, may_fail=True)
        figures = library(lab, work, rate=5000)
        if figures["requests"] - figures["succeeded"] < 200:
            raise Broken("the blip met fewer than 200 requests: the machine is too busy")
        return figures

    ours = lab.once(run)
    yield bound("lost", ours, "<", 20)
    yield bound("requests_per_call", ours)


def hedging(lab: Lab, delay: str) -> Iterator[Row]:
    work = Work(lab.scaled(5000, 1000), "/tail", body=None)
    hedged = replace(work, settings=[f"hedge={delay}"])
    ours, unhedged = lab.compare(
        {
            "libsteady": lambda: library(lab, hedged, rate=2000),
            "libsteady, no hedging": lambda: library(lab, work, rate=2000),
        },
        rounds=1,
    )
    yield ratio("p99_ms", ours, unhedged, 5)
    yield bound("requests_per_call", ours, "≤", 1.1)


def safeguards(lab: Lab) -> Iterator[Row]:
    def run(*settings: str) -> Figures:
        return library(lab, Work(lab.scaled(40_000), body=None, settings=settings))

    ours, bare = lab.compare(
        {
            "libsteady": partial(
                run, "group=group", "scope=tenant", "wait-for-ready=true", "hedge=1s"
            ),
            "libsteady, no breaker or throttle": partial(run, "breaker=false", "throttle=false"),
        },
        rounds=7,
    )
    yield ratio("cpu_us", ours, bare, 1 / 1.05)


CASES = [
    Case("fleet/outage-without-breaker", outage),
    Case("fleet/outage", open_circuit),
    Case("fleet/blip", blip),
    Case("fleet/hedge-20ms", partial(hedging, delay="20ms")),
    Case("fleet/hedge-auto", partial(hedging, delay="auto")),
    Case("fleet/safeguards", safeguards),
]
