"""steady batch: its speed, its journal, and how it meets a limit or an outage."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from functools import partial

from .contenders import JSON_TYPE, Work, curl_parallel, large_document, steady_batch
from .lab import Case, Lab, Running
from .table import Row, bound, multiple, ratio

LIMIT_PER_S = 200
BURST = 20
OUTAGE_S = 3


def speed(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(100_000), flags=["-H", JSON_TYPE, "--data-binary", "@body"])
    ours, curl, journalled = lab.compare(
        {
            "libsteady": lambda: steady_batch(lab, work, journal=False),
            "curl -Z": lambda: curl_parallel(lab, work),
            "libsteady, journal": lambda: steady_batch(lab, work, journal=True),
        },
        rounds=3,
    )
    yield ratio("cpu_us", ours, curl, 1)
    yield ratio("wall_us", ours, curl, 1)
    yield bound("calls_per_s", ours).noting("no journal")
    yield bound("calls_per_s", journalled, "≥", 10_000).noting("journal")
    yield ratio("wall_us", journalled, ours, 0.6).noting("journal")


def large_rows(lab: Lab) -> Iterator[Row]:
    """curl reads its one body once, and does not look inside it."""
    body = large_document()
    flags, row = ["--json", "@body"], {"json": json.loads(body)}
    work = Work(lab.scaled(2000), "/accept", body=body, flags=flags, row=row)
    ours, curl, journalled = lab.compare(
        {
            "libsteady": lambda: steady_batch(lab, work, journal=False),
            "curl -Z": lambda: curl_parallel(lab, work),
            "libsteady, journal": lambda: steady_batch(lab, work, journal=True),
        },
        rounds=3,
    )
    yield multiple("cpu_us", ours, curl, 8)
    yield multiple("cpu_us", journalled, curl, 12).noting("journal")


def million_rows(lab: Lab) -> Iterator[Row]:
    many, few = lab.compare(
        {
            "libsteady": lambda: steady_batch(lab, Work(lab.scaled(1_000_000)), journal=True),
            "libsteady, a tenth of the rows": lambda: steady_batch(
                lab, Work(lab.scaled(100_000)), journal=True
            ),
        },
        rounds=1,
    )
    yield bound("peak_mb", many, "<", 100)
    yield ratio("wall_us", many, few, 0.8)


def rate_limit(lab: Lab) -> Iterator[Row]:
    work = Work(lab.scaled(2000, 200), "/limited", may_fail=True)
    ours = lab.once(lambda: steady_batch(lab, work, journal=True))
    yield bound("lost", ours, "≤", 0)
    yield bound("requests_per_call", ours, "≤", 1.1)
    yield bound("wall_s", ours, "≤", 1.4 * (work.calls - BURST) / LIMIT_PER_S)


def outage(lab: Lab, killed: bool) -> Iterator[Row]:
    work = Work(2000, "/outage", may_fail=True, settings=["server-dedupes=true"])

    def interrupt(running: Running) -> None:
        before = lab.server.counts()["requests"]
        running.wait_until(lambda: lab.server.counts()["requests"] >= before + work.calls // 4)
        if killed:
            lab.server.stop()
            time.sleep(OUTAGE_S)
            lab.server.start()
        else:
            (lab.folder / "down").touch()
            time.sleep(OUTAGE_S)
            (lab.folder / "down").unlink()

    ours = lab.once(lambda: steady_batch(lab, work, journal=True, during=interrupt))
    yield bound("lost", ours, "<", work.calls // 100)
    yield bound("wall_s", ours)


CASES = [
    Case("batch/speed", speed),
    Case("batch/large-rows", large_rows),
    Case("batch/million-rows", million_rows),
    Case("batch/rate-limit", rate_limit),
    Case("batch/outage-503", partial(outage, killed=False)),
    Case("batch/outage-killed", partial(outage, killed=True)),
]
