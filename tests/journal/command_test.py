"""`steady journal`, on the journal of a batch."""

import json
import subprocess

from batch.case import ENVIRONMENT, STEADY, Case, Gate, charges
from support.server import PATIENCE_S, drop, reply


class Journal(Case):
    def setUp(self):
        """Leaves order-0 paid, order-1 declined, order-2 unauthorised and order-3 unknown."""
        super().setUp()
        self.shop = self.server(reply(201, "a receipt"), reply(402), reply(401), drop, reply(201))
        self.rows = charges(self.shop, 4)
        self.rows[2]["headers"] = {"Authorization": "Bearer stale-s3cret"}
        self.batch(self.rows, "--concurrency", 1, status=3)

    def steady(self, action, *arguments, status=0):
        done = subprocess.run([STEADY, "journal", action, self.journal, *arguments], text=True,
                              capture_output=True, env=ENVIRONMENT, timeout=PATIENCE_S)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status == 2 else done.stdout

    def listed(self, *flags):
        return [line.split()[-1] for line in self.steady("list", *flags).splitlines()[1:]]

    def test_list_gives_each_call_with_its_key_and_can_choose(self):
        key = self.shop.requests[3].headers["Idempotency-Key"]
        self.assertEqual(self.steady("list").splitlines()[4].split(),
                         ["unknown", "dead", "-", key, "order-3"])
        self.assertEqual(self.listed("--dead"), ["order-2", "order-3"])
        self.assertEqual(self.listed("--outcome", "failed"), ["order-1", "order-2"])
        lines = self.steady("list", "--json").splitlines()
        self.assertEqual([json.loads(line)["status"] for line in lines], [201, 402, 401, None])

    def test_an_id_cannot_forge_a_line_of_the_list(self):
        self.batch([{"id": "a\nb\x1b", "url": self.shop.url(), "body": ""}])
        self.assertEqual(self.listed()[4:], [r"a\x0ab\x1b"])

    def test_show_gives_the_request_the_reply_and_the_history(self):
        shown = json.loads(self.steady("show", "order-0"))
        self.assertEqual((shown["method"], shown["url"], shown["body"], len(shown["history"])),
                         ("POST", self.shop.url(), "a receipt", 1))
        self.assertEqual(self.steady("show", "order-0", "--body"), "a receipt")
        self.assertEqual(json.loads(self.steady("show", "order-2"))["withheld"],
                         ["header Authorization"])

    def test_retry_sends_with_fresh_credentials_and_not_without(self):
        self.assertIn("Authorization", json.loads(self.steady("retry", "order-2", status=1))["message"])
        self.assertEqual(len(self.shop.requests), 4)
        self.steady("retry", "order-2", "--bearer", "fresh-s3cret")
        first, again = self.shop.requests[2], self.shop.requests[4]
        self.assertEqual(again.headers["Authorization"], "Bearer fresh-s3cret")
        self.assertEqual((again.body, again.headers["Idempotency-Key"]),
                         (first.body, first.headers["Idempotency-Key"]))
        self.assertNotIn(b"s3cret", self.journal.read_bytes())

    def test_retrying_the_dead_letters_repeats_an_unknown_one_only_if_safe(self):
        self.steady("retry", "--dead", "-H", "Authorization: Bearer fresh", status=3)
        self.assertEqual(len(self.shop.requests), 5)
        self.steady("retry", "--dead", "--server-dedupes")
        self.assertEqual((len(self.shop.requests), self.listed("--dead")), (6, []))

    def test_a_rerun_follows_what_was_resolved(self):
        self.steady("resolve", "order-3", "succeeded", "--note", "seen on the statement")
        run = self.batch(self.rows, status=1)
        self.assertEqual(run.column("outcome"), ["succeeded", "failed", "succeeded", "succeeded"])
        self.assertIn("seen on the statement", run.rows[3]["message"])
        self.assertEqual(len(self.shop.requests), 5)

    def test_news_of_a_charge_may_bring_the_reply(self):
        news = self.journal.with_name("news")
        news.write_text("from the webhook")
        self.steady("resolve", "order-1", "succeeded", "--reply", news)
        self.assertEqual(self.steady("show", "order-1", "--body"), "from the webhook")

    def test_pruned_rows_are_not_paid_again(self):
        self.steady("prune")
        self.assertFalse(json.loads(self.steady("show", "order-0"))["pruned"])
        self.steady("prune", "--days", "0")
        self.assertTrue(json.loads(self.steady("show", "order-0"))["pruned"])
        self.assertEqual(self.batch(self.rows[:2], status=1).column("status"), [201, 402])
        self.assertEqual(len(self.shop.requests), 4)

    def test_a_journal_in_use_can_be_listed_and_told_of_a_charge(self):
        gate = Gate()
        slow = self.server(gate)
        running = self.start([{"id": "slow", "url": slow.url(), "body": ""}])
        slow.await_requests(1)
        self.assertRegex(self.steady("list"), r"unknown +unfinished .* slow\n")
        self.assertIn("being sent", self.steady("resolve", "slow", "failed", status=2))
        self.assertIn("in use", self.steady("retry", "order-2", status=2))
        self.steady("resolve", "order-3", "succeeded")
        self.assertEqual(self.listed("--outcome", "unknown"), ["slow"])
        gate.set()
        self.finish(running)

    def test_a_call_that_waits_its_turn_is_pending_and_not_failed(self):
        slow = self.server(Gate())
        running = self.start([{"id": name, "url": slow.url(), "body": ""} for name in "ab"], "--concurrency", 1)
        slow.await_requests(1)
        for _ in "running", "killed":
            self.assertEqual([json.loads(self.steady("show", name))["outcome"] for name in "ab"],
                             ["unknown", "pending"])
            self.assertEqual(self.listed("--outcome", "failed"), ["order-1", "order-2"])
            running.kill()
            running.wait()

    def test_bad_usage_names_its_cause_and_sends_nothing(self):
        for arguments, cause in (
                (["erase"], "no action"), (["show"], "usage"), (["show", "absent"], "no id"),
                (["list", "--outcome", "paid"], "--outcome"), (["prune", "--dead"], "no --dead"),
                (["prune", "--days", "-1"], "days"), (["retry"], "either"),
                (["retry", "order-1", "absent"], "no id"), (["retry", "order-1", "order-0"], "succeeded"),
                (["resolve", "order-3", "paid"], "succeeded or failed"),
                (["resolve", "order-0", "failed"], "only an unknown")):
            with self.subTest(arguments):
                self.assertIn(cause, self.steady(*arguments, status=2))
        self.assertEqual(len(self.shop.requests), 4)
