"""Three workers pay a queue of orders, while workers are killed and the database crashes."""

import contextlib
import signal
import sys
import time
import unittest
from collections import Counter

from shop import SCRIPTS, Provider, Shop
from support.ledger import HONOURS_KEYS, IGNORES_KEYS
from support.postgres import Cluster
from workers import Worker

ORDERS = 300
PATIENCE_S = 120
PROVIDERS = {"honours keys": (HONOURS_KEYS, ["--server-dedupes"]), "ignores keys": (IGNORES_KEYS, [])}


def wait_until(condition, workers):
    limit_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > limit_s:
            sys.exit(f"The workers have stalled:\n{workers[0].output()}")
        for worker in workers:
            worker.supervise()
        time.sleep(0.02)


def pay(cluster, name):
    """Returns a row of the table, and the promises that were broken."""
    kind, flags = PROVIDERS[name]
    with contextlib.ExitStack() as stack:
        database, provider = cluster.new_database(), stack.enter_context(Provider(kind, SCRIPTS[:4], seed=1))
        shop = Shop(database, [provider])
        shop.place_orders(ORDERS)
        shop.session.close()
        print(f"\n{ORDERS} orders are committed, each with its call. The provider {name}.")
        flags = ["--base-url", provider.url(""), "--rules", "402 declined", *flags]
        workers = [stack.enter_context(Worker(database.url, flags)) for _ in range(3)]
        for step, victim in enumerate([0, 1, None, 2], 1):
            wait_until(lambda: len(provider.requests) >= step * ORDERS // 6, workers)
            print(f"  after {len(provider.requests):3} requests: ", end="")
            if victim is None:
                print("the database crashes, and recovers")
                cluster.crash()
                cluster.start()
            else:
                print(f"kill -9 of worker {victim + 1}, and another starts")
                workers[victim].kill()
        stack.callback(shop.session.close)
        wait_until(lambda: not shop.states()["pending"], workers)
        shop.collect()
        states = shop.states()
        shop.sweep(0)
        charged = Counter(shop.charges().values())
        return ([name, states["succeeded"], states["failed"], states["unknown"], shop.states()["succeeded"],
                 charged[1], charged.total() - charged[1]], shop.audit())


def main():
    print("Starting a private PostgreSQL. One card in 20 is declined, and the provider drops some replies.")
    with Cluster() as cluster:
        rows, audits = zip(*(pay(cluster, name) for name in PROVIDERS))
    print(f"\n{'':14}{'What the workers reported':>30}{'After a sweep':>16}{'The ledger: charged':>22}")
    for row in ["The provider", "succeeded", "failed", "unknown", "succeeded", "once", "twice"], *rows:
        print("{:14}{:>12}{:>9}{:>9}{:>16}{:>14}{:>8}".format(*row))
    if any(audits):
        sys.exit(f"\nBroken promises: {audits}")
    print("\nBy the ledger, no order was charged twice, misreported or lost.\n"
          "The sweep looked each unknown call up at the provider: see doc/postgres.md.")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except (unittest.SkipTest, KeyboardInterrupt) as reason:
        sys.exit(str(reason) or "Interrupted.")
