"""One piece of work, as each contender does it. Every function checks what came back."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .lab import Lab, Running, read_figures
from .nginx import PAGES, REPLY
from .programs import Broken, find_program
from .table import Figures

ORDER = b'{"amount":19.99,"currency":"usd","customer":"cus_1042","description":"Order 1042"}'
LARGE_BYTES = 100_000
JSON_TYPE = "Content-Type: application/json"

# Under faults every contender retries soon and often, so that all of them finish every call.
ATTEMPTS = 10
RETRYING = ("server-dedupes=true", f"max-attempts={ATTEMPTS}", "base-delay=1ms")


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def large_document() -> bytes:
    count = LARGE_BYTES // len(ORDER)
    return compact([json.loads(ORDER) | {"customer": f"cus_{n}"} for n in range(count)])


@dataclass(frozen=True)
class Work:
    """By default, small POSTs to one healthy origin."""

    calls: int
    target: str = "/charge"
    in_flight: int = 64
    body: bytes | None = ORDER
    reply: bytes = REPLY
    origins: int = 1
    protocols: Sequence[str] = ("http",)
    faults: str = ""
    feature: str = "plain"
    interface: str = "async"
    may_fail: bool = False
    settings: Sequence[str] = ()  # libsteady's options, as name=value
    flags: Sequence[str] = ()  # for steady and curl alike
    row: Mapping[str, object] = field(default_factory=lambda: {"body": ORDER.decode()})

    def urls(self, lab: Lab) -> list[str]:
        target = self.target
        if self.faults:
            target += f"{'&' if '?' in target else '?'}faults={self.faults}"
        groups = (lab.server.urls(target, self.origins, each) for each in self.protocols)
        return [url for group in groups for url in group]

    def all_settings(self) -> list[str]:
        return [*(RETRYING if self.faults else ()), *self.settings]


def _write_inputs(lab: Lab, work: Work) -> None:
    (lab.folder / "reply").write_bytes(work.reply)
    (lab.folder / "body").write_bytes(work.body or b"")


def _per_call(work: Work, figures: Figures, calls: float) -> Figures:
    """Checks a run against the server's count, and adds the figures for one call."""
    lost = calls - figures["succeeded"]
    if not work.may_fail:
        least = calls * (2 if work.feature == "redirect" else 1)
        if lost or figures["requests"] < least:
            raise Broken(f"{lost:.0f} of {calls:.0f} calls lost, in {figures['requests']} requests")
        if work.faults and calls >= 500 and figures["requests"] == least:
            raise Broken("the server made no fault")
    return figures | {
        "lost": lost,
        "cpu_us": figures["cpu_s"] / calls * 1e6,
        "wall_us": figures["wall_s"] / calls * 1e6,
        "calls_per_s": calls / figures["wall_s"],
        "requests_per_call": figures["requests"] / calls,
    }


def _driver_command(lab: Lab, work: Work, program: Path, **more: object) -> list[str | Path]:
    _write_inputs(lab, work)
    flags = {
        "calls": work.calls,
        "in_flight": work.in_flight,
        "reply": "reply",
        "body": work.body and "body",
        "attempts": work.faults and ATTEMPTS,
        "cacert": work.protocols != ("http",) and lab.server.cacert,
        "http2": int("h2" in work.protocols),
        "feature": work.feature != "plain" and work.feature,
        "interface": work.interface != "async" and work.interface,
        **more,
    }
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items() if value]
    return [program, *words, *work.urls(lab)]


def _drive(
    lab: Lab,
    work: Work,
    command: Sequence[str | Path],
    threads: int = 1,
    during: Callable[[Running], None] | None = None,
) -> Figures:
    figures = lab.measure(command, threads=threads, during=during)
    figures |= read_figures(lab.folder / "stdout")
    if work.feature == "pages" and figures["links"] < work.calls * (1 - 1 / PAGES) - work.in_flight:
        raise Broken("the links were not followed")
    return _per_call(work, figures, figures.get("started", work.calls))


def library_command(lab: Lab, work: Work, **more: object) -> list[str | Path]:
    more |= {"may_fail": int(work.may_fail), "journal": work.feature == "journal" and "journal"}
    command = _driver_command(lab, work, lab.programs.driver("steady"), **more)
    return command + [f"--set={setting}" for setting in work.all_settings()]


def library(
    lab: Lab,
    work: Work,
    threads: int = 1,
    during: Callable[[Running], None] | None = None,
    **more: object,
) -> Figures:
    return _drive(lab, work, library_command(lab, work, threads=threads, **more), threads, during)


def libcurl(lab: Lab, work: Work, reuse: int) -> Figures:
    return _drive(lab, work, _driver_command(lab, work, lab.programs.driver("curl"), reuse=reuse))


def floor(lab: Lab, work: Work) -> Figures:
    return _drive(lab, work, _driver_command(lab, work, lab.programs.driver("floor")))


def retryablehttp(lab: Lab, work: Work) -> Figures:
    return _drive(lab, work, _driver_command(lab, work, lab.programs.go_driver))


def aws(lab: Lab, work: Work) -> Figures:
    return _drive(lab, work, _driver_command(lab, work, lab.programs.aws_driver))


def _steady(lab: Lab, work: Work, *subcommand: str) -> list[str | Path]:
    flags = [f"--{setting.removesuffix('=true')}" for setting in work.all_settings()]
    return [lab.programs.steady, *subcommand, "-s", *flags]


def _curl() -> list[str | Path]:
    return [find_program("curl"), "-q", "--fail", "--no-progress-meter", "-H", "Expect:"]


def _print_replies(lab: Lab, work: Work, command: Sequence[str | Path], times: int) -> Figures:
    _write_inputs(lab, work)
    figures = lab.measure([*command, *work.flags], times)
    output = (lab.folder / "stdout").read_bytes()
    # Parallel transfers interleave large replies, which leaves their total length to check.
    interleaved = times < work.calls and len(work.reply) > 4096
    if len(output) != len(work.reply) * work.calls or (
        not interleaved and output != work.reply * work.calls
    ):
        raise Broken(f"{command[0]} printed wrong replies: {output[:200]!r}")
    return _per_call(work, figures | {"succeeded": work.calls}, work.calls)


def steady_command(lab: Lab, work: Work) -> Figures:
    return _print_replies(lab, work, [*_steady(lab, work), *work.urls(lab)], work.calls)


def curl_command(lab: Lab, work: Work) -> Figures:
    return _print_replies(lab, work, [*_curl(), *work.urls(lab)], work.calls)


def curl_parallel(lab: Lab, work: Work) -> Figures:
    """One body for every call, and URLs from a glob: curl has no cheaper way to make many."""
    ports = ",".join(url.split("/")[2].split(":")[1] for url in work.urls(lab))
    glob = f"http://127.0.0.1:{{{ports}}}{work.target}?row=[1-{work.calls // work.origins}]"
    parallel = ["-Z", "--parallel-immediate", "--parallel-max", str(work.in_flight)]
    return _print_replies(lab, work, [*_curl(), *parallel, glob], times=1)


def steady_batch(
    lab: Lab, work: Work, journal: bool, during: Callable[[Running], None] | None = None
) -> Figures:
    urls, fields = work.urls(lab), json.dumps({"url": "", **work.row})[len('{"url": ""') :]
    with open(lab.folder / "rows", "w", encoding="utf-8") as rows:
        for row in range(work.calls):
            rows.write(f'{{"id": "{row}", "url": "{urls[row % len(urls)]}"{fields}\n')
    command = _steady(lab, work, "batch") + ["-H", JSON_TYPE] * ("body" in work.row)
    command += ["--journal", "journal"] if journal else ["--no-journal"]
    statuses = (0, 1, 3) if work.may_fail else (0,)
    figures = lab.measure([*command, "rows"], during=during, statuses=statuses)

    printed, succeeded, reply = [], 0, work.reply.decode()
    with open(lab.folder / "stdout", encoding="utf-8") as lines:
        for result in map(json.loads, lines):
            printed.append(int(result["id"]))
            succeeded += result["outcome"] == "succeeded"
            if result["outcome"] == "succeeded" and result["body"] != reply:
                raise Broken(f"row {result['id']} has a wrong reply: {result['body']!r:.200}")
    if sorted(printed) != list(range(work.calls)):
        raise Broken("the batch did not print each row once")
    return _per_call(work, figures | {"succeeded": succeeded}, work.calls)
