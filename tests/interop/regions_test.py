"""The command against two regions that keep their own keys, judged by their ledgers."""
import contextlib
import json
import socketserver
import subprocess

from interop import ENVIRONMENT, STEADY, Case, serve_in_thread
from support.ledger import Ledger, charged
from support.server import drop, hang, reply

FAILED, BAD_USAGE, UNKNOWN = 1, 2, 3
ORDERS = [f"order-{i}" for i in range(4)]
ROWS = [{"id": order, "url": "/charges", "json": [order]} for order in ORDERS]
ONCE_EACH = dict.fromkeys(ORDERS, 1)
KEYED = ("--server-dedupes", "--base-delay", "1ms")


class NotTls(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        with contextlib.suppress(ConnectionError):
            self.request.recv(65536)


class Regions(Case):
    def setUp(self):
        super().setUp()
        self.eu, self.us = self.enterContext(Ledger()), self.enterContext(Ledger())
        self.eu_first = ("--endpoints", f"{self.eu.url('/v1')},{self.us.url('/v1')}")
        self.us_first = ("--endpoints", f"{self.us.url('/v1')},{self.eu.url('/v1')}")

    def assert_charges(self, eu, us):
        self.assertEqual((self.eu.charges, self.us.charges), (eu, us))

    def test_refused_rows_move_and_take_the_credential_along(self):
        self.eu.fail(*[reply(429)] * 9)
        self.batch(ROWS, *self.eu_first, "--bearer", "hush")
        self.assert_charges({}, ONCE_EACH)
        self.assertEqual({each.headers["Authorization"] for each in self.us.requests},
                         {"Bearer hush"})

    def test_a_rerun_settles_each_row_in_the_region_that_has_its_key(self):
        self.eu.fail(charged(drop))
        self.batch(ROWS[:2], *self.eu_first, *KEYED, "--max-attempts", 1, status=UNKNOWN)
        self.batch(ROWS, *self.us_first, *KEYED)
        self.assert_charges(dict.fromkeys(ORDERS[:2], 1), dict.fromkeys(ORDERS[2:], 1))

    def test_a_row_in_doubt_is_refused_once_its_region_is_off_the_list(self):
        self.eu.fail(charged(drop))
        self.batch(ROWS[:1], *self.eu_first, *KEYED, "--max-attempts", 1, status=UNKNOWN)
        for flags in [("--base-url", self.us.url("/v1")),
                      ("--endpoints", f"{self.us.url('/v1')},{self.us.url('/v2')}")]:
            self.batch(ROWS[:1], *flags, *KEYED, status=BAD_USAGE)
        self.assert_charges({"order-0": 1}, {})

    def test_a_row_that_was_wrongly_resolved_as_failed_goes_back_to_its_region(self):
        self.eu.fail(charged(drop))
        self.batch(ROWS[:1], *self.eu_first, "--journal", "j", status=UNKNOWN)
        self.run_program(STEADY, "journal", "resolve", "j", "order-0", "failed")
        self.batch(ROWS[:1], *self.us_first, "--journal", "j")
        self.assert_charges({"order-0": 1}, {})

    def test_a_batch_that_is_killed_after_moving_goes_on_where_it_moved_to(self):
        self.eu.fail(reply(429))
        self.us.fail(charged(hang))
        (self.folder / "rows.jsonl").write_text(json.dumps(ROWS[0]) + "\n")
        with subprocess.Popen([STEADY, "batch", *self.eu_first, *KEYED, "rows.jsonl"],
                              cwd=self.folder, env=ENVIRONMENT) as batch:
            self.us.await_requests(1)
            batch.kill()
        self.batch(ROWS[:1], *self.eu_first, *KEYED)
        self.assert_charges({}, {"order-0": 1})

    def test_a_dry_run_shows_the_first_endpoint_and_sends_nothing(self):
        rows = self.batch(ROWS, *self.eu_first, "--dry-run")
        self.assertEqual({row["url"] for row in rows}, {self.eu.url("/v1/charges")})
        self.assertEqual(self.eu.requests + self.us.requests, [])

    def test_the_message_for_a_write_in_doubt_names_its_region(self):
        self.eu.fail(reply(429))
        self.us.fail(*[charged(drop)] * 2)
        self.steady(*self.eu_first, *KEYED, "--json", '"order-0"', "/charges", status=UNKNOWN)
        self.assertIn(f"Only {self.us.url('')} knows its key", self.report["message"])

    def test_each_span_names_the_region_of_its_attempt(self):
        self.eu.fail(reply(429))
        self.steady(*self.eu_first, "--spans", "spans", "--json", '"order-0"', "/charges")
        spans = json.loads((self.folder / "spans").read_text())["resourceSpans"][0]["scopeSpans"][0]
        urls = [each["value"]["stringValue"] for span in spans["spans"]
                for each in span["attributes"] if each["key"] == "url.full"]
        self.assertEqual(urls, [each.url("/v1/charges") for each in (self.us, self.eu, self.us)])

    def test_an_endpoint_whose_tls_is_broken_is_left_for_the_next(self):
        broken = self.enterContext(socketserver.TCPServer(("127.0.0.1", 0), NotTls))
        serve_in_thread(broken)
        self.addCleanup(broken.shutdown)
        url = f"https://127.0.0.1:{broken.server_address[1]}"
        self.steady("--endpoints", f"{url},{self.us.url('')}", "--json", '"order-0"', "/charges")
        self.assertEqual([each["sent"] for each in self.report["history"]], [False, True])
        self.steady("--endpoints", f"{url}/a,{url}/b", "/charges", status=FAILED)
        self.assertEqual((self.report["stop"], self.report["attempts"]), ("permanent", 2))

    def test_a_netrc_must_give_every_endpoint_the_login(self):
        flags = ("--netrc-file", "netrc", "--endpoints",
                 f"{self.eu.url('')}, {self.us.url('').replace('127.0.0.1', 'localhost')}", "/")
        entry = "machine {} login me password hush\n"
        (self.folder / "netrc").write_text(entry.format("127.0.0.1"))
        self.run_program(STEADY, *flags, status=BAD_USAGE)
        (self.folder / "netrc").write_text(entry.format("127.0.0.1") + entry.format("localhost"))
        self.eu.fail(reply(429))
        self.steady(*flags)
        self.assertEqual([each.headers["Authorization"] for each in self.us.requests],
                         ["Basic bWU6aHVzaA=="])
