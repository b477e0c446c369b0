"""Workers in front of two regions that keep their own keys, judged by their ledgers."""
import json
import subprocess

from interop import ENVIRONMENT, STEADY, Case
from support.ledger import Ledger, charged
from support.postgres import Cluster
from support.server import hang, reply


class Workers(Case):
    def submit(self, order):
        row = json.dumps({"url": "/charges", "json": [order]})
        self.db.sql(f"SELECT steady.submit('{order}', '{row}')")

    def worker(self, *regions):
        return [STEADY, "worker", "--drain", "--server-dedupes", "--bearer", "hush", "--endpoints",
                ",".join(region.url("/v1") for region in regions), self.db.url]

    def test_a_call_moves_until_it_is_in_doubt_and_then_stays_whoever_takes_it_over(self):
        self.db = self.enterContext(Cluster())
        eu, us = self.enterContext(Ledger(reply(429))), self.enterContext(Ledger(charged(hang)))
        self.submit("order-doubtful")
        with subprocess.Popen(self.worker(eu, us), env=ENVIRONMENT) as killed:
            us.await_requests(1)
            killed.kill()
        eu.fail()
        self.db.sql("UPDATE steady.pending SET due_at = now()")  # its lease has lapsed
        self.submit("order-new")
        self.run_program(*self.worker(eu, us))
        self.assertEqual(self.db.sql("SELECT state FROM steady.calls"), ["succeeded"] * 2)
        self.assertEqual((eu.charges, us.charges), ({"order-new": 1}, {"order-doubtful": 1}))
        self.assertEqual([each.headers["Authorization"] for each in us.requests], ["Bearer hush"] * 2)
