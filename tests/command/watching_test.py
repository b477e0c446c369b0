"""What a person or a monitor is shown, and what is kept from them."""
import json
import os
import pty
from pathlib import Path

from case import CHARGE, Case
from support.server import drop, endless, hang, reply

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACEPARENT = f"00-{TRACE}-00f067aa0ba902b7-01"


class Messages(Case):
    def test_a_wait_is_explained_and_a_plain_success_is_quiet(self):
        api = self.server(reply(429, "", {"Retry-After": "0.01"}), reply())
        self.steady("--base-delay=0", api.url())
        self.assertRegex(self.stderr, r"^steady: .*429.*waiting [\d.]+ ms.*Retry-After.*\n$")
        self.steady(api.url())
        self.assertEqual(self.stderr, "")

    def test_silent_says_nothing_unless_errors_are_asked_for(self):
        api = self.server(reply(503))
        self.steady("-s", "--base-delay=0", api.url(), status=1)
        self.assertEqual(self.stderr, "")
        self.steady("-sS", "--base-delay=0", api.url(), status=1)
        self.assertRegex(self.stderr, "^steady: .*503.*\n$")

    def test_an_unknown_outcome_gives_the_key_to_settle_it_with(self):
        api = self.server(drop)
        self.steady(*CHARGE, api.url(), status=3)
        self.assertIn(api.requests[0].headers["Idempotency-Key"], self.stderr)

    def test_verbose_shows_both_directions(self):
        self.steady("-v", "-HX-Out: 1", self.server(reply(200, "", {"X-In": "2"})).url("/p"))
        self.assertRegex(self.stderr, r"(?s)> GET http://\S+/p\n.*> X-Out: 1\n.*< X-In: 2\n")

    def test_verbose_hides_a_token_that_a_header_echoes(self):
        challenge = 'Bearer realm="shop", error_description="Invalid access token: hush-hush-1"'
        api = self.server(reply(401, "", {"WWW-Authenticate": challenge}))
        self.steady("-v", "--bearer", "hush-hush-1", api.url(), status=1)
        self.assertIn(challenge.replace("hush-hush-1", "REDACTED"), self.stderr)
        self.assertNotIn("hush", self.stderr)

    def test_a_terminal_gets_progress_and_a_pipe_none(self):
        api = self.server(endless(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", b"x", 0.02))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        piped = self.start("-o", "other", api.url())
        api.await_requests(1)
        self.start("-o", "out", api.url(), stderr=terminal)
        os.close(terminal)
        self.assertRegex(os.read(screen, 4096).decode(), r"received \d+ B of 976.6 KiB \(0%\)")
        piped.terminate()
        self.finish(piped, 1)
        self.assertNotIn("received", self.stderr)

    def test_a_binary_reply_is_kept_off_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.steady(self.server(reply(200, b"\0\1")).url(), stdout=terminal, status=1)
        self.assertIn("-o", self.stderr)


class Secrets(Case):
    def test_no_output_holds_a_secret(self):
        moved = reply(307, "", {"Location": "/b?token=hush", "Set-Cookie": "s=hush"})
        api = self.server(moved, reply(503, "", {"Set-Cookie": "s=hush"}), drop)
        url = api.url("/a?key=hush#hush").replace("//", "//me:hush@")
        for flags in (("-u", "me:hush"), ("--bearer", "hush")):
            self.steady("-vL", *flags, "-HX-Api-Key: hush", "-b", "s=hush", "-e", url, "-d", "hush",
                        "--report=r", "--metrics=m", "--spans=s", "--base-delay=0",
                        "--server-dedupes", url, status=3)
            shown = self.stderr.encode() + b"".join(map(self.read, "rms"))
            self.assertNotRegex(shown, b"hush|bWU6aHVzaA")

    def test_secrets_leave_the_process_list(self):
        api = self.server(hang)
        process = self.start("-u", "me:hush", "-HX-Api-Key: hush", "--key-password=hush", api.url())
        api.await_requests(1)
        self.assertNotIn(b"hush", Path(f"/proc/{process.pid}/cmdline").read_bytes())
        self.assertEqual(api.requests[0].headers["X-Api-Key"], "hush")


class Telemetry(Case):
    def test_metrics_are_written_for_a_failed_call_too(self):
        self.steady("--metrics=m", "--service=pay", "--base-delay=0", self.server(reply(503)).url(),
                    status=1)
        self.assertIn(b'client_retry_exhaustion_total{service="pay",method="GET"} 1', self.read("m"))

    def test_spans_are_appended_to_the_adopted_trace(self):
        api = self.server()
        self.steady("--spans=s", "--traceparent", TRACEPARENT, api.url())
        self.steady("--spans=s", api.url(), env={"TRACEPARENT": TRACEPARENT})
        traces = [[span["traceId"] for span in
                   json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"]]
                  for line in self.read("s").splitlines()]
        self.assertEqual(traces, [[TRACE, TRACE]] * 2)
        self.assertEqual([TRACE in r.headers["traceparent"] for r in api.requests], [True, True])

    def test_the_environments_trace_is_not_sent_unasked(self):
        self.assertNotIn("traceparent", self.sent(env={"TRACEPARENT": TRACEPARENT}).headers)
        self.assertIn(TRACE, self.sent("--traceparent", TRACEPARENT).headers["traceparent"])
