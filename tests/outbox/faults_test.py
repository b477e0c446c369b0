"""Four workers go through random faults while orders keep coming. The provider's ledger is the judge.

OUTBOX_FAULTS is the number of faults in each scenario, and TEST_SEED chooses them and their order.
OUTBOX_POOLER=1 puts every scenario behind PgBouncer, and POSTGRES_BIN picks another PostgreSQL.
"""

import contextlib
import itertools
import os
import random
import sys
import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from shop import NEVER_ANSWERED, SCRIPTS, Away, Provider, Shop
from support import ledger
from support.postgres import Cluster
from workers import LEASE_S, Worker

FAULTS = int(os.environ.get("OUTBOX_FAULTS", 16))
SEED = os.environ.get("TEST_SEED", "1")
WORKERS = 4
PATIENCE_S = 120
DECK = (["kill"] * 3 + ["cut"] * 2 + ["lose_the_answer_to_a_claim", "lose_the_answer_to_a_result"] * 2 +
        ["commit_late"] * 2 + ["freeze", "freeze_in_a_claim", "stall_a_claim", "partition", "crash"])
# Every pause is short, so that calls come to an end within the test.
HASTE = ["--base-delay", "20ms", "--retry-for", "2s"]


@dataclass(frozen=True)
class Scenario:
    name: str
    provider: ledger.Provider
    flags: tuple = ()
    endpoints: int = 1
    is_pooled: bool = False


SCENARIOS = [
    Scenario("the server dedupes", ledger.HONOURS_KEYS, ("--server-dedupes",), is_pooled=True),
    Scenario("the server ignores keys", ledger.IGNORES_KEYS),
    Scenario("two endpoints dedupe, each by itself", ledger.HONOURS_KEYS,
             ("--server-dedupes", "--balance", "least-busy"), endpoints=2),
]


class Storm(contextlib.ExitStack):
    def __init__(self, scenario):
        super().__init__()
        self.scenario, self.struck = scenario, []
        self.crashing, self.is_over = threading.Lock(), threading.Event()

    def set_up(self):
        # A crash forgets every recent commit that did not ask to be synced.
        self.cluster = self.enter_context(Cluster("synchronous_commit=off", "wal_writer_delay=10s"))
        is_pooled = self.scenario.is_pooled or os.environ.get("OUTBOX_POOLER")
        url = (self.cluster.behind_pgbouncer() if is_pooled else self.cluster).url
        providers = [self.enter_context(Provider(self.scenario.provider, [*SCRIPTS, NEVER_ANSWERED], SEED))
                     for _ in range(self.scenario.endpoints)]
        self.shop = Shop(self.cluster, providers)
        self.callback(self.shop.session.close)
        where = ["--endpoints" if providers[1:] else "--base-url", ",".join(each.url("") for each in providers)]
        self.workers = [self.enter_context(Worker(url, [*where, *HASTE, *self.scenario.flags]))
                        for _ in range(WORKERS)]
        for provider in providers:
            provider.intercept = lambda *call: next(filter(None, (w.intercept(*call) for w in self.workers)), None)

    def may_yet_arrive(self, order):
        return any(worker.may_yet_send(order) for worker in self.workers)

    def crash(self):
        with self.crashing:
            self.cluster.crash()
            self.cluster.start()
        return True

    def torment(self, worker, faults, dice):
        """A fault that finds nothing to strike is tried again, so that each one counts."""
        for fault in faults:
            strike, limit_s = getattr(self if fault == "crash" else worker, fault), time.monotonic() + PATIENCE_S
            while not self.is_over.wait(dice.uniform(0.1, 0.5)) and not strike():
                assert time.monotonic() < limit_s, f"a worker has stopped working: {worker.output()[-2000:]}"
            self.struck.append(fault)

    def trade(self, new_orders):
        """One turn of the application. True if no call is pending."""
        time.sleep(0.05)
        for worker in self.workers:
            if not worker.lock.locked():
                worker.supervise()
        with contextlib.suppress(Away):
            self.shop.place_orders(new_orders)
            self.shop.collect()
            self.shop.hear_webhooks()
            self.shop.cancel_some()
            self.shop.sweep(LEASE_S / 2, self.may_yet_arrive)
            self.shop.expire_keys(LEASE_S, self.may_yet_arrive)
            return not new_orders and not self.shop.states()["pending"]
        return False

    def run(self):
        self.set_up()
        dice = random.Random(f"{SEED} {self.scenario.name}")
        decks = itertools.chain.from_iterable(dice.sample(DECK, len(DECK)) for _ in itertools.count())
        faults = list(itertools.islice(decks, FAULTS))
        pool = self.enter_context(ThreadPoolExecutor(WORKERS))
        self.callback(self.is_over.set)
        torments = [pool.submit(self.torment, worker, faults[n::WORKERS], random.Random(dice.random()))
                    for n, worker in enumerate(self.workers)]
        while not all(each.done() for each in torments):
            self.trade(4)
        for each in torments:
            each.result()
        limit_s = time.monotonic() + PATIENCE_S
        while not self.trade(0) and time.monotonic() < limit_s:
            pass
        for worker in self.workers:
            worker.process.terminate()
        for worker in self.workers:
            worker.process.wait(PATIENCE_S)
            assert "Sanitizer" not in worker.output(), worker.output()[-4000:]
        return self.shop.audit()


def weather(scenario):
    with Storm(scenario) as storm:
        broken = storm.run()
        told = storm.shop.session.transact("SELECT state, stop, count(*) FROM told GROUP BY 1, 2 ORDER BY 1, 2")
        print(f"\n{scenario.name}: {len(storm.shop.placed)} orders, "
              f"{' + '.join(str(each.charges.total()) for each in storm.shop.providers)} charges\n"
              f"  faults: {dict(Counter(storm.struck))}\n  results: {', '.join(map(' '.join, told))}", file=sys.stderr)
        for promise, orders in broken.items():
            print(f"  broke: {promise}: {len(orders)} orders, such as {orders[0]}", file=sys.stderr)
        return broken, storm.shop.states()


class Faults(unittest.TestCase):
    def test_no_order_is_charged_twice_misreported_or_lost(self):
        with ThreadPoolExecutor(len(SCENARIOS)) as pool:  # they mostly wait
            runs = [pool.submit(weather, scenario) for scenario in SCENARIOS]
        for scenario, run in zip(SCENARIOS, runs):
            with self.subTest(scenario.name, seed=SEED):
                broken, states = run.result()
                self.assertEqual(broken, {})
                self.assertGreater(states["succeeded"], 0)
