"""The cost of a plain call, with every safeguard at its default."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from . import contenders
from .contenders import Work, libcurl, library
from .lab import Case, Lab
from .table import Row, bound, multiple, ratio

TEXTBOOK = "libcurl, textbook loop"
REUSED = "libcurl, reused handles"


def posts(
    lab: Lab, in_flight: int, calls: int, rounds: int, over_floor: float | None = None
) -> Iterator[Row]:
    """Like meets like: a request built for each call against peers that build one."""
    work = Work(lab.scaled(calls, in_flight), in_flight=in_flight)
    ours, floor, textbook, go, ours_reused, reused, aws = lab.compare(
        {
            "libsteady": lambda: library(lab, work),
            "libcurl's floor": lambda: contenders.floor(lab, work),
            TEXTBOOK: lambda: libcurl(lab, work, reuse=0),
            "go-retryablehttp": lambda: contenders.retryablehttp(lab, work),
            "libsteady, reused request": lambda: library(lab, work, reuse=1),
            REUSED: lambda: libcurl(lab, work, reuse=1),
            "aws-c-http, bare": lambda: contenders.aws(lab, work),
        },
        rounds=rounds,
    )
    yield multiple("cpu_us", ours, floor, over_floor)
    yield ratio("cpu_us", ours, textbook)
    yield ratio("cpu_us", ours, go)
    yield ratio("cpu_us", ours_reused, reused).noting("one request reused")
    yield ratio("cpu_us", ours_reused, aws).noting("one request reused")
    if in_flight == 5000:
        yield ratio("peak_mb", ours, textbook, 1)


def blocking(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(20_000), interface="blocking")
    ours, peer = lab.compare(
        {
            "libsteady": lambda: library(lab, work, reuse=1),
            "curl_easy_perform, reused": lambda: libcurl(lab, work, reuse=1),
        },
        rounds=5,
    )
    yield ratio("cpu_us", ours, peer, 0.95)
    yield ratio("wall_us", ours, peer)


def secure(lab: Lab, protocol: str, target: str, in_flight: int, calls: int) -> Iterator[Row]:
    work = Work(lab.scaled(calls, in_flight), target, in_flight, protocols=(protocol,))
    ours, peer = lab.compare(
        {
            "libsteady": lambda: library(lab, work, reuse=1),
            REUSED: lambda: libcurl(lab, work, reuse=1),
        },
        rounds=3,
    )
    for measure in ("cpu_us", "connections", "handshakes"):
        yield ratio(measure, ours, peer, 1)


def start_up(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(50), body=None)
    ours, peer = lab.compare(
        {
            "libsteady": lambda: contenders.steady_command(lab, work),
            "curl": lambda: contenders.curl_command(lab, work),
        },
        rounds=5,
    )
    yield ratio("cpu_us", ours, peer, 0.9)
    yield ratio("wall_us", ours, peer, 0.9)


def threads(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(25_000))
    shared, apart = lab.compare(
        {
            "libsteady": lambda: library(lab, work, threads=2, share_group=1),
            "libsteady, a group each": lambda: library(lab, work, threads=2),
        },
        rounds=5,
    )
    yield ratio("cpu_us", shared, apart, 1 / 1.1)


def backlog(lab: Lab) -> Iterator[Row]:
    def queue(length: int, calls: int) -> Work:
        settings = ("concurrency=64", "deadline=10m")
        return Work(lab.scaled(calls), in_flight=lab.scaled(length), settings=settings)

    long, short = lab.compare(
        {
            "libsteady": lambda: library(lab, queue(1_000_000, 1_000_000)),
            "libsteady, 10,000 queued": lambda: library(lab, queue(10_000, 200_000)),
        },
        rounds=1,
    )
    yield ratio("cpu_us", long, short, 0.8)
    yield bound("peak_mb", long)


CASES = [
    Case("calls/64", partial(posts, in_flight=64, calls=50_000, rounds=5, over_floor=1.1)),
    Case("calls/1000", partial(posts, in_flight=1000, calls=100_000, rounds=3, over_floor=1.25)),
    Case("calls/5000", partial(posts, in_flight=5000, calls=100_000, rounds=3)),
    Case("calls/blocking", blocking),
    Case(
        "calls/https",
        partial(secure, protocol="https", target="/secure", in_flight=64, calls=30_000),
    ),
    Case(
        "calls/https-reconnecting",
        partial(secure, protocol="https", target="/reconnect", in_flight=32, calls=500),
    ),
    Case(
        "calls/http2", partial(secure, protocol="h2", target="/secure", in_flight=100, calls=30_000)
    ),
    Case("calls/start-up", start_up),
    Case("calls/two-threads", threads),
    Case("calls/million-queued", backlog),
]
