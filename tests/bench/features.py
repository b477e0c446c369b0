"""Each feature beside libcurl or curl, or beside our plain call where they have no such thing.

A case is features/FEATURE/SIZE/INTERFACE/ORIGINS/HEALTH. The default run takes every feature at
each size, and the plain call through the other combinations."""

from __future__ import annotations

import gzip
import itertools
import json
import urllib.parse
import zlib
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace

from . import contenders
from .contenders import JSON_TYPE, LARGE_BYTES, ORDER, Work, compact, large_document
from .lab import Case, Lab
from .nginx import ORIGINS, REPLY
from .service import RelativeWork
from .table import Figures, Row, multiple, ratio

LIBRARY = ("async", "blocking", "loop")
EVERYWHERE = (*LIBRARY, "command", "batch")
INTERFACES = {
    "plain": EVERYWHERE,
    "json": EVERYWHERE,
    "form": EVERYWHERE,
    "multipart": LIBRARY,
    "signing": LIBRARY,
    "gzip": EVERYWHERE,
    "redirect": EVERYWHERE,
    "pages": LIBRARY,
    "metrics": EVERYWHERE,
    "spans": LIBRARY,
    "group-file": EVERYWHERE,
    "rules": EVERYWHERE,
    "profile": EVERYWHERE,
    "endpoints": EVERYWHERE,
    "oauth": EVERYWHERE,
    "journal": ("async", "loop", "batch"),
}
OURS_ALONE = ("metrics", "spans", "group-file", "rules", "profile", "endpoints", "oauth", "journal")
ONE_SERVICE = ("endpoints", "oauth")
# The least ratio, for the cases that have a target.
TARGETS = {
    "plain/small/async/300/healthy": 0.9,
    "plain/large/async/1/healthy": 0.9,
    "redirect/small/async/1/healthy": 0.9,
    "redirect/large/async/1/healthy": 0.9,
    "pages/small/async/1/healthy": 0.9,
    "pages/large/async/1/healthy": 0.9,
}
# The most that the journal may multiply a call's cost by.
JOURNAL_TARGETS = {"journal/large/async/1/healthy": 4}


def _form(size: str, interface: str) -> Work:
    count, repeats = (4, 1) if size == "small" else (LARGE_BYTES // 100, 4)
    fields = {f"field{n}": f"/orders/{n}?at=9:30" * repeats for n in range(count)}
    encoded = urllib.parse.urlencode(fields).encode()
    work = Work(0, "/echo", body=compact(fields), reply=encoded, feature="form")
    if interface == "batch":
        return replace(work, body=encoded, flags=["--data-binary", "@body"], row={"form": fields})
    pairs = (("--data-urlencode", f"{name}={value}") for name, value in fields.items())
    return replace(work, flags=list(itertools.chain.from_iterable(pairs)))


def _work(lab: Lab, feature: str, size: str, interface: str) -> Work:
    """Where it can, the server echoes the request, so that checking the reply checks both."""
    document = ORDER if size == "small" else large_document()
    lab.server.publish(f"files/{size}", document)
    lab.server.publish(f"gzip/{size}.gz", gzip.compress(document))
    flags = ["-H", JSON_TYPE, "--data-binary", "@body"]
    post = Work(0, "/echo", body=document, reply=document, flags=flags)
    post = replace(post, row={"body": document.decode()})
    get = Work(0, body=None, reply=document, row={}, feature=feature)
    signed = f"/signed?signature={zlib.crc32(document)}"
    return {
        "json": replace(
            post, feature="json", flags=["--json", "@body"], row={"json": json.loads(document)}
        ),
        "form": _form(size, interface),
        "multipart": replace(post, feature="multipart", target="/accept", reply=REPLY),
        "signing": replace(post, feature="signing", target=signed, reply=REPLY),
        "gzip": replace(get, target=f"/gzip/{size}", flags=["--compressed"]),
        "redirect": replace(get, target=f"/moved/{size}", flags=["-L"]),
        "pages": replace(get, target=f"/pages/{size}?page=0"),
    }.get(feature, post)


def _with_own_feature(lab: Lab, work: Work, feature: str) -> Work:
    settings = {
        "group-file": ["group=group"],
        "rules": ["rules=200 status=failed declined; 2xx error.code=busy refused; 4xx unknown"],
        "profile": ["profile=adyen"],  # the longest list of endpoints, and a rule for every 200
        "oauth": [f"oauth-token-url={lab.server.urls('/token')[0]}", "oauth-client=bench:secret"],
    }
    if feature in settings:
        return replace(work, settings=settings[feature])
    if feature == "endpoints":
        endpoints = ",".join(lab.server.urls("", origins=3))
        work = replace(work, settings=[f"endpoints={endpoints}", "balance=least-busy"])
        return RelativeWork(**vars(work))
    if feature == "metrics" and work.interface not in LIBRARY:
        return replace(work, settings=["metrics=metrics"])
    return replace(work, feature=feature)


def _ours(lab: Lab, work: Work) -> Figures:
    if work.interface == "command":
        return contenders.steady_command(lab, work)
    if work.interface == "batch":
        setting = {"gzip": ["compressed=true"], "redirect": ["follow-redirects=true"]}
        work = replace(work, settings=setting.get(work.feature, work.settings))
        return contenders.steady_batch(lab, work, journal=work.feature == "journal")
    return contenders.library(lab, work)


def _peer(lab: Lab, work: Work) -> tuple[str, Callable[[], Figures]]:
    if work.interface in LIBRARY:
        return "libcurl, reused handles", lambda: contenders.libcurl(lab, work, reuse=1)
    # curl waits a second or more before a retry, so it is spared the faults.
    healthy, note = replace(work, faults=""), ", no faults" * bool(work.faults)
    if work.interface == "command":
        return "curl" + note, lambda: contenders.curl_command(lab, healthy)
    return "curl -Z" + note, lambda: contenders.curl_parallel(lab, healthy)


@dataclass(frozen=True)
class Cell:
    feature: str
    size: str
    interface: str
    origins: int
    health: str

    @property
    def name(self) -> str:
        return "/".join(map(str, astuple(self)))

    def has_target(self) -> bool:
        return self.name in TARGETS or self.name in JOURNAL_TARGETS

    def is_default(self) -> bool:
        if self.origins == 1 and self.health == "healthy" and self.interface == "async":
            return True
        return self.feature == "plain" and self.size == "small"

    def calls(self, lab: Lab) -> int:
        if self.interface == "command":
            return lab.scaled(20)
        is_slow = self.feature in ("json", "form", "gzip", "journal") or self.interface == "batch"
        calls = 9000 if self.size == "small" else 300 if is_slow else 1200
        calls *= 3 if self.has_target() else 1
        return lab.scaled(calls // self.origins) * self.origins

    def run(self, lab: Lab) -> Iterator[Row]:
        work = replace(
            _work(lab, self.feature, self.size, self.interface),
            calls=self.calls(lab),
            interface=self.interface,
            origins=self.origins,
            faults="503" if self.health == "faulty" else "",
        )
        if self.feature in OURS_ALONE:
            mine = _with_own_feature(lab, work, self.feature)
            name, peer = "libsteady, plain", lambda: _ours(lab, work)
        else:
            mine, (name, peer) = work, _peer(lab, work)
        ours, theirs = lab.compare(
            {"libsteady": lambda: _ours(lab, mine), name: peer},
            rounds=5 if self.has_target() else 3,
        )
        if self.feature == "journal":
            yield multiple("cpu_us", ours, theirs, JOURNAL_TARGETS.get(self.name))
        else:
            yield ratio("cpu_us", ours, theirs, TARGETS.get(self.name))


def _cases() -> Iterator[Case]:
    for feature, interfaces in INTERFACES.items():
        for rest in itertools.product(
            ("small", "large"), interfaces, (1, ORIGINS), ("healthy", "faulty")
        ):
            cell = Cell(feature, *rest)
            if cell.origins == 1 or (cell.interface != "command" and feature not in ONE_SERVICE):
                yield Case(f"features/{cell.name}", cell.run, cell.is_default())


CASES = list(_cases())
