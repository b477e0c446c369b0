"""Measures libsteady beside its peers against nginx on loopback, and prints a Markdown table."""

from __future__ import annotations

import argparse
import fnmatch
import os
import resource
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from . import batch, calls, features, fleet, limits, memory, outbox, service, streams
from .lab import Case, Lab
from .nginx import Nginx
from .programs import Broken, Programs, Skipped, hardware
from .table import HEADING, Row, verdict

SECTIONS = (calls, memory, batch, outbox, fleet, limits, service, streams, features)
CASES = [case for section in SECTIONS for case in section.CASES]
DESCRIPTORS = 16_384
# What the manual and the README quote.
HEADLINE = [
    *(f"calls/{name}" for name in ("64", "1000", "5000", "blocking", "https", "http2", "start-up")),
    "memory/million-queued",
    "batch/speed",
    "batch/large-rows",
    *(f"features/{name}" for name in (*features.TARGETS, *features.JOURNAL_TARGETS)),
]
# Left out of a run that names no case, unless they are in the headline.
LONG = ["*/million-*", "outbox/*", "limits/*", "streams/standard-output"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="CASE", help="a case, a section or a glob of cases")
    add("--list", action="store_true", help="name the chosen cases, and run nothing")
    add("--headline", action="store_true", help="add the cases that the manual quotes")
    add("--all", action="store_true", help="include the long cases, and every one of features")
    add("--scale", type=float, default=1, help="multiply the number of calls and bytes")
    add("--rounds", type=int, help="runs of each contender, instead of the case's own number")
    add("--soak", type=int, default=10, metavar="SECONDS", help="the length of memory/soak")
    add("--only", default="", metavar="TEXT", help="run the contenders whose name holds this")
    add("--wrap", default="", metavar="COMMAND", help="run each contender under a profiler")
    add("--verbose", action="store_true", help="show each command")
    add("--peers", type=Path, metavar="FOLDER", help="a prefix that holds Go or aws-c-http")
    add("--scratch", type=Path, metavar="FOLDER", help="for files; default: the build folder")
    add("--build", type=Path, default=Path(), metavar="FOLDER", help="the build folder")
    arguments = parser.parse_intermixed_args()
    if arguments.scale <= 0 or arguments.soak < 1 or (arguments.rounds or 1) < 1:
        parser.error("--scale, --rounds and --soak must be positive")
    return arguments


def is_long(name: str) -> bool:
    return name not in HEADLINE and any(fnmatch.fnmatchcase(name, glob) for glob in LONG)


def choose(patterns: Sequence[str], everything: bool) -> list[Case]:
    """A section gives its default cases. A name or a glob gives whatever it matches."""
    usual = [case for case in CASES if case.by_default or everything]
    chosen = [] if patterns else [case for case in usual if everything or not is_long(case.name)]
    for pattern in patterns:
        found = [case for case in CASES if fnmatch.fnmatchcase(case.name, pattern)]
        found = found or [case for case in usual if case.name.startswith(f"{pattern}/")]
        if not found:
            sys.exit(f'bench: no case matches "{pattern}": see --list --all')
        chosen += [case for case in found if case not in chosen]
    return chosen


def run_case(lab: Lab, case: Case) -> list[Row]:
    try:
        lab.server.start()
        return list(case.run(lab))
    except Skipped as reason:
        return [Row("", result=f"skipped: {reason}")]
    except Broken as reason:
        print(f"bench: {case.name}: {reason}", file=sys.stderr)
        return [Row("", result="**broken**")]
    finally:
        lab.server.stop()


def run_all(lab: Lab, cases: Sequence[Case], say: Callable[[str], None]) -> bool:
    """False if a run went wrong. A missed target is a result, not an error."""
    say(f"Hardware: {', '.join(hardware(lab.server.folder))}.\n")
    say(f"Software: {'; '.join(lab.programs.versions())}.\n")
    if lab.scale != 1 or lab.wrapper:
        say("This run is scaled or profiled, and the targets are for one that is not.\n")
    say(HEADING)
    start_s, results = time.monotonic(), []
    for case in cases:
        for row in run_case(lab, case):
            say(row.markdown(case.name))
            results.append(row.result.split(":")[0])
        if lab.verbose:
            print(f"{case.name} ended at {time.monotonic() - start_s:.0f} s", file=sys.stderr)
    broken = results.count("**broken**")
    say(
        f"\n{results.count(verdict(True))} met, {results.count(verdict(False))} missed, "
        f"{results.count('skipped')} skipped, {broken} broken, "
        f"in {time.monotonic() - start_s:.0f} s."
    )
    return not broken


def main() -> None:
    arguments = parse_arguments()
    cases = choose(HEADLINE * arguments.headline + arguments.patterns, arguments.all)
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return
    server_core, *client_cores = sorted(os.sched_getaffinity(0))
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not client_cores or most < DESCRIPTORS:
        sys.exit(f"bench: this needs two cores, and a hard limit of {DESCRIPTORS} open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, most))
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    build = arguments.build.resolve()
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.scratch or build) as scratch,
        open(build / "bench.md", "w", encoding="utf-8") as report,
    ):
        lab = Lab(
            Programs(build, arguments.peers and arguments.peers.resolve()),
            Nginx(Path(scratch).resolve(), server_core),
            set(client_cores),
            scale=arguments.scale,
            rounds=arguments.rounds,
            soak_s=arguments.soak,
            only=arguments.only,
            wrapper=shlex.split(arguments.wrap),
            verbose=arguments.verbose,
        )

        def say(text: str) -> None:
            for file in (sys.stdout, report):
                print(text, file=file, flush=True)

        if not run_all(lab, cases, say):
            sys.exit(1)


try:
    main()
except (Skipped, Broken) as trouble:
    sys.exit(f"bench: {trouble}")
except KeyboardInterrupt:
    sys.exit("bench: interrupted")
