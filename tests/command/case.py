"""What the tests of the single call share."""
import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support import BUILD
from support.server import PATIENCE_S, Server

STEADY = BUILD / "src/steady"
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
CHARGE = ("--json", '{"amount":500}')
LARGE = bytes(range(256)) * 5000  # more than is held in memory


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def server(self, *steps):
        return self.enterContext(Server(*steps))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def report(self):
        return json.loads(self.read("report"))

    def start(self, *arguments, env=None, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enterContext(subprocess.Popen(
            [STEADY, *map(str, arguments)], cwd=self.folder, env=ENVIRONMENT | (env or {}),
            **pipes | streams))
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status, feed=None):
        """Checks the exit status, and keeps standard error. Returns standard output."""
        stdout, stderr = process.communicate(feed, timeout=PATIENCE_S)
        self.stderr = (stderr or b"").decode(errors="replace")
        self.assertNotRegex(self.stderr, "Sanitizer|runtime error")  # they exit with 1 too
        self.assertEqual(process.returncode, status, self.stderr)
        return stdout

    def steady(self, *arguments, status=0, feed=None, **options):
        return self.finish(self.start(*arguments, **options), status, feed)

    def await_true(self, condition):
        limit = time.monotonic() + PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), limit)
            time.sleep(0.002)

    def sent(self, *arguments, path="/", **options):
        """The one request that these arguments make."""
        with Server() as server:
            self.steady(*arguments, server.url(path), **options)
        (request,) = server.requests
        return request

    def assert_refused(self, cause, *arguments, **options):
        with self.subTest(arguments), Server() as server:
            self.assertEqual(self.steady(server.url(), *arguments, status=2, **options), b"")
            self.assertIn(cause, self.stderr)
            self.assertNotIn("hush", self.stderr)
            self.assertEqual(server.requests, [])
