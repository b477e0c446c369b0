"""A batch of writes under rate limits that it is not told about, beside its peers' defaults."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from support.server import Request, Server, Step, delay, reply

from .lab import Case, Lab
from .programs import find_program
from .table import Figures, Row, bound, ratio

PEERS_IN_FLIGHT = 50  # curl's default
Command = Callable[[Lab, str, int], Sequence[str | Path]]


@dataclass(frozen=True)
class Limit:
    """So many calls in each window, from a bucket, or with no period, at a time."""

    rows: int
    calls: int
    period_s: float = 0
    burst: int = 0
    has_hint: bool = False
    work_s: float = 0.02


class Limiter:
    """A server's step, with a ledger of the rows that it accepted."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self.accepted: set[str] = set()
        self._lock = threading.Lock()
        self._began_s = 0.0
        self._ends_s: list[float] = []

    def _wait_s(self, now_s: float) -> float:
        """Counts the call and returns 0, or returns how long it came too early."""
        limit = self.limit
        ends_s = self._ends_s = [end_s for end_s in self._ends_s if end_s > now_s]
        if len(ends_s) >= (limit.burst or limit.calls):
            return ends_s[0] - now_s
        if limit.burst:
            ends_s.append(max([now_s, *ends_s[-1:]]) + limit.period_s / limit.calls)
        elif limit.period_s:
            ends_s.append((now_s // limit.period_s + 1) * limit.period_s)
        else:
            ends_s.append(now_s + limit.work_s)
        return 0

    def __call__(self, request: Request) -> Step:
        with self._lock:
            self._began_s = self._began_s or time.monotonic()
            wait_s = self._wait_s(time.monotonic() - self._began_s)
            if not wait_s:
                self.accepted.add(request.target)
                return delay(self.limit.work_s, reply(200, b"{}"))
        hint = {"Retry-After": str(math.ceil(wait_s))}
        return reply(429, headers=hint if self.limit.has_hint else {})


def steady(lab: Lab, url: str, rows: int) -> Sequence[str | Path]:
    lines = (json.dumps({"id": row, "url": f"{url}{row}", "json": {}}) + "\n" for row in range(rows))
    (lab.folder / "rows").write_text("".join(lines))
    return [lab.programs.steady, "batch", "-s", "rows"]


def curl(_lab: Lab, url: str, rows: int) -> Sequence[str | Path]:
    return [find_program("curl"), "-qsZ", "--parallel-immediate", "--retry", "4", "--json", "{}",
            f"{url}[1-{rows}]"]  # fmt: skip


def go(lab: Lab, url: str, rows: int) -> Sequence[str | Path]:
    (lab.folder / "body").write_text("{}")
    return [lab.programs.go_driver, f"-calls={rows}", f"-in-flight={PEERS_IN_FLIGHT}", "-may-fail",
            "-body=body", "-reply=body", *(f"{url}{row}" for row in range(rows))]  # fmt: skip


def send(lab: Lab, limit: Limit, command: Command) -> Figures:
    limiter = Limiter(limit)
    with Server(limiter) as server:
        figures = lab.measure(command(lab, server.url(), limit.rows), statuses=(0, 1))
        requests = len(server.requests)
    return figures | {"requests": requests, "lost": limit.rows - len(limiter.accepted)}


def compare(lab: Lab, limit: Limit) -> Iterator[Row]:
    limit = replace(limit, rows=lab.scaled(limit.rows))
    contenders = {"libsteady": steady, "curl -Z --retry 4": curl, "go-retryablehttp": go}
    ours, *peers = lab.compare(
        {name: partial(send, lab, limit, command) for name, command in contenders.items()}, rounds=1
    )
    yield bound("lost", ours, "≤", 0).noting(f"of {limit.rows}")
    for measure in ("lost", "requests", "wall_s"):
        for peer in peers:
            yield replace(ratio(measure, ours, peer), ratio="")


LIMITS = {
    "1-a-second": Limit(20, 1, 1, has_hint=True),
    "20-a-second": Limit(200, 20, 1),
    "30-in-6-seconds": Limit(120, 30, 6, has_hint=True),
    "200-a-second": Limit(2000, 200, 1, has_hint=True),
    "bucket-of-5-at-50-a-second": Limit(500, 50, 1, burst=5),
    "5-at-a-time": Limit(500, 5, work_s=0.1),
}
CASES = [Case(f"limits/{name}", partial(compare, limit=limit)) for name, limit in LIMITS.items()]
