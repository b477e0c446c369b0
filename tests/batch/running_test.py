"""A batch under way: its output, signals, and origins that hold it up."""
import base64
import json
import os
import pty
import random
import signal
import subprocess
import time

from case import ENVIRONMENT, STEADY, Case, Gate, charges
from support.server import drop, hang, refusing_url, reply


def read_until(fd, wanted):
    text = b""
    while wanted not in text:
        piece = os.read(fd, 4096)
        assert piece, text
        text += piece
    return text


class Output(Case):
    def test_a_line_is_the_single_calls_report_with_id_line_and_body(self):
        api = self.server(reply(404, 'no "such"\n\0é'))
        [row] = self.batch([{"url": api.url(), "id": "a"}], status=1).rows
        subprocess.run([STEADY, "--report", self.folder / "report", api.url()], env=ENVIRONMENT,
                       capture_output=True, check=False)
        report = json.loads((self.folder / "report").read_text())
        self.assertEqual(list(row), ["id", "line", *report, "body"])
        self.assertEqual(list(row["history"][0]), list(report["history"][0]))
        self.assertEqual((row["status"], row["body"]), (404, 'no "such"\n\0é'))

    def test_a_body_that_is_not_utf_8_is_kept_whole_also_in_the_journal(self):
        body = b"caf\xe9 \0\xff"
        rows = charges(self.server(reply(200, body)), 1)
        for _ in range(2):
            [row] = self.batch(rows).rows
            self.assertEqual(row["body"], "caf\ufffd \0\ufffd")
            self.assertEqual(base64.b64decode(row["body_base64"]), body)

    def test_metrics_count_the_retries(self):
        api = self.server(reply(503), reply())
        self.batch([{"url": api.url()}] * 3, "--metrics", "m", "--base-delay", "1ms")
        self.assertRegex((self.folder / "m").read_text(), r"client_retry_attempts_total{.*} 1\n")

    def test_silence_hides_the_summary(self):
        rows = [{"url": self.server(reply(400)).url()}]
        self.assertEqual(self.batch(rows, "-s", status=1).stderr, "")
        self.assertIn("1 failed", self.batch(rows, "-sS", status=1).stderr)

    def test_a_terminal_shows_progress(self):
        gate = Gate()
        api = self.server(reply(), gate)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start([{"url": api.url()}] * 2, stderr=terminal)
        os.close(terminal)
        read_until(screen, b"1/2 rows, 0 failed, 0 unknown")
        gate.set()
        self.assertRegex(read_until(screen, b"2 succeeded"), rb"\r\x1b\[K2 rows in")
        self.finish(process)

    def test_lost_results_stop_the_batch_and_give_3_once_a_write_was_applied(self):
        api = self.server()
        with open("/dev/full", "wb") as full:
            run = self.batch(charges(api, 200), "--concurrency", 1, stdout=full, status=3)
            self.assertIn("No space left", run.stderr)
            self.assertLess(len(api.requests), 200)
            self.batch([{"url": self.server().url()}], stdout=full, status=1)
        self.assertEqual(self.batch(charges(api, 200)).count("succeeded"), 200)
        self.assertEqual(len(api.requests), 200)

    def test_a_reader_that_has_left_is_lost_results_too(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.batch(charges(self.server(), 2), stdout=writer, status=3)

    def test_nothing_is_sent_if_standard_output_is_closed(self):
        api = self.server()
        self.batch(charges(api, 1), preexec_fn=lambda: os.close(1), status=2)
        self.assertEqual(api.requests, [])

    def test_calls_go_on_while_the_reader_does_not_read(self):
        api = self.server(reply(200, "x" * 20_000))
        process = self.start(charges(api, 20), "--concurrency", 1)
        api.await_requests(20)
        self.assertEqual(self.finish(process).count("succeeded"), 20)


class Signals(Case):
    def interrupt(self, process, number):
        process.send_signal(number)
        read_until(process.stderr.fileno(), b"Stopping")

    def test_one_signal_lets_rows_in_flight_finish_and_reports_every_row(self):
        for number, flag in ((signal.SIGINT, "--no-journal"), (signal.SIGTERM, "--journal=j")):
            gate = Gate()
            api = self.server(gate)
            process = self.start(charges(api, 1200), "--concurrency", 2, flag)
            api.await_requests(2)
            self.interrupt(process, number)
            gate.set()
            run = self.finish(process, status=1)
            self.assertEqual(run.column("outcome"), ["succeeded"] * 2 + ["failed"] * 1198)
            self.assertEqual({(r["stop"], r["attempts"], *r) for r in run.rows[2:]},
                             {("cancelled", 0, *run.rows[0])})
            self.assertEqual(len(api.requests), 2)

    def test_a_second_signal_cancels_rows_in_flight(self):
        api = self.server(hang)
        process = self.start(charges(api, 3), "--concurrency", 2)
        api.await_requests(2)
        self.interrupt(process, signal.SIGINT)
        time.sleep(0.05)  # so that it is no echo of the first
        process.send_signal(signal.SIGINT)
        run = self.finish(process, status=3)
        self.assertEqual(run.column("outcome"), ["unknown", "unknown", "failed"])
        self.assertEqual(run.column("stop"), ["cancelled"] * 3)

    def test_rows_that_an_interrupted_rerun_does_not_reach_keep_their_outcomes(self):
        gate = Gate()
        api = self.server(reply(), drop, gate)
        rows = charges(api, 1200)
        self.batch(rows[-2:], "--concurrency", 1, status=3)
        process = self.start(rows, "--concurrency", 1)
        api.await_requests(3)
        self.interrupt(process, signal.SIGINT)
        gate.set()
        self.assertEqual(self.finish(process, status=3).column("outcome")[-3:],
                         ["failed", "succeeded", "unknown"])


class Scheduling(Case):
    def test_a_file_that_changes_during_the_run_is_sent_as_it_was_checked(self):
        gate = Gate()
        api = self.server(gate)
        bodies = [f"{n:04}" * 250 for n in range(1300)]
        process = self.start([{"url": api.url(), "body": body} for body in bodies], "--no-journal")
        api.await_requests(1)
        self.file.write_text("spoilt")
        gate.set()
        self.finish(process)
        self.assertEqual(sorted(request.body.decode() for request in api.requests), bodies)

    def test_rows_of_many_uneven_origins_are_each_sent_once(self):
        chance, proxy = random.Random(3), self.server()
        hosts = [chance.choice([0, 1, chance.randrange(400)]) for _ in range(900)]
        urls = [f"http://host-{host}.invalid/{n}" for n, host in enumerate(hosts)]
        run = self.batch([{"url": url} for url in urls], "--proxy", proxy.url())
        self.assertEqual(run.column("line"), list(range(1, 901)))
        self.assertEqual(sorted(request.target for request in proxy.requests), sorted(urls))

    def assert_healthy_rows_get_through(self, dead_url):
        api = self.server()
        process = self.start([{"url": dead_url}] * 3000 + [{"url": api.url()}] * 50, "-m", "10m",
                             stdout=subprocess.DEVNULL)
        api.await_requests(50)
        self.assertIsNone(process.poll())

    def test_an_origin_that_refuses_does_not_starve_another(self):
        self.assert_healthy_rows_get_through(refusing_url())

    def test_an_origin_that_hangs_does_not_starve_another(self):
        self.assert_healthy_rows_get_through(self.server(hang).url())

    def test_the_rows_of_an_origin_that_stays_down_end_failed_and_unsent(self):
        run = self.batch([{"url": refusing_url(), "json": {}}] * 3000, "--no-journal",
                         "-m", "200ms", status=1)
        self.assertEqual(run.count("failed"), 3000)
        self.assertIn("3000 of them were never sent", run.stderr)
        self.assertGreater(run.column("attempts").count(0), 2500)

    def test_a_rows_deadline_starts_when_it_is_sent(self):
        def slow_at_first(_request):
            time.sleep(0.3)
            return reply()
        api = self.server(slow_at_first, reply())
        for flags, counts_queue in (((), False), (("--deadline-includes-queue",), True)):
            api.requests.clear()
            self.batch([{"url": api.url()}] * 2, "--concurrency", 1, "-m", "100s", *flags)
            left_ms = int(api.requests[1].headers["X-Request-Timeout-Ms"])
            self.assertEqual(left_ms <= 99_700, counts_queue)

    def test_a_low_limit_on_pending_calls_only_slows_the_batch(self):
        self.assertEqual(self.batch(charges(self.server(), 9), "--max-calls", 2).count("succeeded"), 9)
