"""--retry and its kin are never weaker than curl's, and never repeat an unsafe write."""
from case import CHARGE, Case
from support.server import hang, refusing_url, reply

REPORT = ("--report", "report")


class Retrying(Case):
    def first_waits(self, count, *flags, step=reply(503)):
        """What the command says of its first waits. It is not left to finish them."""
        process = self.start(*flags, self.server(step).url())
        return [process.stderr.readline().decode().partition("waiting ")[2] for _ in range(count)]

    def test_the_waits_are_curls(self):
        first, second = self.first_waits(2, "--retry", 3)
        self.assertRegex(first, r"^1(\.0+)? s")
        self.assertRegex(second, r"^2(\.0+)? s")
        self.assertRegex(*self.first_waits(1, "--retry", 3, "--retry-delay", 0), r"^1(\.0+)? s")

    def test_a_wait_may_be_longer_than_the_automatic_deadline(self):
        self.assertRegex(*self.first_waits(1, "--retry", 1, "--retry-delay", 45), r"^45(\.0+)? s")
        hinted = reply(429, "", {"Retry-After": "40"})
        self.assertRegex(*self.first_waits(1, "--retry", 1, step=hinted), r"^4\d(\.\d+)? s")

    def test_no_budget_breaker_or_throttle_ends_it_early(self):
        for url in (refusing_url(), self.server(reply(503)).url(), self.server(reply(429)).url()):
            self.steady("--retry", 90, "--retry-delay", "1ms", *REPORT, url, status=1)
            self.assertEqual((self.report()["attempts"], self.report()["stop"]), (91, "attempts"))

    def test_a_bad_delay_is_named(self):
        self.assert_refused("--retry-delay", "--retry-delay", "soon")

    def test_max_time_still_covers_the_whole_call(self):
        self.steady("--retry", 3, "--retry-delay", 20, "-m", 10, *REPORT,
                    self.server(reply(503)).url(), status=1)
        self.assertEqual((self.report()["attempts"], self.report()["stop"]), (1, "deadline"))

    def test_a_max_time_of_0_is_none(self):
        self.assertIsNone(self.sent("-m", 0).headers["X-Request-Timeout-Ms"])

    def test_all_errors_repeats_reads_but_no_unsafe_write(self):
        every = ("--retry", 3, "--retry-all-errors", "--retry-delay", "1ms")
        self.steady(*every, self.server(reply(404), reply(401), reply()).url())
        api = self.server(reply(504), reply())
        self.steady(*every, *CHARGE, api.url(), status=3)
        self.assertEqual(len(api.requests), 1)

    def test_a_message_names_the_flag_that_helps(self):
        for flag, step, flags in (("-m 0", hang, ("-m", ".05")), ("--retry N", reply(503), ()),
                                  ("-L", reply(302, "", {"Location": "/a"}), ())):
            self.steady(*flags, "--base-delay=0", self.server(step).url(), status=1)
            self.assertIn(flag, self.stderr)

    def test_an_unknown_write_is_not_invited_to_retry(self):
        self.steady(*CHARGE, "--server-dedupes", "--base-delay=0", self.server(reply(503)).url(),
                    status=3)
        self.assertNotIn("--retry", self.stderr)

    def test_a_flag_named_after_an_unknown_write_is_for_later_calls(self):
        for flag, step in (("-L", reply(303, "", {"Location": "/a"})),
                           ("--server-dedupes", reply(502))):
            self.steady(*CHARGE, self.server(step).url(), status=3)
            self.assertRegex(self.stderr, f"For later calls, [^.]*{flag}")

    def test_a_rejected_write_is_not_said_to_risk_a_second_charge(self):
        self.steady("--retry-all-errors", *CHARGE, self.server(reply(400)).url(), status=1)
        self.assertIn("not known to be safe", self.stderr)
        self.assertNotIn("twice", self.stderr)
