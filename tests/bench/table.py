"""Figures, their targets, and the Markdown table that shows them."""

from __future__ import annotations

import math
import operator
import statistics
from dataclasses import dataclass, field, replace

Figures = dict[str, float]

HEADING = (
    "| Case | Measure | libsteady | Peer | The peer's | Ratio | Target | Result |\n"
    "|---|---|--:|---|--:|--:|---|---|"
)
MEASURES = {
    "cpu_us": "CPU per call, µs",
    "database_cpu_us": "the database's CPU per call, µs",
    "wall_us": "time per call, µs",
    "cpu_s": "CPU, s",
    "wall_s": "time, s",
    "peak_mb": "peak memory, MB",
    "connections": "connections",
    "handshakes": "full TLS handshakes",
    "requests": "requests",
    "lost": "calls lost",
    "late_percent": "calls that took over 1 s, %",
    "median_ms": "median, ms",
    "p99_ms": "99th percentile, ms",
    "calls_per_s": "calls a second",
    "mb_per_cpu_s": "MB per second of CPU",
    "requests_per_call": "requests per call",
    "open_requests_per_call": "requests per call once open",
    "bytes_per_call": "bytes per call, beyond the body",
    "idle_cpu_ms": "CPU per second of waiting, ms",
    "memory_growth_mb": "growth of memory, MB",
    "descriptor_growth": "growth of descriptors",
}
RELATIONS = {"<": operator.lt, "≤": operator.le, "≥": operator.ge}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


@dataclass
class Series:
    """One contender's runs."""

    name: str
    runs: list[Figures] = field(default_factory=list)
    skipped: str = ""

    def median(self, measure: str) -> float:
        return statistics.median(run[measure] for run in self.runs)

    def show(self, measure: str) -> str:
        """The median, and half the range as a share of it."""
        if self.skipped:
            return ""
        values, median = [run[measure] for run in self.runs], self.median(measure)
        if max(values) == min(values) or median == 0:
            return number(median)
        return f"{number(median)} ±{(max(values) - min(values)) / 2 / abs(median):.0%}"


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str = ""
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    result: str = ""

    def noting(self, note: str) -> Row:
        return replace(self, measure=f"{self.measure} ({note})")

    def markdown(self, case: str) -> str:
        return "| " + " | ".join([case, *vars(self).values()]) + " |"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def ratio(measure: str, ours: Series, peer: Series, least: float | None = None) -> Row:
    """The peer's cost over ours, against the least that it should be."""
    cells = (MEASURES[measure], ours.show(measure), peer.name, peer.show(measure))
    target = f"ratio ≥ {least:.3g}" if least else ""
    if skipped := ours.skipped or peer.skipped:
        return Row(*cells, target=target, result=f"skipped: {skipped}")
    mine, theirs = ours.median(measure), peer.median(measure)
    value = theirs / mine if mine else math.inf
    return Row(*cells, f"{value:.2f}", target, verdict(value >= least) if least else "")


def multiple(measure: str, ours: Series, peer: Series, most: float | None = None) -> Row:
    """Our cost as a multiple of the peer's, where the peer does less, against the most allowed."""
    row = replace(ratio(measure, ours, peer), target=f"≤ {most:g}×" if most else "")
    if row.result:
        return row
    value = ours.median(measure) / peer.median(measure)
    return replace(row, ratio=f"{value:.3g}×", result=verdict(value <= most) if most else "")


def bound(measure: str, ours: Series, relation: str = "", limit: float = 0) -> Row:
    """Our own figure, against a limit if there is a relation."""
    target = f"{relation} {number(limit)}" if relation else ""
    if ours.skipped:
        return Row(MEASURES[measure], target=target, result=f"skipped: {ours.skipped}")
    result = verdict(RELATIONS[relation](ours.median(measure), limit)) if relation else ""
    return Row(MEASURES[measure], ours.show(measure), target=target, result=result)
