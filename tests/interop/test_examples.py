"""The event-loop and signing examples, against Python's own HTTP server and HMAC."""
import base64
import hmac
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from interop import Case, need_example, serve_in_thread


def setUpModule():
    global examples
    examples = {name: need_example(name) for name in ("poll", "libuv", "hmac")}


class BusyAtFirst(BaseHTTPRequestHandler):
    """Turns away the first request for each path, so that the client's timers must work too."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_first = all(path != self.path for path, _, _ in self.server.seen)
        self.server.seen.append((self.path, self.headers, body))
        self.send_response(429 if is_first else 200)
        self.send_header("Retry-After", "0.02")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Examples(Case):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), BusyAtFirst))
        self.server.seen = []
        serve_in_thread(self.server)
        self.addCleanup(self.server.shutdown)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def assert_loop_retries(self, name):
        output = self.run_program(examples[name], self.url + "/a", self.url + "/b")
        self.assertEqual([line.split()[0] for line in output.splitlines()], [b"200"] * 2)
        self.assertEqual(len(self.server.seen), 4)
        self.assertIn(b"URL", self.run_program(examples[name], "not a URL", status=1))
        self.assertEqual(self.run_program(examples[name]), b"")

    def test_a_poll_loop_drives_retries(self):
        self.assert_loop_retries("poll")

    def test_a_libuv_loop_drives_retries(self):
        self.assert_loop_retries("libuv")

    def test_each_attempt_is_signed_afresh(self):
        self.run_program(examples["hmac"], self.url + "/pay?a=1", '{"amount":5}',
                         env={"SIGNING_KEY": "sesame"})
        for target, headers, body in self.server.seen:
            text = f"{headers['X-Timestamp']}\nPOST\n{target}\n{headers['Idempotency-Key']}\n"
            self.assertEqual(base64.b64decode(headers["X-Signature"]),
                             hmac.digest(b"sesame", text.encode() + body, "sha256"))
        self.assertEqual(len({headers["X-Timestamp"] for _, headers, _ in self.server.seen}), 2)


if __name__ == "__main__":
    unittest.main()
