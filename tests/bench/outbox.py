"""steady worker on PostgreSQL, with synced commits, beside graphile-worker."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import statistics
import subprocess
import time
import unittest
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from support.postgres import Cluster, Database
from support.server import Request, Server, Step, reply

from .lab import Case, Lab, Running, read_figures
from .programs import DRIVERS, NODE_MODULES, Broken, Skipped, find_program
from .table import Figures, Row, bound, ratio

CALLS = 50_000
MILLION = 1_000_000
ROW = json.dumps({"url": "/charge", "json": {"amount": 1999, "currency": "usd"}})
PEERS_CONCURRENCIES = (24, 64, 128, 256)


@contextlib.contextmanager
def start_cluster() -> Iterator[Cluster]:
    try:
        with Cluster("fsync=on") as cluster:
            yield cluster
    except unittest.SkipTest as reason:
        raise Skipped(str(reason)) from None


def cpu_s(cluster: Cluster) -> float:
    """Of the server and its processes, alive or not."""
    pid = cluster.server.pid
    children = Path(f"/proc/{pid}/task/{pid}/children")
    while True:  # until no process ends meanwhile, and so moves its time to the server's
        alive = children.read_text()
        with contextlib.suppress(OSError):
            stats = [Path(f"/proc/{each}/stat").read_text() for each in [pid, *alive.split()]]
            ticks = sum(sum(map(int, stat.rpartition(")")[2].split()[11:15])) for stat in stats)
            if children.read_text() == alive:
                return ticks / os.sysconf("SC_CLK_TCK")


def submit(database: Database, calls: int, run_at: str = "now()") -> None:
    database.sql(
        f"SELECT count(steady.submit('{uuid.uuid4().hex[:8]}-' || n, '{ROW}', {run_at})) "
        f"FROM generate_series(1, {calls}) n"
    )


def multiply(database: Database, count: int) -> None:
    """Copies the journal's only call, which is quicker than making so many."""
    database.sql(
        "INSERT INTO steady.requests (id, digest, request) SELECT md5(n::text), digest, request "
        f"FROM steady.requests, generate_series(2, {count}) n"
    )
    for table in "pending", "finished", "results":
        (columns,) = database.sql(
            "SELECT string_agg('t.' || attname, ',' ORDER BY attnum) FROM pg_attribute "
            f"WHERE attrelid = 'steady.{table}'::regclass AND attnum > 1"
        )
        database.sql(
            f"INSERT INTO steady.{table} SELECT r.number, {columns} "
            f"FROM steady.{table} t JOIN steady.requests r ON r.number <> t.number"
        )


def worker(lab: Lab, database: Database, *flags: str) -> list[str | Path]:
    return [lab.programs.steady, "worker", "--base-url", *lab.server.urls(""), *flags, database.url]


def measure(
    lab: Lab,
    database: Database,
    command: Sequence[str | Path],
    calls: int,
    during: Callable[[Running], None] | None = None,
) -> Figures:
    database.sql("VACUUM ANALYZE; CHECKPOINT")
    before_s = cpu_s(database.cluster)
    figures = lab.measure(command, threads=len(lab.cores) + 1, during=during)
    figures |= read_figures(lab.folder / "stdout")
    return figures | {
        "calls_per_s": calls / figures["wall_s"],
        "wall_us": figures["wall_s"] / calls * 1e6,
        "cpu_us": figures["cpu_s"] / calls * 1e6,
        "database_cpu_us": (cpu_s(database.cluster) - before_s) / calls * 1e6,
    }


def stop_after(lab: Lab, calls: int) -> Callable[[Running], None]:
    goal = lab.server.counts()["requests"] + calls

    def stop(running: Running) -> None:
        running.wait_until(lambda: lab.server.counts()["requests"] >= goal)
        os.kill(running.pid(), signal.SIGTERM)

    return stop


def steady(lab: Lab, database: Database, *flags: str) -> Figures:
    """It is stopped, since --drain would wait for calls that are not yet due."""
    calls = lab.scaled(CALLS)
    (last,) = database.sql("SELECT coalesce(max(number), 0) FROM steady.requests")
    submit(database, calls)
    figures = measure(lab, database, worker(lab, database, *flags), calls, stop_after(lab, calls))
    stored = f"SELECT count(*) FROM steady.calls WHERE number > {last} AND state = 'succeeded'"
    if figures["requests"] != calls or database.sql(stored) != [str(calls)]:
        raise Broken("the worker did not send and store each call once")
    return figures


def graphile(lab: Lab, cluster: Cluster, concurrency: int) -> Figures:
    if not (NODE_MODULES / "graphile-worker").exists():
        raise Skipped("graphile-worker is not installed")
    calls, database = lab.scaled(CALLS), cluster.new_database(with_schema=False)
    command = [find_program("node"), DRIVERS / "graphile.js", database.url]
    subprocess.run(command, env=lab.programs.environment, check=True)
    database.sql(
        f"""SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
            SELECT json_populate_record(NULL::graphile_worker.job_spec,
                                        '{{"identifier": "charge", "payload": {ROW}}}')
            FROM generate_series(1, {calls})))"""
    )
    figures = measure(lab, database, [*command, *lab.server.urls(""), str(concurrency)], calls)
    left = database.sql("SELECT count(*) FROM graphile_worker.jobs")
    if figures["requests"] != calls or left != ["0"]:
        raise Broken("graphile-worker did not send and complete each job once")
    return figures


def drain(lab: Lab) -> Iterator[Row]:
    """The peer runs at several concurrencies, and its best counts. Ours runs at its default of 64,
    and at the peer's largest."""
    with start_cluster() as cluster:
        ours, wide, *peers = lab.compare(
            {
                "libsteady": lambda: steady(lab, cluster.new_database()),
                "libsteady, wide": lambda: steady(lab, cluster.new_database(), "--concurrency=256"),
            }
            | {
                f"graphile-worker, {each} at once": partial(graphile, lab, cluster, each)
                for each in PEERS_CONCURRENCIES
            },
            rounds=3,
        )
    best = max(peers, key=lambda peer: 0 if peer.skipped else peer.median("calls_per_s"))
    yield ratio("wall_us", ours, best, 2)
    yield ratio("wall_us", wide, best, 2).noting("--concurrency 256")
    yield bound("calls_per_s", ours)
    yield ratio("cpu_us", ours, best)
    yield ratio("database_cpu_us", ours, best)


def latency(lab: Lab) -> Iterator[Row]:
    """From just before COMMIT, so with the application's own sync, to the request's arrival."""
    calls, arrivals = lab.scaled(200, 10), []

    def note(_request: Request) -> Step:
        arrivals.append(time.time())
        return reply()

    def run() -> Figures:
        with start_cluster() as cluster, Server(note) as server:
            command = [lab.programs.steady, "worker", "--base-url", server.url(""), cluster.url]
            with lab.start(command, threads=len(lab.cores) + 1):
                submit(cluster, 1)
                server.await_requests(1)
                commits = cluster.sql("".join(
                    f"DO 'BEGIN PERFORM pg_sleep(0.025); END'; BEGIN; SELECT date_part('epoch', "
                    f"clock_timestamp()) FROM steady.submit('{n}', '{ROW}'); COMMIT;"
                    for n in range(calls)
                ))  # fmt: skip
                server.await_requests(1 + calls)
        waits_ms = [(end - float(start)) * 1000 for start, end in zip(commits, arrivals[1:])]
        p99_ms = statistics.quantiles(waits_ms, n=100, method="inclusive")[-1]
        return {"median_ms": statistics.median(waits_ms), "p99_ms": p99_ms}

    ours = lab.once(run)
    yield bound("median_ms", ours, "<", 5)
    yield bound("p99_ms", ours)


def crowded(lab: Lab, are_finished: bool) -> Iterator[Row]:
    with start_cluster() as cluster:
        submit(cluster, 1, "now()" if are_finished else "now() + interval '1 day'")
        if are_finished:
            subprocess.run(worker(lab, cluster, "--drain"), env=lab.programs.environment, check=True)
        multiply(cluster, lab.scaled(MILLION))
        full, empty = lab.compare(
            {
                "libsteady": lambda: steady(lab, cluster),
                "libsteady, an empty journal": lambda: steady(lab, cluster.new_database()),
            },
            rounds=3,
        )
    yield ratio("wall_us", full, empty, 0.8)
    yield ratio("database_cpu_us", full, empty)


def memory(lab: Lab) -> Iterator[Row]:
    def run() -> Figures:
        with start_cluster() as cluster:
            submit(cluster, 1)
            multiply(cluster, lab.scaled(MILLION))
            calls = lab.scaled(2 * CALLS)
            return measure(lab, cluster, worker(lab, cluster), calls, stop_after(lab, calls))

    yield bound("peak_mb", lab.once(run), "<", 50)


CASES = [
    Case("outbox/drain", drain),
    Case("outbox/latency", latency),
    Case("outbox/million-finished", partial(crowded, are_finished=True)),
    Case("outbox/million-not-due", partial(crowded, are_finished=False)),
    Case("outbox/memory", memory),
]
