"""Fails each allocation of the command in turn, and judges by what the server recorded.

It takes a seeded sample of the allocations, unless EVERY_ALLOCATION is set.
"""
import itertools
import json
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import BUILD
from support.server import PATIENCE_S, Server, drop, refusing_url, reply

STEADY = BUILD / "tests/allocation/steady"
SAMPLE = 12
PLENTY = 10**9
RECEIPT = '{"receipt":"a-long-number-0123456789"}'
FLAGS = ["--base-delay", "0", "--throttle=false", "--bearer", "secret-of-the-shop"]

# What each row adds to its id and URL, the body that must arrive, and its usual outcome.
ORDERS = {
    "order-that-is-throttled": ({"form": {"a": {"b": 19.9}}}, b"a%5Bb%5D=19.9", "succeeded"),
    "order-whose-reply-is-lost": ({"body": "amount of 0123456789"}, b"amount of 0123456789", "unknown"),
    "order-with-its-own-key": (
        {"json": [19.9], "idempotency_key": "key-of-the-third-order"}, b"[19.9]", "succeeded"),
}


class Shop:
    """Answers by the order in the URL, and dedupes only the one with its own key."""

    def __init__(self):
        self.keys = {order: [] for order in ORDERS}
        self.confirmed = set()
        self.bad_requests = []

    def __call__(self, request):
        order = request.target[1:]
        key = request.headers["idempotency-key"]
        if (order not in ORDERS or request.body != ORDERS[order][1]
                or request.headers["authorization"] != "Bearer secret-of-the-shop"
                or key != ORDERS[order][0].get("idempotency_key", key)):
            self.bad_requests.append(request)
            return reply(400)
        self.keys[order].append(key)
        if len(self.keys[order]) == 1 or "lost" in order:
            return reply(429) if "throttled" in order else drop
        self.confirmed.add(order)
        return reply(201, RECEIPT)

    def charges(self, order):
        keys = self.keys[order]
        return len(set(keys) if "key" in order else keys[1:] if "throttled" in order else keys)


class Case(unittest.TestCase):
    def sweep(self, story, sample=SAMPLE):
        """The story takes a shortage, and returns how many allocations it came to."""
        count = story(str(PLENTY))
        self.assertGreater(count, 20)
        seeded = random.Random(os.environ.get("TEST_SEED", "1"))
        shortages = [f"{nth}{lasts}" for nth, lasts in itertools.product(range(1, count + 1), ("", "+"))]
        if "EVERY_ALLOCATION" not in os.environ:
            shortages = seeded.sample(shortages, sample)
        for shortage in shortages:
            with self.subTest(shortage):
                story(shortage)
        print(f"{self.id()}: {len(shortages)} shortages among {count} allocations")

    def steady(self, folder, shortage, *arguments):
        run = subprocess.run([STEADY, *arguments, *FLAGS], cwd=folder, capture_output=True, text=True,
                             env=os.environ | {"FAILING_ALLOCATION": shortage}, timeout=2 * PATIENCE_S)
        self.assertIn(run.returncode, range(4), run.stderr)
        self.assertNotRegex(run.stderr, "Sanitizer|runtime error|secret-of-the-shop")
        return run, int(re.search(r"allocations: (\d+)\n$", run.stderr)[1])

    def judge(self, shop, order, outcome):
        self.assertEqual(shop.bad_requests, [])
        self.assertLessEqual(shop.charges(order), 0 if outcome == "failed" else 1, order)
        self.assertTrue(outcome != "succeeded" or order in shop.confirmed, order)

    def batch(self, folder, shop, shortage):
        """Returns the outcomes that were printed, and the count of allocations."""
        before = {order: len(keys) for order, keys in shop.keys.items()}
        run, count = self.steady(folder, shortage, "batch", "rows.jsonl")
        rows = [json.loads(line) for line in run.stdout.splitlines()]
        outcomes = {row["id"]: row["outcome"] for row in rows}
        self.assertEqual(len(outcomes), len(rows))
        for row in rows:
            self.judge(shop, row["id"], row["outcome"])
            self.assertTrue(row["outcome"] != "succeeded" or row["body"] == RECEIPT, row)
        unreported = [order for order in ORDERS if order not in outcomes]
        if run.returncode == 2:
            self.assertEqual({order: len(keys) for order, keys in shop.keys.items()}, before)
            self.assertRegex(run.stderr, "(?i)memory")
        elif "unknown" in outcomes.values() or any(map(shop.charges, unreported)):
            self.assertEqual(run.returncode, 3, run.stderr)
        elif unreported or "failed" in outcomes.values():
            self.assertNotEqual(run.returncode, 0)
        return outcomes, count

    def batches(self, *shortages):
        """Runs one batch with each shortage, and then with none."""
        shop = Shop()
        with Server(shop) as server, tempfile.TemporaryDirectory() as folder:
            Path(folder, "rows.jsonl").write_text("".join(
                json.dumps({"id": order, "url": server.url(f"/{order}"), **fields}) + "\n"
                for order, (fields, _, _) in ORDERS.items()))
            counts = [self.batch(folder, shop, shortage)[1] for shortage in shortages]
            outcomes, _ = self.batch(folder, shop, "0")
        for order, (fields, _, usual) in ORDERS.items():
            is_certain = "idempotency_key" in fields or shortages[-1] == str(PLENTY)
            self.assertIn(outcomes.get(order), [usual] if is_certain else [usual, "unknown"])
        return counts[-1]

    def call(self, shortage):
        shop = Shop()
        order = "order-with-its-own-key"
        with Server(shop) as server, tempfile.TemporaryDirectory() as folder:
            run, count = self.steady(folder, shortage, "--json", "[19.9]", "--report", "report.json",
                                     "-H", "Idempotency-Key: key-of-the-third-order",
                                     server.url(f"/{order}"))
        self.judge(shop, order, ["succeeded", "failed", "failed", "unknown"][run.returncode])
        self.assertTrue(run.returncode != 0 or run.stdout == RECEIPT, run.stdout)
        self.assertTrue(run.returncode == 0 or shortage != str(PLENTY), run.stderr)
        return count

    def curls_flags(self, shortage):
        """The output is exact, or the status says that it is not."""
        with Server(reply(200, "fine", {"A": "b"})) as server, tempfile.TemporaryDirectory() as folder:
            Path(folder, "flags").write_text('include\n-w " %{http_code} %{url_effective} %{header_json}"')
            run, count = self.steady(folder, shortage, "-K", "flags", server.url())
        whole = (f'HTTP/1.1 200 Status\nContent-Length: 4\nA: b\n\nfine 200 {server.url()} '
                 '{"content-length":["4"],"a":["b"]}')
        self.assertTrue(run.returncode != 0 or run.stdout == whole, run.stdout)
        self.assertTrue(run.returncode == 0 or shortage != str(PLENTY), run.stderr)
        return count

    def plan(self, shortage):
        row = {"url": refusing_url() + "a-path-that-outgrows-the-buffer-of-the-parser", "id": "a"}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "rows.jsonl").write_text(json.dumps(row))
            run, count = self.steady(folder, shortage, "batch", "--dry-run", "--no-journal", "rows.jsonl")
        if run.returncode == 0:
            self.assertLessEqual(row.items(), json.loads(run.stdout).items())
        else:
            self.assertRegex(run.stderr, "(?i)memory")
        return count

    def test_a_row_is_read_exactly_or_the_lack_of_memory_is_named(self):
        self.sweep(self.plan, sample=200)

    def test_a_batch_pays_once_and_tells_the_truth(self):
        self.sweep(self.batches)

    def test_a_batch_that_is_run_again_pays_nothing_twice(self):
        self.sweep(lambda shortage: self.batches("0", shortage))

    def test_the_exit_status_of_a_single_call_is_true(self):
        self.sweep(self.call)

    def test_headers_and_variables_are_printed_whole_or_the_call_fails(self):
        self.sweep(self.curls_flags)
