"""A payment server that treats keys as a provider documents, and counts what it has charged.

    with Ledger(charged(drop), reply(429), provider=STRIPE) as ledger:
        ... pay "order-7" ...
        assert ledger.charges == {"order-7": 1}

Each order's nth request meets the nth fault, and later ones meet none. A plain step strikes before
the charge, and `charged` after it. A request names its order anywhere, as "order-" and a word.
"""

from __future__ import annotations

import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.server import Request, Server, Step, reply

BAD_CARD = "tok_declined"


def json_reply(status: int, value: object, headers: Mapping[str, str] | None = None) -> Step:
    return reply(status, json.dumps(value), {"Content-Type": "application/json", **(headers or {})})


@dataclass(frozen=True)
class Provider:
    """Where it takes payments, where it looks for a key, and how it says no."""

    host: str = "pay.example"
    path: str = "/charges"
    key_of: Callable[[Request], str | None] = lambda request: request.headers["Idempotency-Key"]
    in_flight: Step = json_reply(409, {"title": "A request is outstanding for this key"})
    other_body: Step = json_reply(422, {"title": "This key is already used"})
    declined: Step = json_reply(402, {"title": "The card was declined"})


HONOURS_KEYS = Provider()
IGNORES_KEYS = Provider(key_of=lambda _: None)
STRIPE = Provider(
    "api.stripe.com", "/v1/charges",
    in_flight=json_reply(409, {"error": {"type": "invalid_request_error",
                                         "code": "idempotency_key_in_use"}}),
    other_body=json_reply(400, {"error": {"type": "idempotency_error"}}),
    declined=json_reply(402, {"error": {"type": "card_error", "code": "card_declined"}}))
ADYEN = Provider(
    "checkout-test.adyen.com", "/v71/payments",
    in_flight=json_reply(422, {"status": 422, "errorCode": "704", "errorType": "validation"}),
    declined=json_reply(200, {"resultCode": "Refused"}))
PAYPAL = Provider(
    "api-m.paypal.com", "/v2/checkout/orders/5O190127TN364715T/capture",
    key_of=lambda request: request.headers["PayPal-Request-Id"],
    in_flight=json_reply(422, {"details": [{"issue": "ORDER_COMPLETION_IN_PROGRESS"}]}),
    declined=json_reply(422, {"details": [{"issue": "INSTRUMENT_DECLINED"}]}))
SQUARE = Provider(
    "connect.squareup.com", "/v2/payments",
    key_of=lambda request: json.loads(request.body).get("idempotency_key"),
    other_body=json_reply(400, {"errors": [{"category": "INVALID_REQUEST_ERROR",
                                            "code": "IDEMPOTENCY_KEY_REUSED"}]}),
    declined=json_reply(402, {"errors": [{"category": "PAYMENT_METHOD_ERROR",
                                          "code": "GENERIC_DECLINE"}]}))


@dataclass(frozen=True)
class charged:
    """Handles the payment, and then does this in place of its reply. The next `busy_for` requests
    under that key are told that it is still in flight."""

    then: Step
    busy_for: int = 0


Fault = Step | charged


@dataclass
class _Key:
    body: bytes
    answer: Step
    busy_for: int


def order_of(request: Request) -> str:
    text = f"{request.body.decode('latin-1')} {request.target} {request.headers}"
    return found[0] if (found := re.search(r"order-\w+", text)) else "order"


class Ledger(Server):
    def __init__(self, *faults: Fault, provider: Provider = HONOURS_KEYS,
                 path: Path | None = None) -> None:
        self.provider = provider
        self.charges: Counter[str] = Counter()
        self.refunds: Counter[str] = Counter()
        self.faults_of: Callable[[str], Sequence[Fault]] = lambda _order: faults
        self._asked: Counter[str] = Counter()
        self._keys: dict[str, _Key] = {}
        self._books = threading.Lock()
        super().__init__(path=path)

    def fail(self, *faults: Fault) -> None:
        """Starts every order on a new list of faults."""
        with self._books:
            self.faults_of = lambda _order: faults
            self._asked.clear()

    def forget_keys(self) -> None:
        with self._books:
            self._keys.clear()

    def record(self, request: Request) -> Step:
        """The books are written before anyone who awaits the request hears of it."""
        with self._books:
            step = self._meet_fault(request)
            super().record(request)
            return step

    def _meet_fault(self, request: Request) -> Step:
        order = order_of(request)
        faults = self.faults_of(order)[self._asked[order]:]
        self._asked[order] += 1
        if not faults:
            return self._pay(request, 0)
        if isinstance(faults[0], charged):
            self._pay(request, faults[0].busy_for)
            return faults[0].then
        return faults[0]

    def _pay(self, request: Request, busy_for: int) -> Step:
        key = self.provider.key_of(request)
        if known := self._keys.get(key or ""):
            if known.body != request.body:
                return self.provider.other_body
            known.busy_for -= 1
            return self.provider.in_flight if known.busy_for >= 0 else known.answer
        answer = self.provider.declined
        if BAD_CARD.encode() not in request.body:
            is_refund = request.target.endswith("/refunds")
            (self.refunds if is_refund else self.charges)[order_of(request)] += 1
            answer = json_reply(200, {"id": f"{'re' if is_refund else 'ch'}_{len(self.requests)}"})
        if key:
            self._keys[key] = _Key(request.body, answer, busy_for)
        return answer
