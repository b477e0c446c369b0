"""The exit status tells the truth, whatever goes wrong on this side."""
import array
import fcntl
import os
import resource
import signal
import socket
import termios
import time
from pathlib import Path

from case import CHARGE, LARGE, Case
from support.server import PATIENCE_S, drop, hang, refusing_url, reply

REPORT = ("--report", "report")


class Statuses(Case):
    def test_each_outcome_has_its_status(self):
        for step, status in ((reply(201), 0), (reply(402), 1), (drop, 3)):
            self.steady(*CHARGE, self.server(step).url(), status=status)

    def test_a_repeat_stays_unknown_until_the_server_settles_it(self):
        now = int(time.time())
        again = (*CHARGE, "--idempotency-key", "k", "--retry", 0, "--first-sent")
        self.steady(*again, now, refusing_url(), status=3)
        for step, status in ((reply(401), 3), (reply(402), 3), (reply(201), 0),
                             (reply(402, "", {"Idempotent-Replayed": "true"}), 1)):
            self.steady(*again, now, self.server(step).url(), status=status)
        api = self.server(reply())
        for expired_or_ahead in (now - 3601, now + 3600):
            self.steady(*again, expired_or_ahead, api.url(), status=3)
        self.assertEqual(api.requests, [])
        self.assert_refused("first-sent", *again, now * 1000)

    def test_retry_counts_retries_and_the_last_flag_wins(self):
        for flags, attempts in ((("--retry", 0), 1), (("--max-attempts", 9, "--retry", 3), 4),
                                (("--retry", 9, "--max-attempts", 2), 2)):
            self.steady(*flags, *REPORT, "--base-delay=0", refusing_url(), status=1)
            self.assertEqual(self.report()["attempts"], attempts)

    def test_only_a_rule_makes_a_503_a_refusal(self):
        steps = reply(503, "", {"Retry-After": "0"}), reply()
        self.steady(*CHARGE, "--base-delay=0", self.server(*steps).url(), status=3)
        self.assertIn("--rules '503 refused'", self.stderr)
        self.steady(*CHARGE, "--base-delay=0", "--rules", "503 refused", self.server(*steps).url())

    def test_what_only_libcurl_finds_wrong_is_bad_input_too(self):
        self.write("junk", "no PEM")
        self.assert_refused("bad proxy", "--proxy", "gopher://me:hush@127.0.0.1:1")
        self.assert_refused("bad proxy", "--proxy", "http://me:hush@[::")
        self.assert_refused("bad unix-socket", "--unix-socket", "x" * 200)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            for name in ("cacert", "cert"):
                self.steady(*CHARGE, f"--{name}=junk",
                            f"https://127.0.0.1:{listener.getsockname()[1]}/", status=2)
                self.assertIn(f"bad {name}", self.stderr)

    def test_following_is_suggested_only_where_there_is_a_location(self):
        for step, is_suggested in ((reply(302, "", {"Location": "/a"}), True), (reply(304), False)):
            self.steady(*CHARGE, self.server(step).url(), status=3)
            self.assertEqual("follow-redirects" in self.stderr, is_suggested)

    def test_max_time_is_the_deadline(self):
        self.steady("-m", ".05", *REPORT, self.server(hang).url(), status=1)
        self.assertEqual(self.report()["stop"], "deadline")

    def test_a_profile_repeats_only_the_writes_that_its_provider_dedupes(self):
        for flags, path, sends in ((("paypal",), "/v2/checkout/orders", 2),
                                   (("paypal",), "/v2/invoicing/invoices", 1),
                                   (("paypal", "--idempotency-key=k"), "/v2/invoicing/x", 1),
                                   (("square",), "/v2/payments", 2),
                                   (("ietf", "-XPATCH"), "/a", 2),
                                   (("stripe", "--no-server-dedupes"), "/v1/charges", 1)):
            api = self.server(drop, reply())
            self.steady("--profile", *flags, *CHARGE, "--base-delay=0", api.url(path),
                        status=0 if sends == 2 else 3)
            self.assertEqual(len(api.requests), sends)

    def test_a_profile_puts_the_key_where_its_provider_looks(self):
        self.assertRegex(self.sent("--profile=ietf", *CHARGE).headers["Idempotency-Key"],
                         '^"[-0-9a-f]{36}"$')
        self.assertIn("Cko-Idempotency-Key",
                      self.sent("--profile=checkout", *CHARGE, path="/payments").headers)
        self.assertIn(b'"idempotency_key"',
                      self.sent("--profile=square", *CHARGE, path="/v2/refunds").body)
        self.assertEqual(self.sent("--profile=square", "-XPOST", path="/v2/x/cancel").body, b"")


class LocalErrors(Case):
    def broken_outputs(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return ({"stdout": self.enterContext(open("/dev/full", "wb"))}, {"stdout": writer},
                {"preexec_fn": lambda: os.close(1)})

    def test_a_lost_receipt_never_invites_a_second_payment(self):
        for streams in self.broken_outputs():
            self.steady(*CHARGE, *REPORT, self.server(reply(201, "receipt")).url(), status=3,
                        **streams)
            self.assertIn("do not send it again", self.stderr)
            self.assertEqual((self.report()["outcome"], self.report()["incomplete"]),
                             ("succeeded", True))

    def test_a_read_whose_body_is_lost_has_failed(self):
        for streams in self.broken_outputs():
            self.steady(self.server(reply(200, "text")).url(), status=1, **streams)
            self.assertIn("standard output", self.stderr)

    def test_a_declined_write_stays_failed(self):
        self.steady(*CHARGE, self.server(reply(402, "no")).url(), status=1,
                    **self.broken_outputs()[0])

    def test_a_file_that_fills_up_after_a_write(self):
        api = self.server(reply(201, "receipt"))
        for flag, status in (("--report", 3), ("-o", 3), ("-D", 3), ("--metrics", 0),
                             ("--spans", 0)):
            self.steady(*CHARGE, flag, "/dev/full", api.url(), status=status)
            self.assertIn("No space left", self.stderr)

    def test_a_file_size_limit_keeps_the_old_report(self):
        self.write("report", "old")
        self.steady(*CHARGE, *REPORT, self.server().url(), status=3,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
        self.assertEqual((os.listdir(self.folder), self.read("report")), (["report"], b"old"))

    def test_whatever_is_sent_is_reported_however_few_descriptors_there_are(self):
        sends = 0
        for limit in range(5, 20):
            api = self.server()
            self.write("report", "{}")
            self.start(*CHARGE, *REPORT, api.url(), preexec_fn=lambda n=limit: resource.setrlimit(
                resource.RLIMIT_NOFILE, (n, n))).wait(PATIENCE_S)
            self.assertEqual(self.report().get("outcome") == "succeeded", bool(api.requests))
            sends += len(api.requests)
        self.assertGreater(sends, 0)

    def test_a_closed_standard_error_is_not_reused(self):
        api = self.server(reply(429), reply())
        self.steady("-v", "--base-delay=0", "-o", "out", *CHARGE, api.url(),
                    preexec_fn=lambda: os.close(2))
        self.assertEqual((len(api.requests), self.read("out")), (2, b""))


class Signals(Case):
    def interrupt(self, process, status, number=signal.SIGINT):
        process.send_signal(number)
        process.wait(PATIENCE_S)
        self.finish(process, status)
        return self.report()["outcome"], self.report()["stop"]

    def await_block(self, process, pipe, has_bytes):
        """Waits until the command has filled or drained a pipe, and sleeps."""
        waiting = array.array("i", [0])
        limit = time.monotonic() + PATIENCE_S
        while (fcntl.ioctl(pipe, termios.FIONREAD, waiting) or bool(waiting[0]) != has_bytes
               or ") S " not in Path(f"/proc/{process.pid}/stat").read_text()):
            self.assertLess(time.monotonic(), limit)
            time.sleep(0.002)

    def test_a_write_in_flight_is_unknown_and_a_read_failed(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            for flags, status, outcome in ((CHARGE, 3, "unknown"), ((), 1, "failed")):
                api = self.server(hang)
                process = self.start(*flags, *REPORT, api.url())
                api.await_requests(1)
                self.assertEqual(self.interrupt(process, status, number), (outcome, "cancelled"))

    def test_a_refused_write_that_waits_has_failed(self):
        process = self.start(*CHARGE, *REPORT, "-m1h",
                             self.server(reply(429, "", {"Retry-After": "600"})).url())
        self.assertIn(b"waiting", process.stderr.readline())
        self.assertEqual(self.interrupt(process, 1), ("failed", "cancelled"))

    def test_half_a_body_is_never_sent(self):
        api = self.server()
        process = self.start("-d@-", *REPORT, api.url())
        os.write(process.stdin.fileno(), b"amount=5")
        self.await_block(process, process.stdin, has_bytes=False)
        self.assertEqual(self.interrupt(process, 1), ("failed", "cancelled"))
        self.assertEqual((self.report()["attempts"], api.requests), (0, []))

    def test_a_reader_that_stalls_does_not_make_it_deaf(self):
        for flags, outcome in (((), "succeeded"), (("-o-",), "unknown")):
            process = self.start(*CHARGE, *flags, *REPORT, self.server(reply(200, LARGE)).url())
            self.await_block(process, process.stdout, has_bytes=True)
            self.assertEqual(self.interrupt(process, 3)[0], outcome)

    def test_a_reader_that_stalls_does_not_outlast_the_deadline(self):
        api = self.server(reply(200, LARGE))
        ours, _theirs = map(self.enterContext, socket.socketpair())
        for path, streams in (("-", {}), ("/dev/stdout", {}), ("-", {"stdout": ours})):
            process = self.start("-m", ".1", "-o", path, *REPORT, api.url(), **streams)
            self.assertEqual((process.wait(PATIENCE_S), self.report()["stop"]), (1, "deadline"))
        self.assertTrue(os.get_blocking(ours.fileno()))

    def test_nor_does_a_named_pipe(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        process = self.start("-o", "pipe", *REPORT, self.server(reply(200, LARGE)).url())
        self.await_block(process, reader, has_bytes=True)
        self.assertEqual(self.interrupt(process, 1), ("failed", "cancelled"))

    def test_a_cancelled_download_leaves_nothing_behind(self):
        api = self.server(hang)
        process = self.start("-o", "out", *REPORT, api.url())
        api.await_requests(1)
        self.interrupt(process, 1)
        self.assertEqual(os.listdir(self.folder), ["report"])
