"""Payments through real nginx and HAProxy under default settings, judged by the ledger behind."""
import gzip
import json
import os
import random
import time
from dataclasses import replace

import gateways
from interop import Case
from support.ledger import (ADYEN, BAD_CARD, HONOURS_KEYS, IGNORES_KEYS, PAYPAL, SQUARE, STRIPE,
                            Ledger, charged, json_reply)
from support.server import drop, hang, raw, reply, reset

SUCCEEDED, FAILED, UNKNOWN = 0, 1, 3
BRISK = "--base-delay", "1ms"  # the one default that is changed throughout
PROVIDERS = STRIPE, ADYEN, PAYPAL, SQUARE
CUT_SHORT = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{")
TOLL = json_reply(402, {"message": "The gateway's plan has run out"})


class Payments:
    """What must hold behind any gateway."""

    def start(self, provider, *faults, setup=""):
        self.ledger = self.enterContext(Ledger(*faults, provider=provider))
        self.gateway = self.Gateway(self.ledger, setup)

    def route(self):
        """A provider is called by its own name, which is all that the client knows of it."""
        provider = self.ledger.provider
        if provider.host != HONOURS_KEYS.host:
            return ["--unix-socket", self.gateway.socket], f"http://{provider.host}{provider.path}"
        return [], self.gateway.url + provider.path

    def pay(self, *arguments, ends, charges, card="tok_visa"):
        flags, url = self.route()
        body = json.dumps({"order": "order-7", "source": card})
        self.steady(*BRISK, *flags, "--json", body, *arguments, url, status=ends)
        self.ledger.await_requests(charges)
        self.assertEqual(self.ledger.charges.total(), charges)

    def pay_batch(self, orders, *arguments, status):
        flags, url = self.route()
        rows = [{"id": order, "url": url, "json": {"order": order}} for order in orders]
        return self.batch(rows, *BRISK, *flags, *arguments, status=status)

    def test_a_plain_post_is_not_repeated_whatever_the_gateway_makes_of_the_failure(self):
        for setup, fault, status in [("", drop, 502),
                                     ("", reset, 502),
                                     ("", reply(408), 408),
                                     (self.Gateway.IMPATIENT, hang, 504),
                                     (self.Gateway.ERROR_PAGE, drop, 503),
                                     (self.Gateway.ERROR_PAGE, reply(500), 503),
                                     (self.Gateway.REDIRECT, drop, 302)]:
            with self.subTest(setup=setup, status=status):
                self.start(IGNORES_KEYS, *[charged(fault)] * 3, setup=setup)
                self.pay(ends=UNKNOWN, charges=1)
                self.assertEqual((self.report["status"], self.report["attempts"]), (status, 1))

    def test_a_reply_lost_on_a_reused_connection_is_unknown_in_either_http(self):
        """HAProxy then sends no error page. It hangs up, or says that it refused the stream."""
        self.start(IGNORES_KEYS)
        self.ledger.faults_of = lambda order: [charged(drop)] if order.endswith("lost") else []
        for version in "1.1", "2":
            rows = [{"url": self.gateway.tls_url, "json": [f"order-{version[0]}{fate}"]}
                    for fate in ("paid", "lost")]
            rows = self.batch(rows, "--no-journal", "--concurrency", 1, f"--http{version}",
                              "--cacert", gateways.certificate(), status=UNKNOWN)
            self.assertEqual([row["outcome"] for row in rows], ["succeeded", "unknown"])
        self.assertEqual(list(self.ledger.charges.values()), [1] * 4)

    def test_no_flag_for_retrying_repeats_a_plain_post(self):
        self.start(IGNORES_KEYS, charged(drop), setup=self.Gateway.ERROR_PAGE)
        self.pay("--retry", 3, "--retry-all-errors", "-L", ends=UNKNOWN, charges=1)

    def test_a_receipt_that_is_cut_short_is_no_reason_to_pay_again(self):
        self.start(IGNORES_KEYS, charged(CUT_SHORT))
        self.pay(ends=UNKNOWN, charges=1)

    def test_a_refusal_that_the_gateway_passes_on_is_retried(self):
        self.start(IGNORES_KEYS, reply(429), setup=self.Gateway.ERROR_PAGE)
        self.pay(ends=SUCCEEDED, charges=1)

    def test_a_key_turns_an_error_page_into_a_success(self):
        self.start(HONOURS_KEYS, charged(drop), charged(reply(408)), setup=self.Gateway.ERROR_PAGE)
        self.pay("--idempotency-key", "order-7", ends=SUCCEEDED, charges=1)

    def test_the_callers_key_reaches_each_provider_where_it_looks(self):
        for provider in PROVIDERS:
            for key in ("--idempotency-key", "order-7"), ("-H", "Idempotency-Key: order-7"):
                with self.subTest(provider.host, given_by=key[0]):
                    self.start(provider, charged(drop))
                    self.pay(*key, ends=SUCCEEDED, charges=1)
                    self.pay(*key, ends=SUCCEEDED, charges=1)

    def test_the_gateways_own_retry_may_find_the_key_in_use(self):
        for provider in STRIPE, ADYEN, PAYPAL:
            with self.subTest(provider.host):
                self.start(provider, charged(drop, busy_for=1), setup=self.Gateway.RETRIES)
                self.pay(ends=SUCCEEDED, charges=1)
                self.assertEqual((self.report["attempts"], len(self.ledger.requests)), (2, 3))

    def test_the_gateways_own_retry_may_be_refused(self):
        self.start(STRIPE, charged(drop), reply(429), setup=self.Gateway.RETRIES)
        self.pay(ends=SUCCEEDED, charges=1)

    def test_a_key_that_stays_in_use_is_unknown(self):
        for provider in STRIPE, ADYEN, PAYPAL:
            with self.subTest(provider.host):
                self.start(provider, charged(drop, busy_for=99), setup=self.Gateway.RETRIES)
                self.pay(ends=UNKNOWN, charges=1)

    def test_a_key_in_use_is_not_stored_as_failed(self):
        self.start(STRIPE, charged(drop, busy_for=1), setup=self.Gateway.RETRIES)
        [row] = self.pay_batch(["order-7"], "--max-attempts", 1, status=UNKNOWN)
        self.assertNotIn("new id", row["message"])
        self.pay_batch(["order-7"], status=SUCCEEDED)
        self.assertEqual(self.ledger.charges, {"order-7": 1})

    def test_a_4xx_of_another_hop_says_nothing_of_a_lost_reply(self):
        self.start(STRIPE)
        for order, refusal in enumerate([TOLL, *map(reply, (400, 401, 403, 404, 413))], 1):
            with self.subTest(order):
                self.ledger.forget_keys()
                self.ledger.fail(charged(drop), refusal)
                self.pay(ends=UNKNOWN, charges=order)

    def test_the_providers_own_decline_settles_a_lost_reply(self):
        for provider in PROVIDERS:
            with self.subTest(provider.host):
                self.start(provider, charged(drop), setup=self.Gateway.ERROR_PAGE)
                self.pay(card=BAD_CARD, ends=FAILED, charges=0)
                self.assertEqual(self.report["attempts"], 2)

    def start_with_mixed_faults(self, provider, setup):
        """A third of the orders meet faults, on connections that the others have used."""
        faults = [drop, reply(429), reply(503), charged(drop), charged(reset), charged(CUT_SHORT),
                  charged(reply(408)), charged(reply(500)), charged(drop, busy_for=1)]
        seeded = random.Random(os.environ.get("TEST_SEED", "1"))
        plans = {f"order-{n}": [] for n in range(3 * len(faults))}
        for order, fault in zip(seeded.sample(sorted(plans), len(faults)), faults):
            plans[order] = [fault]
        self.start(provider, setup=setup)
        self.ledger.faults_of = plans.get
        return list(plans)

    def test_a_batch_without_keys_tells_the_truth_and_a_rerun_pays_nothing_twice(self):
        orders = self.start_with_mixed_faults(IGNORES_KEYS, self.Gateway.ERROR_PAGE)
        for _run in range(2):
            for row in self.pay_batch(orders, status=UNKNOWN):
                allowed = {"succeeded": [1], "failed": [0], "unknown": [0, 1]}[row["outcome"]]
                self.assertIn(self.ledger.charges[row["id"]], allowed, row)
        self.assertEqual(len(self.ledger.charges), len(orders) - 2)  # those lost before the charge

    def test_a_batch_with_keys_pays_every_order_once(self):
        setup = f"{self.Gateway.ERROR_PAGE}\n{self.Gateway.RETRIES}"
        orders = self.start_with_mixed_faults(STRIPE, setup)
        self.pay_batch(orders, status=SUCCEEDED)
        self.assertEqual(self.ledger.charges, dict.fromkeys(orders, 1))


class Nginx(Payments, Case):
    """Also what depends on the provider alone, for which one gateway will do."""

    Gateway = gateways.Nginx

    def test_a_decline_is_seen_wherever_the_body_goes(self):
        self.start(ADYEN)
        for way in ("-o", "receipt"), ("-N",), ("-i",):
            with self.subTest(way[0]):
                self.pay(*way, card=BAD_CARD, ends=FAILED, charges=0)

    def test_an_endpoint_that_the_provider_does_not_dedupe_is_not_repeated_under_any_key(self):
        payouts = replace(PAYPAL, path="/v1/payments/payouts", key_of=lambda _: None)
        self.start(payouts, charged(drop))
        self.pay("--idempotency-key", "order-7", ends=UNKNOWN, charges=1)

    def test_a_provider_that_only_the_host_header_names_is_not_paid_twice(self):
        self.start(replace(PAYPAL, host=HONOURS_KEYS.host), charged(drop))
        self.pay("-H", f"Host: {PAYPAL.host}", "--idempotency-key", "order-7",
                 ends=SUCCEEDED, charges=1)

    def test_a_key_that_paid_for_another_body_is_not_failed(self):
        for provider in STRIPE, SQUARE, HONOURS_KEYS:
            with self.subTest(provider.host):
                self.start(provider, charged(drop), *[reply(502)] * 2)
                self.pay("--idempotency-key", "order-7", ends=UNKNOWN, charges=1)
                self.pay("--idempotency-key", "order-7", "--first-sent", int(time.time()) - 1,
                         card="tok_other", ends=UNKNOWN, charges=1)

    def test_a_reply_whose_body_would_have_said_in_flight_is_no_proof_without_it(self):
        packed = gzip.compress(b'{"details": [{"issue": "ORDER_COMPLETION_IN_PROGRESS"}]}')
        for name, unreadable in [
                ("cut", raw(b'HTTP/1.1 422 Status\r\nContent-Length: 100\r\n\r\n{"details"')),
                ("packed", reply(422, packed, {"Content-Encoding": "gzip"}))]:
            with self.subTest(name):
                self.start(PAYPAL, charged(drop), *[unreadable] * 9, setup=self.Gateway.RETRIES)
                self.pay("-H", "Accept-Encoding: gzip", ends=UNKNOWN, charges=1)

    def test_a_redirect_to_an_endpoint_that_does_not_dedupe_ends_the_keys_protection(self):
        self.start(replace(PAYPAL, key_of=lambda _: None),
                   reply(307, headers={"Location": "/v1/payments/payouts"}), charged(drop))
        self.pay("-L", ends=UNKNOWN, charges=1)

    def test_a_rerun_that_forgets_what_the_first_run_was_told_pays_nothing_twice(self):
        paypal = replace(PAYPAL, host=HONOURS_KEYS.host)
        for number, (provider, told, fields) in enumerate([
                (paypal, ("--profile", "paypal"), {"idempotency_key": "k"}),
                (paypal, ("-H", f"Host: {PAYPAL.host}"), {"idempotency_key": "k"}),
                (IGNORES_KEYS, ("--no-idempotent",), {"method": "PUT"})]):
            with self.subTest(told):
                self.start(provider, charged(reply(500)))
                rows = [{"id": "order-7", "url": self.route()[1], "json": {}, **fields}]
                journal = "--journal", f"{number}.journal"
                self.batch(rows, *journal, *told, "--max-attempts", 1, status=UNKNOWN)
                self.batch(rows, *journal, status=UNKNOWN)
                self.assertEqual(self.ledger.charges.total(), 1)

    def test_a_write_whose_key_header_is_left_out_is_not_repeated(self):
        for provider, header in (STRIPE, "Idempotency-Key:"), (PAYPAL, "PayPal-Request-Id:"):
            with self.subTest(provider.host):
                self.start(provider, charged(drop))
                self.pay("-H", header, ends=UNKNOWN, charges=1)

    def test_rules_cover_for_error_pages_that_forge_a_4xx(self):
        for setup, status in (self.Gateway.MISSING_PAGE, 404), (self.Gateway.STATIC_PAGE, 405):
            with self.subTest(status):
                self.start(IGNORES_KEYS, charged(drop), setup=setup)
                self.pay("--rules", "404 unknown; 405 unknown", ends=UNKNOWN, charges=1)
                self.assertEqual(self.report["status"], status)


class HAProxy(Payments, Case):
    Gateway = gateways.HAProxy

    def test_a_refused_stream_is_no_proof_even_on_a_new_connection(self):
        self.start(IGNORES_KEYS, reply(), charged(drop), setup="http-reuse always")
        for status in SUCCEEDED, UNKNOWN:
            self.steady("--cacert", gateways.certificate(), "--json", "{}", self.gateway.tls_url,
                        status=status)
        self.assertEqual((self.report["status"], self.ledger.charges.total()), (None, 1))
