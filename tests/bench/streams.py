"""A gigabyte each way between a file and the server, beside curl, and server-sent events."""

from __future__ import annotations

import filecmp
import os
import random
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .lab import Case, Lab
from .programs import Broken, find_program
from .table import Figures, Row, bound, ratio


def _write_original(lab: Lab) -> Path:
    """Numbered blocks, so that one out of place shows."""
    path = lab.server.folder / "files/original"
    path.parent.mkdir(exist_ok=True)
    block = random.Random(1).randbytes(1_000_000 - 8)
    with path.open("wb") as file:
        for index in range(lab.scaled(1000)):
            file.write(index.to_bytes(8, "big") + block)
        file.flush()
        os.fsync(file.fileno())
    return path


def transfer(lab: Lab, upload: bool, to_stdout: bool = False) -> Iterator[Row]:
    original = _write_original(lab)

    def run(program: Path) -> Figures:
        flags = ["-T", original] if upload else [] if to_stdout else ["-o", "copy"]
        urls = lab.server.urls("/run/copy" if upload else "/files/original")
        figures = lab.measure([program, "-s", "-m", "300", *flags, *urls])
        copy = lab.folder / ("stdout" if to_stdout else "copy")
        if not copy.exists() or not filecmp.cmp(original, copy, shallow=False):
            raise Broken(f"{program.name} made a wrong copy")
        return figures

    # The first copy also pays for memory that the page cache has never touched.
    lab.clear()
    shutil.copy(original, lab.folder)
    ours, curl = lab.compare(
        {"libsteady": lambda: run(lab.programs.steady), "curl": lambda: run(find_program("curl"))},
        rounds=3,
    )
    original.unlink()
    # Standard output gets nothing until the reply is whole, so it is written twice.
    yield ratio("wall_s", ours, curl, None if to_stdout else 0.9)
    yield ratio("cpu_s", ours, curl)
    yield bound("peak_mb", ours, "<", 20)


def events(lab: Lab, through_client: bool) -> Iterator[Row]:
    """Events of a language model's size, one token each."""
    path = lab.server.folder / "files/events"
    path.parent.mkdir(exist_ok=True)
    event = b'id: %d\ndata: {"id":"chat-1042","choices":[{"index":0,"delta":{"content":" word"}}]}\n\n'
    block, blocks = b"".join(event % number for number in range(10_000)), lab.scaled(500)
    with path.open("wb") as file:
        file.writelines([block] * blocks + [b"event: end\ndata:\n\n"])

    def run() -> Figures:
        source = lab.server.urls("/files/events")[0] if through_client else path
        figures = lab.measure([lab.programs.driver("events"), source])
        if int((lab.folder / "stdout").read_text()) != blocks * 10_000 + 1:
            raise Broken("events were lost")
        return {**figures, "mb_per_cpu_s": len(block) * blocks / 1e6 / figures["cpu_s"]}

    (ours,) = lab.compare({"libsteady": run}, rounds=3)
    path.unlink()
    yield bound("mb_per_cpu_s", ours, "≥", 200)
    yield bound("peak_mb", ours, "<", 20)


CASES = [
    Case("streams/download", partial(transfer, upload=False)),
    Case("streams/standard-output", partial(transfer, upload=False, to_stdout=True)),
    Case("streams/upload", partial(transfer, upload=True)),
    Case("streams/event-parser", partial(events, through_client=False)),
    Case("streams/events", partial(events, through_client=True)),
]
