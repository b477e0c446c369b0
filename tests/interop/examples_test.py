"""The examples against servers that go wrong. Python's own HMAC checks the signatures."""
import base64
import hmac

from interop import Case, need_example
from support.ledger import BAD_CARD, IGNORES_KEYS, STRIPE, Ledger, charged
from support.server import Server, drop, reply

BUSY = reply(429, headers={"Retry-After": "0.02"})
ERROR_PAGE = reply(503, "<h1>Back soon</h1>", {"Retry-After": "0"})


class Examples(Case):
    def assert_loop_retries(self, name):
        """The first two requests are turned away, so the client's timers must work too."""
        example = need_example(name)
        with Server(BUSY, BUSY, reply()) as server:
            output = self.run_program(example, server.url("/a"), server.url("/b"))
        self.assertEqual([line.split()[0] for line in output.splitlines()], [b"200"] * 2)
        self.assertEqual(len(server.requests), 4)
        self.assertIn(b"URL", self.run_program(example, "nonsense", status=1))
        self.assertEqual(self.run_program(example), b"")

    def test_a_poll_loop_drives_retries(self):
        self.assert_loop_retries("poll")

    def test_a_libuv_loop_drives_retries(self):
        self.assert_loop_retries("libuv")

    def test_each_attempt_is_signed_afresh(self):
        with Server(BUSY, reply()) as server:
            self.run_program(need_example("hmac"), server.url("/pay?a=1"), '{"amount":5}',
                             env={"SIGNING_KEY": "sesame"})
        for request in server.requests:
            headers = request.headers
            text = f"{headers['X-Timestamp']}\nPOST\n/pay?a=1\n{headers['Idempotency-Key']}\n"
            self.assertEqual(base64.b64decode(headers["X-Signature"]),
                             hmac.digest(b"sesame", text.encode() + request.body, "sha256"))
        self.assertEqual(len({request.headers["X-Timestamp"] for request in server.requests}), 2)

    def test_a_signed_payment_that_may_have_been_made_is_not_repeated_or_called_failed(self):
        with Ledger(charged(ERROR_PAGE), provider=IGNORES_KEYS) as ledger:
            self.run_program(need_example("hmac"), ledger.url(), "{}", status=3,
                             env={"SIGNING_KEY": "sesame"})
        self.assertEqual(ledger.charges.total(), 1)

    def test_the_sample_client_has_a_status_for_each_outcome(self):
        ledger = self.enterContext(Ledger(charged(drop)))
        pay = need_example("client"), "POST", ledger.url()
        self.assertIn(b'"ch_', self.run_program(*pay, '["order-1"]', "server-dedupes=true"))
        self.run_program(*pay, '["order-2"]', status=3)
        self.run_program(*pay, '["order-3"]', "deadline=soon", status=2)
        ledger.fail(reply(400))
        self.run_program(*pay, '["order-4"]', status=1)
        self.assertEqual(ledger.charges, {"order-1": 1, "order-2": 1})


class Checkout(Case):
    def setUp(self):
        super().setUp()
        self.ledger = self.enterContext(Ledger(provider=STRIPE))

    def checkout(self, *then, card="tok_visa", status=0):
        return self.run_program(need_example("checkout"), self.ledger.url(""), "order-7", 1999,
                                card, *then, status=status, env={"STRIPE_KEY": "sk_1"}).decode()

    def test_a_charged_order_stays_pending_through_reruns_that_are_turned_away(self):
        self.ledger.fail(charged(drop), reply(401))
        self.assertRegex(self.checkout(status=3), "^charge pending")
        for refusal in reply(401), reply(402), reply(429, headers={"Retry-After": "600"}):
            self.ledger.fail(refusal)
            self.assertRegex(self.checkout(status=3), "^charge pending")
        self.assertEqual(self.checkout(card="tok_another", status=2), "")
        self.ledger.fail()
        self.assertRegex(self.checkout(), "^charge succeeded")
        self.assertEqual(self.ledger.charges, {"order-7": 1})

    def test_a_paid_order_is_not_paid_again_once_its_key_is_forgotten(self):
        receipt = self.checkout()
        self.ledger.forget_keys()
        self.assertEqual(self.checkout(), receipt)
        self.assertEqual(self.ledger.charges, {"order-7": 1})

    def test_a_decline_whose_reply_was_lost_is_a_decline(self):
        self.ledger.fail(charged(drop))
        self.assertRegex(self.checkout(card=BAD_CARD, status=1), "^charge declined")

    def test_a_pending_refund_is_settled_by_a_rerun(self):
        self.checkout()
        self.ledger.fail(charged(ERROR_PAGE), reply(401))
        self.assertIn("refund pending", self.checkout("refund", status=3))
        self.assertIn("refund succeeded", self.checkout("refund"))
        self.assertEqual((self.ledger.charges.total(), self.ledger.refunds.total()), (1, 1))
