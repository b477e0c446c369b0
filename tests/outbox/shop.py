"""An application that takes orders in PostgreSQL, its payment provider, and the audit of both."""

import contextlib
import json
import random
import subprocess
import time
from collections import Counter, defaultdict

from support.ledger import BAD_CARD, Ledger, charged
from support.server import delay, drop, reply, reset

ERROR_PAGE = reply(502, "<h1>Bad gateway</h1>")
# What an order's requests meet, with a weight.
SCRIPTS = [
    ((), 80),
    ((charged(drop),), 4),
    ((charged(reset, busy_for=1),), 2),
    ((charged(ERROR_PAGE),), 2),
    ((drop,), 3),
    ((reply(503),), 3),
    ((reply(408),), 1),
    ((charged(drop), reply(401)), 2),
]
NEVER_ANSWERED = ((charged(drop), *[ERROR_PAGE] * 99), 3)


class Provider(Ledger):
    """Slow enough that every worker has calls in flight."""

    def __init__(self, provider, scripts, seed):
        super().__init__(provider=provider)
        self.faults_of = lambda order: random.Random(f"{seed} {order}").choices(*zip(*scripts))[0]
        self.intercept = lambda _request, _knows_key: None

    def record(self, request):
        answer = super().record(request)
        return (self.intercept(request, lambda: request.headers["Idempotency-Key"] in self._keys) or
                delay(0.02 + len(self.requests) % 7 * 0.02, answer))

    def forget_keys_of(self, orders):
        with self._books:
            self._keys = {key: known for key, known in self._keys.items()
                          if json.loads(known.body)["order"] not in orders}


class Away(Exception):
    """The database is down, and the last transaction may or may not have committed."""


class Session:
    """One connection, which is opened again after a crash."""

    def __init__(self, database):
        self.database, self.psql = database, None

    def transact(self, text):
        self.psql = self.psql or subprocess.Popen(self.database.psql(), text=True, stdin=subprocess.PIPE,
                                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with contextlib.suppress(BrokenPipeError):
            self.psql.stdin.write(f"BEGIN; SET LOCAL synchronous_commit = on; {text}; COMMIT;\n\\echo end\n")
            self.psql.stdin.flush()
        rows = []
        for line in self.psql.stdout:
            if line == "end\n":
                return rows
            rows.append(line.rstrip("\n").split("|"))
        complaint = self.close()
        assert "ERROR:" not in complaint, complaint
        raise Away

    def close(self):
        psql, self.psql = self.psql, None
        return psql.communicate()[1] if psql else ""


class Shop:
    """Every result that it collects is kept in the table `told`, since it might have acted on it."""

    def __init__(self, database, providers):
        self.session, self.providers = Session(database), providers
        self.numbered, self.placed, self.announced = 0, set(), set()
        self.paid_s = {}
        self.session.transact("CREATE TABLE orders (id text PRIMARY KEY);"
                              "CREATE TABLE told (turn serial, id text, state text, stop text)")

    def charges(self):
        return sum((Counter(dict(provider.charges)) for provider in self.providers), Counter())

    def was_charged(self, order):
        return any(provider.charges[order] for provider in self.providers)

    def place_orders(self, count):
        numbers = range(self.numbered, self.numbered + count)
        self.numbered += count
        cards = {f"order-{n:07}": BAD_CARD if n % 20 == 19 else "tok_visa" for n in numbers}
        self.session.transact(";".join(
            f"""INSERT INTO orders VALUES ('{order}'); SELECT steady.submit('{order}',
                '{{"url": "/charges", "json": {{"order": "{order}", "card": "{card}"}}}}')"""
            for order, card in cards.items()))
        self.placed |= cards.keys()

    def collect(self):
        results = self.session.transact("INSERT INTO told (id, state, stop) SELECT id, state, report->>'stop' "
                                        "FROM steady.collect(at_most => 100000) RETURNING id, state")
        self.paid_s |= {order: time.monotonic() for order, state in results if state == "succeeded"}

    def expire_keys(self, age_s, may_yet_arrive):
        """Keys do not last for ever, so a request that comes long after its order was paid charges again."""
        old = {order for order, paid_s in self.paid_s.items()
               if paid_s < time.monotonic() - age_s and not may_yet_arrive(order)}
        for provider in self.providers:
            provider.forget_keys_of(old)
        for order in old:
            del self.paid_s[order]

    def cancel_some(self):
        """A third of the customers leave if their payment has not gone through at once."""
        self.session.transact("""SELECT steady.cancel(id) FROM steady.calls WHERE NOT final AND state = 'pending'
                                 AND number % 3 = 0 AND created_at < now() - interval '300 ms'""")

    def hear_webhooks(self):
        """For a tenth of the charges, often while the call is still in flight."""
        recent = (f"order-{n:07}" for n in range(max(self.numbered - 200, 0), self.numbered) if n % 10 == 1)
        for order in filter(self.was_charged, set(recent) - self.announced):
            self.session.transact(f"SELECT steady.resolve('{order}', 'succeeded', 'webhook')")
            self.announced.add(order)

    def sweep(self, age_s, may_yet_arrive=lambda order: False):
        """Looks unknown calls up at the provider. A late result may have come in the meantime."""
        for order, finished_at in self.session.transact(
                f"""SELECT id, finished_at FROM steady.calls
                    WHERE NOT final AND state = 'unknown' AND finished_at <= now() - interval '{age_s} s'"""):
            if may_yet_arrive(order):
                continue
            outcome = "succeeded" if self.was_charged(order) else "failed"
            self.session.transact(f"""DO $$ BEGIN
                IF steady.acknowledge('{order}', 'unknown') THEN
                    PERFORM steady.resolve(id, '{outcome}', 'looked up') FROM steady.calls
                    WHERE id = '{order}' AND finished_at = '{finished_at}';
                END IF; END $$""")

    def states(self):
        return Counter({state: int(count) for state, count in
                        self.session.transact("SELECT state, count(*) FROM steady.calls GROUP BY 1")})

    def audit(self):
        """The promises that were broken, each with its orders. Nothing may be pending by now."""
        self.collect()
        charges, broken, told = self.charges(), defaultdict(list), defaultdict(list)
        for order, state in self.session.transact("SELECT id, state FROM told ORDER BY turn"):
            told[order].append(state)
        states = dict(self.session.transact("SELECT id, state FROM orders LEFT JOIN steady.calls USING (id)"))
        for order in sorted(self.placed | states.keys() | charges.keys()):
            history = told[order]
            for promise, is_broken in {
                "charged twice": charges[order] > 1,
                "succeeded without a charge": "succeeded" in history and not charges[order],
                "failed with a charge": "failed" in history and charges[order],
                "no longer succeeded": "succeeded" in history and history[-1] != "succeeded",
                "lost": history[-1:] != [states.get(order)],
            }.items():
                if is_broken:
                    broken[promise].append(order)
        return dict(broken)
