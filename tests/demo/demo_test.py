"""The demo's claims, read from its tables, and the payment server that they rest on."""

import json
import re
import subprocess
import unittest
import urllib.error
import urllib.request
from collections import namedtuple

from support import BUILD

ORDERS = 200
Row = namedtuple("Row", "paid charged_twice failed unknown misreported requests")


class Demo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        output = subprocess.check_output([BUILD / "tests/demo/demo"], text=True, timeout=120)
        print(output)
        cls.faults, cls.outage = (
            {title: Row(*map(int, figures.split()))
             for title, figures in re.findall(r"^  (\S.*?)((?: +\d+){6})$", table, re.MULTILINE)}
            for table in output.split("charged twice  failed")[1:3])

    def test_the_naive_loop_charges_some_orders_twice(self):
        self.assertGreater(self.faults["naive retry loop"].charged_twice, 0)

    def test_libsteady_pays_through_the_faults_and_never_twice(self):
        row = self.faults["libsteady"]
        self.assertEqual((row.charged_twice, row.misreported), (0, 0))
        self.assertGreater(row.requests, ORDERS)
        self.assertGreaterEqual(row.paid, ORDERS * 0.95)

    def test_where_keys_are_ignored_a_lost_reply_is_unknown_and_not_repeated(self):
        row = self.faults["libsteady, keys not honoured"]
        self.assertEqual((row.charged_twice, row.misreported), (0, 0))
        self.assertGreater(row.unknown, 0)

    def test_an_outage_gets_three_times_the_traffic_from_the_naive_loop(self):
        self.assertEqual(self.outage["naive retry loop"].requests, 3 * ORDERS)

    def test_an_outage_gets_no_more_than_the_budget_from_libsteady(self):
        row = self.outage["libsteady"]
        self.assertLessEqual(row.requests, 10 + ORDERS + ORDERS // 10)
        self.assertEqual((row.paid, row.failed + row.unknown), (0, ORDERS))


class Layers(unittest.TestCase):
    def test_five_layers_multiply_calls_unless_told_not_to(self):
        output = subprocess.check_output([BUILD / "tests/demo/layers"], text=True, timeout=120)
        _headings, *lines = output.splitlines()
        rows = [re.split(r"\s\s+", line) for line in lines]
        calls, at_bottom, left_ms = ({row[0]: int(row[i]) for row in rows} for i in (1, 2, 4))
        self.assertEqual((calls["naive"], at_bottom["naive"]), (1, 243))
        self.assertEqual((calls["one layer"], at_bottom["one layer"]), (1, 3))
        reserves = sum(10 * 1.1**layer for layer in range(5))
        self.assertLessEqual(at_bottom["budgets alone"], 1.1**5 * calls["budgets alone"] + reserves)
        self.assertGreater(at_bottom["budgets alone"], at_bottom["both"])
        self.assertLessEqual(at_bottom["both"], 1.1 * calls["both"] + 10)
        self.assertTrue(all(0 < ms < 20000 for ms in left_ms.values()), left_ms)


class PaymentServer(unittest.TestCase):
    def start(self, *flags):
        server = self.enterContext(subprocess.Popen(
            [BUILD / "tests/loopback/payment-server", *flags], stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        self.url = server.stdout.readline().strip()

    def charge(self, order, key):
        """The status, or None if no reply came."""
        request = urllib.request.Request(self.url, json.dumps({"order": order}).encode(),
                                         {"Idempotency-Key": key})
        try:
            with urllib.request.urlopen(request, timeout=30) as reply:
                return reply.status
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code
        except OSError:
            return None

    def ledger(self):
        with urllib.request.urlopen(self.url.replace("charges", "ledger"), timeout=30) as reply:
            return json.load(reply)

    def test_a_key_charges_once_and_only_its_own_order(self):
        self.start()
        statuses = [self.charge(order, key) for order, key in ["a1", "a1", "b1", "c2", "c3"]]
        self.assertEqual(statuses, [201, 201, 422, 201, 201])
        self.assertEqual(self.ledger(), {"requests": 5, "charges": {"a": 1, "c": 2}})

    def test_without_dedupe_a_key_charges_each_time(self):
        self.start("--no-dedupe")
        self.assertEqual([self.charge("a", "1"), self.charge("a", "1")], [201, 201])
        self.assertEqual(self.ledger()["charges"], {"a": 2})

    def test_an_order_meets_the_same_fault_whenever_it_comes(self):
        orders = [f"order-{number}" for number in range(40)]
        runs = []
        for sequence in orders, orders[::-1]:
            self.start("--faults", "60", "--seed", "7")
            runs.append(({order: self.charge(order, order) for order in sequence}, self.ledger()))
        self.assertEqual(runs[0], runs[1])
        statuses, ledger = runs[0]
        self.assertEqual({(status, order in ledger["charges"]) for order, status in statuses.items()},
                         {(201, True), (None, True), (None, False), (429, False), (503, False)})
