"""Kills payment runs at random points, and lets the server's ledger judge what they reported.

CRASH_KILLS=1000 asks for that many kills in all, and TEST_SEED=n for other points.
"""

import json
import os
import random
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from support import BUILD
from support.server import PATIENCE_S, Server, drop, reply

KILLS = int(os.environ.get("CRASH_KILLS", 20))
SEED = os.environ.get("TEST_SEED", "1")
ORDERS = [f"order-{number}" for number in range(40)]
KILLS_PER_ROUND = 4
CONCURRENCY = 4
DISK_FAULTS = ("full", "sync error")


class Shop:
    """A server's step that keeps a ledger, sometimes goes wrong, and can kill its client."""

    def __init__(self, dedupes, seed):
        self.dedupes, self.seed = dedupes, seed
        self.charges, self.asked, self.keys = Counter(), Counter(), defaultdict(set)
        self.lock = threading.Lock()
        self.countdown, self.reached = 0, threading.Event()

    def __call__(self, request):
        order, key = request.body.decode(), request.headers["Idempotency-Key"]
        with self.lock:
            self.countdown -= 1
            if self.countdown == 0:
                self.reached.set()
            self.asked[order] += 1
            fate = random.Random(f"{self.seed} {order} {self.asked[order]}").random()
            if order.endswith("13"):
                return reply(402)
            if fate < 0.03:
                return drop if fate < 0.015 else reply(429)
            self.charges[order] += not (self.dedupes and key in self.keys[order])
            self.keys[order].add(key)
            return drop if fate < 0.05 else reply(201)


class Payer:
    """A program on the library, whose disk can fail and lose what was not synced."""

    final_failures = True

    def __init__(self, folder, url, dedupes, chance):
        self.journal, self.url, self.dedupes, self.chance = folder / "journal", url, dedupes, chance
        self.unaccepted = ORDERS

    def command(self, trouble):
        faults = [self.chance.randint(1, limit) if trouble == kind else 0
                  for kind, limit in (("disk kill", 200), ("full", 150), ("sync error", 20))]
        return [BUILD / "tests/journal/payer", self.journal, self.url, str(self.dedupes).lower(),
                *map(str, faults), *self.unaccepted]

    def troubles(self):
        return ["kill", "kill", "disk kill", "disk kill", "full", "sync error"]

    def reports(self, lines):
        if "accepted" in lines:
            self.unaccepted = []
        return [line.split() for line in lines if line != "accepted"]

    def cut_power(self):
        for suffix in "", "-wal", "-shm", "-journal":
            path, synced = Path(f"{self.journal}{suffix}"), Path(f"{self.journal}{suffix}.synced")
            if path.exists():
                path.write_bytes(synced.read_bytes() if synced.exists() else b"")

    def forget_deleted(self):
        for synced in self.journal.parent.glob("*.synced"):
            if not synced.with_suffix("").exists():
                synced.unlink()


class Batch:
    """The command, which is given every order each time, and sends failed ones again."""

    final_failures = False

    def __init__(self, folder, url, dedupes, _chance):
        self.rows, self.dedupes = folder / "rows", dedupes
        self.rows.write_text("".join(
            json.dumps({"id": order, "url": url, "body": order}) + "\n" for order in ORDERS))

    def command(self, _trouble):
        return [BUILD / "src/steady", "batch", "-s", "--concurrency", str(CONCURRENCY),
                "--base-delay", "1ms", "--no-throttle", *["--server-dedupes"] * self.dedupes, self.rows]

    def troubles(self):
        return ["kill"]

    def reports(self, lines):
        return [(row["id"], row["outcome"]) for row in map(json.loads, lines)]


class Crashes(unittest.TestCase):
    def run_once(self, client, shop, trouble, chance):
        """Returns the exit status, and what was reported."""
        with shop.lock:
            shop.countdown = chance.randint(1, 16) if trouble == "kill" else 0
            shop.reached.clear()
        with subprocess.Popen(client.command(trouble), stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as process:
            if trouble == "kill":
                pause_s = chance.choice((0, chance.uniform(0, 0.002)))
                while process.poll() is None and not shop.reached.wait(0.002):
                    pass
                time.sleep(pause_s)
                process.kill()
            output, errors = process.communicate(timeout=PATIENCE_S)
        if process.returncode != -signal.SIGKILL:
            self.assertRegex(errors, r"\A(cannot (write|read) the journal .*\n)?\Z"
                             if trouble in DISK_FAULTS else r"\A\Z")
        return process.returncode, client.reports(output.split("\n")[:-1])

    def play_round(self, kind, dedupes, seed, kills_left, tally):
        chance, shop, reports, recorded = random.Random(seed), Shop(dedupes, seed), [], set()
        with tempfile.TemporaryDirectory() as folder, Server(shop) as server:
            client = kind(Path(folder), server.url(), dedupes, chance)
            for _ in range(min(KILLS_PER_ROUND, kills_left)):
                trouble = chance.choice(client.troubles())
                status, reported = self.run_once(client, shop, trouble, chance)
                reports += reported
                if trouble not in DISK_FAULTS:
                    recorded |= {order for order, outcome in reported if outcome == "succeeded"}
                tally["kills"] += status == -signal.SIGKILL
                tally["disk faults"] += status == 1 and trouble in DISK_FAULTS
                if kind is Payer:
                    client.forget_deleted()
                    if status == -signal.SIGKILL and chance.random() < 0.5:
                        client.cut_power()
                        tally["power cuts"] += 1
            _, last = self.run_once(client, shop, None, chance)
        self.judge(shop, reports, last, client.final_failures, tally)
        self.assertEqual([order for order, outcome in dict(reports + last).items()
                          if order in recorded and outcome != "succeeded"], [], "forgotten")

    def judge(self, shop, earlier, last, final_failures, tally):
        self.assertEqual([order for order in ORDERS if shop.charges[order] > 1], [], "charged twice")
        self.assertEqual([order for order in ORDERS if len(shop.keys[order]) > 1], [], "a new key")
        outcomes = dict(earlier + last)
        self.assertEqual([order for order in ORDERS if order not in outcomes], [], "missing")
        for order, outcome in earlier + last:
            if outcome == "succeeded":
                self.assertEqual(shop.charges[order], 1, f"{order} succeeded, but was not charged")
        for order, outcome in (earlier if final_failures else []) + last:
            if outcome == "failed":
                self.assertEqual(shop.charges[order], 0, f"{order} failed, but was charged")
        tally.update(outcomes.values(), orders=len(ORDERS))

    def crash(self, kind, dedupes):
        tally, wanted = Counter(), KILLS // 4
        while tally["kills"] < wanted:
            seed = f"{SEED} {kind.__name__} {dedupes} {tally['orders'] // len(ORDERS)}"
            try:
                self.play_round(kind, dedupes, seed, wanted - tally["kills"], tally)
            except AssertionError as failure:
                raise AssertionError(f"in the round with seed {seed!r}") from failure
        print(kind.__name__, "dedupes" if dedupes else "ignores keys", dict(tally))
        self.assertGreater(tally["succeeded"], tally["orders"] * (0.8 if dedupes else 0.25))

    def test_a_program_at_a_server_that_dedupes(self):
        self.crash(Payer, True)

    def test_a_program_at_a_server_that_ignores_keys(self):
        self.crash(Payer, False)

    def test_a_batch_at_a_server_that_dedupes(self):
        self.crash(Batch, True)

    def test_a_batch_at_a_server_that_ignores_keys(self):
        self.crash(Batch, False)
