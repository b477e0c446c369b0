"""nginx is reloaded or killed under a batch of payments, and its access log judges each outcome."""
import collections
import contextlib
import json
import os
import signal
import socket
import subprocess
import time

from interop import ENVIRONMENT, STEADY, Case
from nginx import Nginx

ROWS = 1500


def setUpModule():
    global nginx
    nginx = Nginx(has_workers=True)


def workers():
    with open(f"/proc/{nginx.process.pid}/task/{nginx.process.pid}/children") as children:
        return {int(pid) for pid in children.read().split()}


def reload():
    nginx.process.send_signal(signal.SIGHUP)


def kill():
    for pid in workers():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Restarts(Case):
    def pay(self, base, disturb, *arguments):
        """Returns each order's result, and how often nginx took it."""
        prefix = self.id().rsplit(".", 1)[1]
        orders = [f"{prefix}-{n}" for n in range(ROWS)]
        (self.folder / "rows.jsonl").write_text("".join(
            json.dumps({"id": order, "url": f"{base}/pay/{order}", "json": {}}) + "\n"
            for order in orders))
        before, results = workers(), {}
        with subprocess.Popen([STEADY, "batch", "-s", "--no-journal", "--cacert", nginx.ca,
                               "--rate", "3000/s", "--base-delay", "1ms", *arguments, "rows.jsonl"],
                              cwd=self.folder, env=ENVIRONMENT, stdout=subprocess.PIPE) as batch:
            for line in batch.stdout:
                result = json.loads(line)
                results[result["id"]] = result
                if len(results) in (ROWS // 10, ROWS // 2):
                    disturb()
        self.assertCountEqual(results, orders)
        self.settle(before)
        taken = collections.Counter((nginx.folder / "paid.log").read_text().split())
        return [(result, taken["/pay/" + order]) for order, result in results.items()]

    def settle(self, old_workers):
        """Waits until the old workers have gone and the new one has logged all that it took."""
        limit = time.monotonic() + 30
        while workers() & old_workers:
            self.assertLess(time.monotonic(), limit, "the workers were never replaced")
            time.sleep(0.01)
        with socket.create_connection(("127.0.0.1", nginx.plain)) as probe:
            probe.sendall(b"GET /about HTTP/1.0\r\n\r\n")
            probe.recv(1)

    def assert_outcomes_are_true(self, base, disturb, *arguments):
        results = self.pay(base, disturb, *arguments)
        allowed = {"succeeded": {1}, "failed": {0}, "unknown": {0, 1}}
        if disturb is kill:
            allowed["succeeded"] = {0, 1}  # nginx logs after it answers
        self.assertEqual([pair for pair in results if pair[1] not in allowed[pair[0]["outcome"]]], [])
        unlogged = sum(result["outcome"] == "succeeded" and not count for result, count in results)
        self.assertLessEqual(unlogged, 2, "a killed worker can owe the log one line at most")
        succeeded = sum(result["outcome"] == "succeeded" for result, _ in results)
        self.assertGreaterEqual(succeeded, ROWS - 4 * 64, "only calls in flight may be lost")

    def test_reloaded_over_http_1_1(self):
        self.assert_outcomes_are_true(nginx.http, reload)

    def test_reloaded_over_tls(self):
        self.assert_outcomes_are_true(nginx.https, reload, "--http1.1")

    def test_reloaded_over_http_2(self):
        self.assert_outcomes_are_true(nginx.https, reload)

    def test_killed_over_http_1_1(self):
        self.assert_outcomes_are_true(nginx.http, kill)

    def test_killed_over_tls(self):
        self.assert_outcomes_are_true(nginx.https, kill, "--http1.1")

    def test_killed_over_http_2(self):
        self.assert_outcomes_are_true(nginx.https, kill)
