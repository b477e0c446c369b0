"""Payments against stripe-stateful-mock, judged by its own list of charges."""
import json
import os
import urllib.request
import uuid
from pathlib import Path

from interop import (Case, LossyLink, free_ports, listening, need, need_example, need_program,
                     start_server)

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libsteady"
MOCK = CACHE / "node_modules/stripe-stateful-mock"


def setUpModule():
    global port, base
    need(MOCK.exists(), "the npm package stripe-stateful-mock")
    [port] = free_ports(1)
    # The package's own command would listen on every interface.
    script = f"require(process.argv[1]).createExpressApp().listen({port}, '127.0.0.1')"
    start_server([need_program("node"), "-e", script, MOCK], listening(port))
    base = f"http://127.0.0.1:{port}"


class Shop(Case):
    def setUp(self):
        super().setUp()
        self.prefix = uuid.uuid4().hex

    def charges(self):
        """This test's charges, read without the code under test."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.addheaders = [("Authorization", "Bearer sk_test_1")]
        with opener.open(base + "/v1/charges") as reply:
            charges = json.load(reply)["data"]
        return [c for c in charges if c["metadata"]["order"].startswith(self.prefix)]

    def lossy(self, limit):
        self.link = self.enterContext(LossyLink(port, limit))
        return f"http://127.0.0.1:{self.link.port}"


class Batch(Shop):
    def pay(self, url, *arguments, **options):
        self.orders = [f"{self.prefix}-{n:02}" for n in range(50)]
        rows = [{"id": order, "url": "/v1/charges", "form": {
            "amount": 500, "currency": "usd", "source": "tok_visa", "metadata": {"order": order}}}
            for order in self.orders]
        # A connection for each attempt lets the link choose which replies to lose.
        return self.batch(rows, "--base-url", url, "--bearer", "sk_test_1", "--base-delay", "1ms",
                          "-H", "Connection: close", *arguments, **options)

    def assert_each_order_was_charged_once(self):
        self.assertEqual(sorted(c["metadata"]["order"] for c in self.charges()), self.orders)

    def test_fifty_orders_give_fifty_charges_though_replies_are_lost(self):
        url = self.lossy(lambda n: {0: 0, 5: 700}.get(n % 10) if n < 50 else None)
        rows = self.pay(url, "--profile", "stripe", "--max-attempts", 11)
        self.assertEqual(self.link.cuts, 10)
        self.assert_each_order_was_charged_once()
        self.assertEqual({json.loads(row["body"])["id"] for row in rows},
                         {charge["id"] for charge in self.charges()})

    def test_rows_left_unknown_are_settled_by_a_rerun_with_the_profile(self):
        url = self.lossy(lambda n: 0 if n < 5 else None)
        rows = self.pay(url, status=3)
        self.assertEqual(sum(row["outcome"] == "unknown" for row in rows), 5)
        self.pay(url, "--profile", "stripe")
        self.assert_each_order_was_charged_once()


class CheckoutExample(Shop):
    def checkout(self, url, card, *then, status=0):
        return self.run_program(need_example("checkout"), url, self.prefix, 1999, card, *then,
                                status=status, env={"STRIPE_KEY": "sk_test_1"}).decode()

    def test_a_charge_is_made_and_refunded(self):
        self.assertRegex(self.checkout(base, "tok_visa", "refund"),
                         r"charge succeeded: ch_\w+\nrefund succeeded: re_\w+\n")
        self.assertEqual([c["amount_refunded"] for c in self.charges()], [1999])

    def test_a_decline_gives_the_providers_reason(self):
        self.assertRegex(self.checkout(base, "tok_chargeDeclinedInsufficientFunds", status=1),
                         "charge declined: .*insufficient funds")

    def test_an_unknown_charge_is_settled_by_running_again(self):
        url = self.lossy(lambda _: 0)
        self.assertIn("pending", self.checkout(url, "tok_visa", status=3))
        self.link.limit = lambda _: None
        self.checkout(url, "tok_visa")
        self.assertEqual(len(self.charges()), 1)
