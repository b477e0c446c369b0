"""examples/orders.c under faults, and the examples for running a worker."""

import json
import re
import shlex
import subprocess
import sys
import unittest
from urllib.request import ProxyHandler, build_opener

from interop.interop import ENVIRONMENT, STEADY, Case, need_example, need_program
from support import SOURCE
from support.ledger import BAD_CARD, IGNORES_KEYS, Ledger, charged, json_reply, order_of
from support.postgres import Cluster
from support.server import Server, drop, reply


def setUpModule():
    global cluster
    cluster = unittest.enterModuleContext(Cluster())


class Orders(Case):
    def setUp(self):
        super().setUp()
        self.db = cluster.new_database()
        self.db.sql(re.search(r'"(CREATE TABLE orders.*?)"', (SOURCE / "doc/postgres.md").read_text(), re.DOTALL)[1])
        self.ledger = self.enterContext(Ledger(provider=IGNORES_KEYS))

    def orders(self, *words, **how):
        self.run_program(need_example("orders"), *words, env={"DATABASE_URL": self.db.url, "API_KEY": "sesame"}, **how)

    def place(self, scripts):
        self.ledger.faults_of = scripts.get
        for order in scripts:
            self.orders("place", order, 1999, BAD_CARD if "declined" in order else "tok_visa")

    def work(self):
        self.run_program(STEADY, "worker", "--drain", "--base-url", self.ledger.url(""), self.db.url)

    def webhook(self, order, kind="charge.succeeded"):
        self.orders("webhook", json.dumps({"type": kind, "charge": {"id": "ch_hook", "order": order}}))

    def sweep(self, *steps, **how):
        with Server(*steps) as provider:
            self.orders("sweep", provider.url(""), **how)
            return provider.requests

    def look_up(self, request):
        return json_reply(200, {"data": [{"id": "ch_found"}] * self.ledger.charges[order_of(request)]})

    def let_an_hour_pass(self):
        self.db.sql("UPDATE steady.finished SET updated_at = updated_at - interval '61 minutes'")

    def states(self):
        self.orders("collect")
        return dict(row.split("|") for row in self.db.sql("SELECT substr(id, 7), state FROM orders"))

    def test_every_order_ends_as_the_ledger_has_it(self):
        self.place({"order-plain": [], "order-declined": [], "order-busy": [reply(429)],
                    "order-hooked": [charged(drop)], "order-unhooked": [charged(reply(502))], "order-dropped": [drop]})
        self.work()
        states = {"plain": "paid", "declined": "unpaid", "busy": "paid",
                  "hooked": "pending", "unhooked": "pending", "dropped": "pending"}
        self.assertEqual(self.states(), states)

        for order in "order-hooked", "order-hooked", "order-plain", "order-of-another-shop":
            self.webhook(order)
        self.webhook("order-dropped", "charge.pending")
        self.assertEqual(self.sweep(self.look_up), [])
        self.assertEqual(self.states(), states := states | {"hooked": "paid"})

        self.let_an_hour_pass()
        self.assertEqual(self.sweep(drop, self.look_up)[-1].headers["Authorization"], "Bearer sesame")
        self.assertEqual(self.states(), states := states | {"unhooked": "paid", "dropped": "unpaid"})
        self.assertEqual(self.db.sql("SELECT receipt::json->>'id' FROM orders WHERE id ~ 'hooked' ORDER BY id"),
                         ["ch_hook", "ch_found"])
        self.work()
        self.assertEqual(self.ledger.charges, {f"order-{name}": 1 for name in states if states[name] == "paid"})

    def test_an_order_is_stored_with_its_charge_or_not_at_all(self):
        self.place({"order-7": []})
        self.orders("place", "order-7", 1999, "tok_visa")
        self.orders("place", "order-7", 2999, "tok_visa", status=1)
        self.orders("place", "order-8", "many", "tok_visa", status=1)
        self.orders("place", "order-" + "9" * 1024, 1999, "tok_visa", status=1)
        self.work()
        self.assertEqual((self.states(), self.ledger.charges), ({"7": "paid"}, {"order-7": 1}))

    def test_a_sweep_concludes_nothing_from_a_reply_that_is_no_list(self):
        self.place({"order-7": [charged(drop)]})
        self.work()
        self.let_an_hour_pass()
        for answer in (reply(404), reply(200, "<h1>Sign in</h1>"), reply(200), json_reply(200, {}),
                       json_reply(200, {"data": None}), json_reply(401, {"data": []})):
            self.sweep(answer, status=1)
        self.assertEqual(self.states(), {"7": "pending"})

    def test_news_of_a_charge_outranks_a_search_that_lags(self):
        self.place({"order-during": [charged(drop)], "order-after": [charged(drop)]})
        self.work()
        self.let_an_hour_pass()
        self.sweep(lambda _: self.webhook("order-during") or json_reply(200, {"data": []}))
        self.assertEqual(self.states(), {"during": "paid", "after": "unpaid"})
        self.webhook("order-after")
        self.assertEqual(self.states(), {"during": "paid", "after": "paid"})


class Running(Case):
    def test_the_alert_rules_fire_when_they_should(self):
        self.run_program(need_program("promtool"), "test", "rules", SOURCE / "tests/outbox/alerts_test.yml")

    def test_the_units_command_serves_the_metrics_that_the_rules_and_the_manual_name(self):
        ledger, db = self.enterContext(Ledger()), cluster.new_database()
        db.sql("""SELECT steady.submit('order-7', '{"url": "/charges", "json": {}}')""")
        (self.folder / "api-key").write_text("sesame\n")
        unit = (SOURCE / "examples/steady-worker.service").read_text().replace("\\\n", " ")
        command = re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1]
        for theirs, ours in [("/usr/bin/steady", STEADY), ("https://pay.example", ledger.url("")), ("%d", self.folder),
                             (":9464", ":0"), ("postgres://shop_worker@db.example/shop", db.url)]:
            self.assertIn(theirs, command)
            command = command.replace(theirs, str(ours))
        with subprocess.Popen(shlex.split(command), stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as worker:
            try:
                address = worker.stderr.readline().split()[-1]
                ledger.await_requests(1)
                with build_opener(ProxyHandler({})).open(f"http://{address}/metrics") as answer:
                    metrics = answer.read()
            finally:
                worker.terminate()
        self.assertEqual((worker.returncode, ledger.requests[0].headers["Authorization"]), (0, "Bearer sesame"))
        self.run_program(need_program("promtool"), "check", "metrics", stdin=metrics)

        def names(text):
            return set(re.findall(r"\bsteady_(?:queue_\w+|journal_up)", text))

        self.assertEqual(names((SOURCE / "doc/postgres.md").read_text()), names(metrics.decode()))
        self.assertLessEqual(names((SOURCE / "examples/worker-alerts.yml").read_text()), names(metrics.decode()))

    def test_the_demo_ends_with_a_clean_ledger(self):
        output = self.run_program(sys.executable, "-B", SOURCE / "tests/outbox/demo.py").decode()
        self.assertEqual((output.count("kill -9"), output.count("the database crashes")), (6, 2))
        self.assertRegex(output, r"\nhonours keys +285 +15 +0 +285 +285 +0\n")
        self.assertRegex(output, r"\nignores keys +\d+ +\d+ +[1-9]\d* +(\d+) +\1 +0\n")
