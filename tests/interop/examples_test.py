"""The event-loop and signing examples. Python's own HMAC checks the signatures."""
import base64
import hmac

from interop import Case, need_example
from support.server import Server, reply

BUSY = reply(429, headers={"Retry-After": "0.02"})


class Examples(Case):
    def assert_loop_retries(self, name):
        """The first two requests are turned away, so the client's timers must work too."""
        example = need_example(name)
        with Server(BUSY, BUSY, reply()) as server:
            output = self.run_program(example, server.url("/a"), server.url("/b"))
        self.assertEqual([line.split()[0] for line in output.splitlines()], [b"200"] * 2)
        self.assertEqual(len(server.requests), 4)
        self.assertIn(b"URL", self.run_program(example, "nonsense", status=1))
        self.assertEqual(self.run_program(example), b"")

    def test_a_poll_loop_drives_retries(self):
        self.assert_loop_retries("poll")

    def test_a_libuv_loop_drives_retries(self):
        self.assert_loop_retries("libuv")

    def test_each_attempt_is_signed_afresh(self):
        with Server(BUSY, reply()) as server:
            self.run_program(need_example("hmac"), server.url("/pay?a=1"), '{"amount":5}',
                             env={"SIGNING_KEY": "sesame"})
        for request in server.requests:
            headers = request.headers
            text = f"{headers['X-Timestamp']}\nPOST\n/pay?a=1\n{headers['Idempotency-Key']}\n"
            self.assertEqual(base64.b64decode(headers["X-Signature"]),
                             hmac.digest(b"sesame", text.encode() + request.body, "sha256"))
        self.assertEqual(len({request.headers["X-Timestamp"] for request in server.requests}), 2)
