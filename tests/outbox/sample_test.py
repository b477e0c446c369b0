"""A journal of schema version 1, as pg_dump wrote it, must stay usable.

Run as a program, this prints a sample of the present schema. A released sample is never made anew.
"""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

from interop.interop import STEADY, Case, need_example
from support.ledger import IGNORES_KEYS, Ledger, charged
from support.postgres import Cluster
from support.server import drop, hang, reply

SAMPLE = Path(__file__).with_name("version-1.sql.gz")
SERVICE = ["--base-url", "http://pay.example", "--unix-socket", "socket"]
BATCH = [{"id": "order-batch", "url": "/charges", "json": {"order": "order-batch"}}]
FINISHED = {"order-paid": [], "order-pruned": [], "order-binary": [charged(reply(200, b"\xff\0"))],
            "order-declined": [reply(402, "no")], "order-lost": [charged(drop)], "order-resolved": [charged(drop)]}


def submit(order, amount="19.90", run_at="now()"):
    return f"""SELECT steady.submit('{order}', '{{"url": "/charges", "json": {{"order": "{order}", "amount": {amount}}}}}',
                                    {run_at});"""


class Version1(Case):
    def setUp(self):
        super().setUp()
        self.db = self.enterContext(Cluster()).new_database(with_schema=False)
        self.db.sql("CREATE TABLE orders (id text PRIMARY KEY, cents bigint)")
        self.ledger = self.enterContext(Ledger(provider=IGNORES_KEYS, path=self.folder / "socket"))

    def submit_in_c(self):
        self.run_program(need_example("orders"), "place", "order-c", 1999, "tok_visa", env={"DATABASE_URL": self.db.url})

    def make_sample(self):
        self.run_program(STEADY, "journal", "init", self.db.url)
        self.ledger.faults_of = (FINISHED | {"order-batch": [], "order-claimed": [charged(hang)]}).get
        self.db.sql("".join(map(submit, FINISHED)))
        self.run_program(STEADY, "worker", "--drain", *SERVICE, self.db.url)
        self.db.sql("SELECT steady.acknowledge('order-pruned'); SELECT steady.prune('0 s');"
                    "SELECT steady.resolve('order-resolved', 'succeeded', 'webhook', 'receipt');")
        self.batch(BATCH, "--journal", self.db.url, *SERVICE)
        requests = len(self.ledger.requests)
        self.db.sql(submit("order-claimed"))
        with subprocess.Popen([STEADY, "worker", "--lease", "1s", *SERVICE, self.db.url], cwd=self.folder) as worker:
            self.ledger.await_requests(requests + 1)
            worker.kill()
        self.db.sql(submit("order-due") + submit("order-later", run_at="'2999-01-01'"))
        self.submit_in_c()
        dump = self.run_program(self.db.cluster.programs / "pg_dump", "--no-owner", "--schema=steady", self.db.url)
        return re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)  # which an older psql does not know

    def test_its_calls_are_known_and_only_the_unsent_are_sent(self):
        self.db.sql(gzip.decompress(SAMPLE.read_bytes()).decode())
        self.run_program(STEADY, "journal", "init", self.db.url)
        keys = self.db.sql("SELECT idempotency_key FROM steady.calls WHERE id IN ('order-due', 'order-c')")

        self.assertEqual(self.db.sql("".join(map(submit, [*FINISHED, "order-due"]))), ["f"] * 7)
        self.assertIn("another request", self.db.error(submit("order-pruned", amount="20")))
        self.submit_in_c()
        self.assertEqual(self.batch(BATCH, "--journal", self.db.url, *SERVICE)[0]["outcome"], "succeeded")
        self.assertEqual(self.db.sql("SELECT steady.cancel('order-later')"), ["t"])
        self.run_program(STEADY, "worker", "--drain", *SERVICE, self.db.url)

        self.assertEqual(self.ledger.charges, {"order-due": 1, "order-c": 1})
        self.assertCountEqual([sent.headers["Idempotency-Key"] for sent in self.ledger.requests], keys)
        self.assertIn(b'{"order":"order-due","amount":19.90}', [sent.body for sent in self.ledger.requests])
        listed = self.run_program(STEADY, "journal", "list", "--json", self.db.url).splitlines()
        self.assertEqual({row["id"][len("order-"):]: row["outcome"] for row in map(json.loads, listed)},
                         dict.fromkeys(["paid", "pruned", "binary", "resolved", "batch", "due", "c"], "succeeded") |
                         {"declined": "failed", "later": "failed", "lost": "unknown", "claimed": "unknown"})
        self.assertEqual(self.db.sql("SELECT status, raw_body FROM steady.calls WHERE id ~ 'binary|declined' ORDER BY id"),
                         [r"200|\xff00", r"402|\x6e6f"])


if __name__ == "__main__":
    case = Version1()
    try:
        case.setUp()
        sys.stdout.buffer.write(gzip.compress(case.make_sample(), mtime=0))
    finally:
        case.doCleanups()
