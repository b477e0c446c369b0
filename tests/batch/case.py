"""What the tests of `steady batch` share."""
import json
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from support import BUILD
from support.server import PATIENCE_S, Server, reply

STEADY = BUILD / "src/steady"
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}


def charges(server, count):
    return [{"id": f"order-{n}", "url": server.url(), "json": {"order": n}} for n in range(count)]


def as_lines(rows):
    """Rows are bytes, text, or objects to write a line each."""
    if not isinstance(rows, (bytes, str)):
        rows = "".join(json.dumps(row) + "\n" for row in rows)
    return rows.encode() if isinstance(rows, str) else rows


class Gate(threading.Event):
    """A server's step that answers once the gate is set."""

    def __call__(self, _request):
        self.wait(PATIENCE_S)
        return reply()


class Run:
    def __init__(self, stdout, stderr):
        self.rows = sorted(map(json.loads, (stdout or b"").splitlines()), key=lambda r: r["line"])
        self.stderr = (stderr or b"").decode()

    def column(self, name):
        return [row.get(name) for row in self.rows]

    def count(self, outcome):
        return self.column("outcome").count(outcome)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "rows.jsonl"
        self.journal = self.folder / "rows.jsonl.journal"

    def server(self, *steps):
        return self.enterContext(Server(*steps))

    def start(self, rows, *arguments, file="rows.jsonl", env=None, **options):
        if rows is not None:
            self.file.write_bytes(as_lines(rows))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        process = self.enterContext(subprocess.Popen(
            [STEADY, "batch", *map(str, arguments), file], cwd=self.folder, bufsize=0,
            env=ENVIRONMENT | (env or {}), **streams))
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, piped=None):
        run = Run(*process.communicate(piped, timeout=2 * PATIENCE_S))
        self.assertEqual(process.returncode, status, run.stderr)
        self.assertNotRegex(run.stderr, "Sanitizer|runtime error")  # they exit with 1 too
        return run

    def batch(self, rows, *arguments, status=0, piped=None, **options):
        return self.finish(self.start(rows, *arguments, **options), status, piped)
