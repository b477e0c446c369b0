"""A batch under way: its output, signals, and origins that hold it up."""
import base64
import contextlib
import json
import os
import pty
import random
import signal
import subprocess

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

    def test_calls_go_on_while_a_terminal_is_not_read(self):
        api = self.server(reply(200, "x" * 20_000))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.start(charges(api, 20), "--concurrency", 1, stdout=terminal, stderr=terminal)
        os.close(terminal)
        api.await_requests(20)
        read_until(screen, b"20 succeeded")

    def test_calls_go_on_while_the_log_is_not_read_and_it_never_cuts_into_a_result(self):
        for stderr in (subprocess.PIPE, subprocess.STDOUT):
            api = self.server(reply(200, "x" * 9000, {f"X-{n}": "x" * 1000 for n in range(9)}))
            process = self.start(charges(api, 20), "-v", "--no-journal", "--concurrency", 1,
                                 stderr=stderr)
            api.await_requests(20)
            lines = process.communicate()[0].splitlines()
            self.assertEqual([json.loads(line)["line"] for line in lines if line.startswith(b"{")],
                             list(range(1, 21)))

    def test_few_rows_are_sent_while_nobody_reads_but_retries_go_on(self):
        api, slow = self.server(reply(200, "x" * 100_000)), self.server(drop, reply())
        process = self.start([{"url": slow.url()}] + [{"url": api.url()}] * 300,
                             "--base-delay", "1s", "--jitter", "none")
        slow.await_requests(2)
        # At most 1 MiB of output, 64 rows in flight and 4 MiB of replies behind them.
        self.assertLessEqual(len(api.requests), 11 + 64 + 4 * 2**20 // 100_000 + 2)
        self.assertEqual(self.finish(process).count("succeeded"), 301)

    def test_each_line_of_the_log_names_its_row(self):
        api = self.server(reply(503), reply())
        rows = charges(api, 1) + [{"url": api.url()}]
        log = self.batch(rows, "-v", "--server-dedupes", "--concurrency", 1).stderr.splitlines()
        self.assertEqual({line.split(": ")[0] for line in log[:-1]}, {'id "order-0"', "line 2"})
        self.assertIn('id "order-0": < 503', log)

    def test_no_advice_leads_to_sending_an_unknown_row_again(self):
        for flag in ("--no-journal", "--journal=j"):
            run = self.batch(charges(self.server(drop), 1), flag, status=3)
            advice = [line for line in run.stderr.splitlines() if "For example" not in line]
            self.assertIn("may have been applied", advice[1])
            self.assertNotRegex(" ".join(advice), "again|rerun|new id")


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
        # A signal that comes at once is taken for an echo of the first.
        while process.returncode is None:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.01)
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
        for flags, attempts in (((), 1), (("--deadline-includes-queue",), 0)):
            run = self.batch(charges(self.server(hang), 2), "--no-journal", "--concurrency", 1,
                             "-m", "500ms", *flags, status=3)
            self.assertEqual(run.rows[1]["attempts"], attempts)

    def test_a_scope_that_is_held_back_does_not_hold_up_another(self):
        api = self.server(lambda request: reply() if request.target == "/core" else
                          reply(429, headers={"Retry-After": "20"}))
        rows = [{"url": api.url(f"/{scope}"), "scope": scope}
                for scope in ["search"] * 2000 + ["core"] * 50]
        process = self.start(rows, "-m", "10m")
        results = [json.loads(process.stdout.readline()) for _ in range(50)]
        self.assertEqual({(r["line"] > 2000, r["outcome"]) for r in results}, {(True, "succeeded")})

    def sent_order(self, count, is_bad):
        api = self.server(lambda request: reply(500 if is_bad(int(request.target[1:])) else 200))
        self.batch([{"url": api.url(f"/{n}")} for n in range(count)], "--no-breaker",
                   "--concurrency", 1, "--max-attempts", 1, status=1)
        return [int(request.target[1:]) for request in api.requests]

    def test_stray_failures_leave_the_order_alone(self):
        self.assertEqual(self.sent_order(200, lambda n: n % 5 < 2), list(range(200)))

    def test_after_a_run_of_failures_rows_from_elsewhere_are_tried_and_each_only_once(self):
        order = self.sent_order(400, lambda n: n < 390)
        # It comes behind three failures and one window, of a row in flight and 32 + 3 spare.
        self.assertLessEqual(order.index(399), 3 + 1 + 35)
        self.assertEqual(sorted(order), list(range(400)))

    def test_a_low_limit_on_pending_calls_only_slows_the_batch(self):
        self.assertEqual(self.batch(charges(self.server(), 9), "--max-calls", 2).count("succeeded"), 9)
