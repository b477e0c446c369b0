"""A gigabyte each way between a file and the server, beside curl."""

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


def transfer(lab: Lab, upload: bool) -> Iterator[Row]:
    original = _write_original(lab)

    def run(program: Path) -> Figures:
        flags = ["-T", original] if upload else ["-o", "copy"]
        urls = lab.server.urls("/run/copy" if upload else "/files/original")
        figures = lab.measure([program, "-s", "-m", "300", *flags, *urls])
        copy = lab.folder / "copy"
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
    yield ratio("wall_s", ours, curl, 0.9)
    yield ratio("cpu_s", ours, curl)
    yield bound("peak_mb", ours, "<", 20)


CASES = [
    Case("streams/download", partial(transfer, upload=False)),
    Case("streams/upload", partial(transfer, upload=True)),
]
