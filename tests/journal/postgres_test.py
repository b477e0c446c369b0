"""The journal in PostgreSQL: its SQL, its workers, and the tests that every store must pass."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from batch.case import ENVIRONMENT, STEADY, Gate
from outbox.link import Link
from support import BUILD, SOURCE
from support.postgres import Cluster, Database
from support.server import PATIENCE_S, Server, drop, reply

ROW = {"url": "/pay", "json": {"amount": 5}}


def setUpModule():
    global cluster
    cluster = unittest.enterModuleContext(Cluster())


def literal(value):
    return "'" + (value if isinstance(value, str) else json.dumps(value)).replace("'", "''") + "'"


def submit(name, row=ROW, more=""):
    return f"SELECT steady.submit({literal(name)}, {literal(row)}{more});"


def wait_for(condition):
    limit = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.01)


class Case(unittest.TestCase):
    def setUp(self):
        self.db = cluster
        self.db.sql("DELETE FROM steady.requests; DELETE FROM steady.pending; DELETE FROM steady.finished;"
                    "DELETE FROM steady.results; DELETE FROM steady.queues")

    def server(self, *steps):
        return self.enterContext(Server(*steps))

    def steady(self, *arguments, status=0, **options):
        done = subprocess.run([STEADY, *map(str, arguments)], text=True, capture_output=True,
                              env=ENVIRONMENT, timeout=PATIENCE_S, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status == 2 else done.stdout

    def drain(self, server, *flags):
        self.steady("worker", "--drain", "--base-url", server.url(""), *flags, self.db.url)

    def worker(self, server, *flags, url=None):
        process = self.enterContext(subprocess.Popen(
            [STEADY, "worker", "--base-url", server.url(""), *map(str, flags), url or self.db.url],
            env=ENVIRONMENT, stderr=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        return process

    def calls(self, columns="state", where="true"):
        return self.db.sql(f"SELECT {columns} FROM steady.calls WHERE {where} ORDER BY number")

    def session(self, text):
        """Runs SQL in a transaction that stays open until the function that it gives is called."""
        psql = self.enterContext(subprocess.Popen(self.db.psql(), stdin=subprocess.PIPE,
                                                  stdout=subprocess.PIPE, text=True))
        print(f"BEGIN; {text}; SELECT 'ready';", file=psql.stdin, flush=True)
        while psql.stdout.readline() not in ("ready\n", ""):
            pass
        return lambda ending: psql.communicate(ending)


class EveryStore(Case):
    def test_the_journals_own_tests_pass(self):
        for suite in "restart", "review", "secrets", "submit", "threads", "worker":
            with self.subTest(suite):
                done = subprocess.run(
                    [BUILD / "tests/journal/suite"], capture_output=True, text=True,
                    env=os.environ | {"TEST_POSTGRES": self.db.url, "CK_RUN_SUITE": f"{suite}_test.c",
                                      "CK_TIMEOUT_MULTIPLIER": "4"})
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertRegex(done.stdout, "Checks: [1-9]")


class Schema(Case):
    def test_init_can_run_twice_at_once_and_the_printed_sql_again(self):
        db = cluster.new_database(with_schema=False)
        self.assertIn("steady journal init", self.steady("journal", "list", db.url, status=2))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: self.steady("journal", "init", db.url), range(3)))
        db.sql(submit("a") + self.steady("journal", "schema"))
        self.assertEqual(db.sql("SELECT id FROM steady.calls"), ["a"])

        db.sql("CREATE OR REPLACE FUNCTION steady.version() RETURNS integer LANGUAGE sql AS 'SELECT 2'")
        for command in ("journal", "init"), ("journal", "list"), ("worker",):
            self.assertIn("version 2, which is newer", self.steady(*command, db.url, status=2))
        self.assertIn("version 2, which is newer", db.error(self.steady("journal", "schema")))

    def test_an_owner_a_submitter_and_a_worker_need_only_their_grants(self):
        db, server = cluster.new_database(with_schema=False), self.server(reply(201))
        db.sql("CREATE ROLE keeper LOGIN; CREATE ROLE shop LOGIN; CREATE ROLE sender LOGIN;"
               f"GRANT CREATE ON DATABASE {db.name} TO keeper")
        keeper, shop, self.db = map(db.as_role, ("keeper", "shop", "sender"))
        self.steady("journal", "init", keeper.url)
        self.assertIn("permission denied", self.steady("worker", self.db.url, status=2))
        keeper.sql("SELECT steady.grant_submitter('shop'), steady.grant_worker('sender')")
        shop.sql(submit("a"))
        self.drain(server)
        self.assertEqual(shop.sql("SELECT state FROM steady.collect() UNION ALL SELECT state FROM steady.calls"),
                         ["succeeded"] * 2)
        self.steady("journal", "prune", "--days", 0, self.db.url)
        for text in "DELETE FROM steady.requests", "SELECT steady.put('{}', 1, 1)", "SELECT steady.prune()":
            self.assertIn("permission denied", shop.error(text))

    def test_a_bad_url_is_named_without_its_password(self):
        place = f"127.0.0.1:{cluster.port}"
        for url, cause in ((f"postgres://nobody:s3cret@{place}/postgres", '"nobody" does not exist'),
                           (f"postgresql://postgres@{place}/absent?password=s3cret", '"absent" does not exist'),
                           (f"postgres://postgres:a@s3cret@{place}/postgres", "percent-encoded"),
                           (f"postgres://postgres:s3cret/a@{place}/postgres", "percent-encoded"),
                           (f"postgres://postgres:s3cret%zz@{place}/postgres", "percent-encoded")):
            for command in ("worker",), ("journal", "init"):
                errors = self.steady(*command, url, status=2)
                self.assertIn(cause, errors)
                self.assertNotIn("s3cret", errors)

    def test_what_only_resembles_a_url_is_neither_printed_nor_made_a_file(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        for location in ("postgresql+psycopg://me:hush@127.0.0.1/shop", "host=127.0.0.1 password=hush",
                         "jdbc:postgresql://127.0.0.1/shop?password=hush", "dbname=hush"):
            complaint = self.steady("journal", "init", location, status=2, cwd=folder)
            self.assertIn("must look like postgres://", complaint)
            self.assertNotIn("hush", complaint)
        self.assertEqual(os.listdir(folder), [])

    def test_a_read_only_database_can_be_listed_and_refuses_writers_at_once(self):
        db = cluster.new_database()
        db.sql(submit("a") + f"ALTER DATABASE {db.name} SET default_transaction_read_only = on")
        self.assertEqual(json.loads(self.steady("journal", "list", "--json", db.url))["id"], "a")
        for command in ("journal", "resolve", db.url, "a", "succeeded"), ("worker", db.url):
            self.assertRegex(self.steady(*command, status=2), "read-only|writable")

    def test_an_old_style_database_takes_only_text_that_a_worker_can_read(self):
        cluster.sql("CREATE DATABASE old ENCODING 'SQL_ASCII' TEMPLATE template0;"
                    "ALTER DATABASE old SET standard_conforming_strings = off")
        self.db = Database(cluster, "old")
        self.steady("journal", "init", self.db.url)
        self.db.sql(submit("a"))
        for call in f"submit(chr(233), {literal(ROW)})", "resolve('a', 'succeeded', chr(233))":
            self.assertIn("UTF8", self.db.error(f"SELECT steady.{call}"))
        self.drain(self.server(reply(201)))
        self.assertEqual(self.calls(), ["succeeded"])

    def test_the_command_loads_libpq_only_for_a_url(self):
        self.assertNotIn("libpq", subprocess.check_output(["objdump", "-p", STEADY], text=True))


class Sql(Case):
    def test_a_call_commits_with_its_transaction_and_goes_as_typed(self):
        server = self.server(reply(201, "caf\u00e9"), reply(201, b"a\0\xff"))
        self.db.sql(f"BEGIN; {submit('gone')} ROLLBACK;"
                    + submit("'); --", ' {"url": "/pay", "json": {"n": 19.90, "text": "\\u0000"}}')
                    + submit("b", {"url": "/pay", "body": "", "idempotency_key": "mine"}))
        keys = self.calls("idempotency_key")
        self.drain(server, "--concurrency", 1)
        self.assertEqual([request.body for request in server.requests], [b'{"n":19.90,"text":"\\u0000"}', b""])
        self.assertEqual([request.headers["Idempotency-Key"] for request in server.requests], keys)
        self.assertEqual(self.calls("id, state, status, body, raw_body, attempts, report->>'stop'"),
                         ["'); --|succeeded|201|caf\u00e9|\\x636166c3a9|1|done", "b|succeeded|201||\\x6100ff|1|done"])

    def test_the_key_that_is_sent_is_the_one_fixed_at_submission(self):
        server = self.server(reply(201))
        self.db.sql(submit("a", ROW | {"headers": {"idempotency-key": "mine"}})
                    + submit("b", ROW | {"idempotency_key": 7.0}) + submit("c", ROW | {"method": "PUT"}))
        keys = self.calls("idempotency_key")
        self.drain(server, "--concurrency", 1)
        self.assertEqual(keys[:2], ["mine", "7"])
        self.assertEqual([request.headers["Idempotency-Key"] for request in server.requests], keys)

    def test_an_id_has_one_request_also_after_pruning(self):
        same = {"json": {"amount": 5}, "method": "post", "url": "/pay", "meta": 1, "body": None,
                "headers": {"Traceparent": "00"}}
        self.assertEqual(self.db.sql(submit("a") + submit("a", same)), ["t", "f"])
        server = self.server(reply(201))
        self.drain(server)
        self.assertEqual(self.db.sql("SELECT steady.prune('0'); SELECT steady.acknowledge('a');"
                                     "SELECT steady.prune('1 day'); SELECT steady.prune('0');"
                                     "SELECT steady.prune('0');" + submit("a")), ["0", "t", "0", "1", "0", "f"])
        self.assertIn("another request", self.db.error(submit("a", ROW | {"json": {"amount": 6}})))
        self.assertEqual(self.calls("state, status, request, report"), ["succeeded|201||"])

    def test_a_bad_row_names_its_field(self):
        for row, cause in (([], "object"), ({}, '"url" is missing'), (ROW | {"jsno": 1}, "jsno"),
                           ({"url": 1}, '"url"'), ({"url": "ftp://a/"}, '"url"'), (ROW | {"body": "a"}, "only one"),
                           ({"url": "/", "form": "a=1"}, '"form"'), (ROW | {"method": "A B"}, '"method"'),
                           (ROW | {"headers": {"A": "1\r\nB: 2"}}, '"A"'), (ROW | {"headers": {"A": []}}, '"A"'),
                           (ROW | {"idempotency_key": ""}, '"idempotency_key"'), ({"url": "/a b"}, '"url"'),
                           (ROW | {"idempotency_key": "a\n"}, '"idempotency_key"'), (ROW | {"queue": "\t"}, '"queue"'),
                           ('{"url": "/", "headers": {"Cookie": "a"}, "headers": null}', '"headers" is given twice'),
                           (ROW | {"queue": ""}, '"queue"'), (ROW | {"id": "b"}, '"id"')):
            with self.subTest(row):
                self.assertIn(cause, self.db.error(submit("a", row)))
        self.assertIn("1024 bytes", self.db.error(submit("")))
        self.assertIn("finite", self.db.error(submit("a", more=", 'infinity'")))
        self.assertIn("16 MiB", self.db.error(
            "SELECT steady.submit('a', json_build_object('url', '/', 'body', repeat('a', 16 << 20)))"))

    def test_no_secret_is_stored_and_look_alikes_are(self):
        source = (SOURCE / "lib/secrets/names.c").read_text()
        fields, parameters = (re.findall(r'"(\w+)"', re.search(rf"{name}\[\].*?}};", source, re.S)[0])
                              for name in ("secret_names", "query_names"))
        secret = [{"json": {"a": [{name.upper(): 1}]}} for name in fields]
        secret += [{"url": f"/?a=1&{name}=x"} for name in fields + parameters]
        secret += [{"url": "http://me:pw@a/"}, {"headers": {"X-Api-Key": "x"}}, {"headers": {"authorization": "x"}},
                   {"form": {"card": {"exp": 1, "number": "4"}}}, {"form": {"card[cvc]": "1"}},
                   {"body": "a=1&client_secret=x"}, {"body": '{"pass_word" : "x"}'}, {"body": "card%5Bnumber%5D=4"},
                   {"url": "/?api%5Fkey=x"}, {"json": {"cards": [{"a": 1}, {"number": "4"}]}},
                   {"form": {"cards[0][number]": "4"}}, {"meta": {"row": {"cvc": "1"}}},
                   {"form": {"data": '{"a": 1, "cvc": 1}'}}, {"body": "data=%7B%22cvc%22%3A+%221%22%7D"},
                   {"url": "/?data=%7B%22cvc%22:1%7D"}, {"json": {"data": '{"card": {"number": "4"}}'}},
                   {"body": '\ufeff{"cvc": 1}'}, {"body": "<a><s:Password t='x'>x</s:Password></a>"},
                   {"body": '<a b="1"\napi-key = "x"/>'}, {"body": "<card>\n<a/><number>4</number></card>"},
                   {"form": {"xml": '<card number="4"/>'}}, {"body": "<a>&lt;cvc&gt;1&lt;/cvc&gt;</a>"},
                   {"body": "<a>{&#34;pin&#34;:1}</a>"}, {"body": "<credentials type='a' key='x'/>"}]
        ordinary = [{"json": {"off_session": True, "pin_code": 1, "token": "t", "number": 1, "password": None}},
                    {"json": {"note": '"password": "a", b?secret=c'}}, {"url": "/?routing_key=a"},
                    {"headers": {"Idempotency-Key": "k", "Authorization": None}}, {"meta": {"token": "t"}},
                    {"json": {"cards": [{"a": 1}], "invoice": {"number": 1}}}, {"form": {"data": '{"cvc": null}'}},
                    {"body": "<a><pin xsi:type='xsd:int'/><cvc xsi:nil='1'/><otp type='t'></otp></a>"},
                    {"body": '<a xmlns:sig="u"><pin/><cvc> </cvc><card></card><number>1</number>pin</a>'}]
        rows = literal([{"url": "/"} | row for row in secret + ordinary])
        self.assertEqual(self.db.sql("SELECT steady.find_secret(steady.read_row(value), '{}') IS NOT NULL "
                                     f"FROM json_array_elements({rows})"),
                         ["t"] * len(secret) + ["f"] * len(ordinary))
        row = {"url": "/", "json": {"pin": "on the map"}}
        self.assertIn('"pin" holds a secret', self.db.error(submit("a", row)))
        self.assertEqual(self.db.sql(submit("a", row, ", public_fields => '{PIN}'")), ["t"])

    def test_what_only_a_worker_can_judge_fails_alone(self):
        server = self.server(reply(201))
        self.db.sql(submit("twice", '{"url": "/a", "json": {"n": 1, "n": 2}}')
                    + submit("head", ROW | {"method": "HEAD"})
                    + submit("port", {"url": "http://a:99999/"}) + submit("good"))
        self.drain(server)
        self.assertEqual(self.calls(), ["failed"] * 3 + ["succeeded"])
        self.assertIn("HEAD", self.calls("report->>'message'")[1])
        self.assertEqual(len(self.steady("journal", "list", "--json", self.db.url).splitlines()), 4)

    def test_only_a_call_that_cannot_have_been_sent_is_cancelled(self):
        gate = Gate()
        server = self.server(gate)
        self.db.sql(submit("sent") + submit("waiting"))
        self.worker(server, "--concurrency", 1)
        server.await_requests(1)
        self.assertEqual(self.db.sql("SELECT steady.cancel('sent'), steady.cancel('waiting')"), ["f|t"])
        self.assertIn("being sent", self.db.error("SELECT steady.resolve('sent', 'failed')"))
        self.assertIn("no id", self.db.error("SELECT steady.cancel('absent')"))
        gate.set()
        wait_for(lambda: self.calls() == ["succeeded", "failed"])
        self.assertEqual(len(server.requests), 1)

    def test_a_call_that_waits_for_a_worker_is_not_listed_as_failed(self):
        self.db.sql(submit("a"))
        self.assertRegex(self.steady("journal", "list", self.db.url), r"\npending +unfinished .* a\n")
        self.assertEqual(self.steady("journal", "list", "--outcome", "failed", self.db.url), "")
        for command in ("show", self.db.url, "a"), ("list", "--json", "--outcome", "pending", self.db.url):
            shown = json.loads(self.steady("journal", *command))
            self.assertEqual((shown["outcome"], shown["stop"], shown["finished"]), ("pending", None, False))

    def test_a_failed_dead_letter_that_is_cancelled_is_not_sent_or_collected_again(self):
        server = self.server(reply(401), drop, reply(201))
        self.db.sql(submit("failed") + submit("unknown"))
        self.drain(server, "--concurrency", 1)
        self.assertEqual(self.db.sql("SELECT count(*) FROM steady.collect();"
                                     + "SELECT steady.cancel('failed'), steady.cancel('unknown');" * 2
                                     + "SELECT count(*) FROM steady.collect()"), ["2", "t|f", "f|f", "0"])
        self.steady("journal", "retry", "--dead", "--base-url", server.url(""), self.db.url, status=3)
        self.assertEqual(self.calls("state, status, final"), ["failed|401|t", "unknown||f"])
        self.assertEqual(len(server.requests), 2)

    def test_a_dead_letter_that_is_settled_while_its_turn_comes_is_left_alone(self):
        self.db.sql("".join(submit(f"order-{n}") for n in range(70)))
        gate = Gate()
        server = self.server(*[reply(401)] * 70, gate)
        self.drain(server)
        retry = self.enterContext(subprocess.Popen(
            [STEADY, "journal", "retry", "--dead", "--base-url", server.url(""), self.db.url],
            env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        self.addCleanup(retry.kill)
        server.await_requests(71)
        self.assertEqual(self.db.sql("SELECT steady.cancel('order-69')"), ["t"])
        self.db.sql("SELECT steady.resolve('order-68', 'succeeded')")
        gate.set()
        self.assertIn("68 succeeded, 0 failed", retry.communicate(timeout=PATIENCE_S)[1])
        self.assertEqual((len(server.requests), self.calls()[-1]), (70 + 68, "failed"))

    def test_a_cancelled_call_is_not_sent_even_by_name(self):
        server = self.server(reply(401), reply(401), reply(201))
        self.db.sql(submit("dead") + submit("racing"))
        self.drain(server)
        self.db.sql(submit("waiting") + "SELECT steady.cancel('waiting'), steady.cancel('dead')")
        retry = "journal", "retry", "--base-url", server.url(""), self.db.url
        self.steady(*retry, "dead", "waiting", status=1)
        end = self.session("SELECT steady.cancel('racing')")
        with ThreadPoolExecutor() as pool:
            racing = pool.submit(self.steady, *retry, "racing", status=1)
            wait_for(lambda: self.db.sql("SELECT 1 FROM pg_stat_activity "
                                         "WHERE application_name = 'steady' AND query LIKE '%steady.put%'"))
            end("COMMIT;")
            racing.result()
        self.assertEqual((len(server.requests), self.calls("state, final")), (2, ["failed|t"] * 3))

    def test_a_result_is_collected_once_though_its_commit_went_unanswered(self):
        gate = Gate()
        server = self.server(lambda request: gate(request) and reply(402))
        self.db.sql(submit("order-0000001"))
        link = self.enterContext(Link(cluster.url))
        worker = self.worker(server, "--drain", "--lease", "1h", url=link.url)
        server.await_requests(1)
        with link.catch("result", PATIENCE_S, meanwhile=gate.set) as answer:
            self.assertEqual(self.db.sql("SELECT state FROM steady.collect()"), ["failed"])
            answer.cut_off_worker()
        self.assertEqual(worker.wait(PATIENCE_S), 0)
        self.assertEqual(self.db.sql("SELECT state FROM steady.collect()"), [])

    def test_news_of_a_charge_wins_and_is_collected_again(self):
        self.db.sql(submit("a"))
        self.drain(self.server(drop))
        collect = "SELECT state, body FROM steady.collect();"
        self.assertEqual(self.db.sql(f"BEGIN; {collect} ROLLBACK; {collect} {collect}"), ["unknown|"] * 2)
        self.db.sql("SELECT steady.resolve('a', 'failed', 'not found');"
                    + "SELECT steady.resolve('a', 'succeeded', 'webhook', 'paid');" * 2)
        self.assertIn("not unknown", self.db.error("SELECT steady.resolve('a', 'failed')"))
        self.assertEqual(self.db.sql(f"SELECT steady.acknowledge('a', 'unknown'); {collect}"), ["f", "succeeded|paid"])
        shown = json.loads(self.steady("journal", "show", self.db.url, "a"))
        self.assertEqual([report["outcome"] for report in shown["earlier"]], ["unknown", "failed"])
        self.assertEqual(shown["message"], "resolved by hand: webhook")

    def test_a_program_submits_in_its_own_transaction(self):
        server = self.server(reply(201))
        for ending, amount, printed in (("ROLLBACK", 4, "new"), ("COMMIT", 5, "new"), ("COMMIT", 5, "known"),
                                        ("COMMIT", 6, "another request")):
            self.assertIn(printed, subprocess.check_output(
                [BUILD / "tests/journal/submitter", self.db.url, "a", str(amount), ending], text=True))
        self.drain(server)
        self.assertEqual([(request.body, request.headers["Idempotency-Key"]) for request in server.requests],
                         [(b"amount=5", *self.calls("idempotency_key"))])

    def test_a_batch_and_sql_know_each_others_calls(self):
        server = self.server(reply(201))
        self.db.sql(submit("a"))
        for row, status in (ROW | {"json": {}}, 2), (ROW, 0), (ROW, 0):
            self.steady("batch", "--journal", self.db.url, "--base-url", server.url(""), "-",
                        input=json.dumps(row | {"id": "a"}), status=status)
        self.assertEqual(self.calls("state, idempotency_key"),
                         [f"succeeded|{request.headers['Idempotency-Key']}" for request in server.requests])
        self.steady("batch", "--journal", self.db.url, "--base-url", server.url(""), "-",
                    input=json.dumps(ROW | {"id": "b"}))
        self.assertIn("submitted another way", self.db.error(submit("b")))

    def test_retrying_dead_letters_keeps_to_one_queue_and_leaves_pending_calls(self):
        server = self.server(reply(401), reply(401), reply(201))
        self.db.sql(submit("dead") + submit("other", ROW | {"queue": "refunds"}))
        self.drain(server)
        self.drain(server, "--queue", "refunds")
        self.db.sql(submit("waiting"))
        self.assertEqual(len(self.steady("journal", "list", "--dead", "--json", self.db.url).splitlines()), 2)
        retry = "journal", "retry", "--dead", "--bearer", "fresh", self.db.url
        self.assertIn("--base-url", self.steady(*retry, status=2))
        self.steady(*retry, "--base-url", server.url(""))
        self.assertEqual(self.calls(), ["succeeded", "failed", "pending"])

    def test_without_a_worker_a_submitter_still_cannot_lead_a_credential_elsewhere(self):
        server = self.server(reply(201))
        self.db.sql(submit("host", ROW | {"headers": {"Host": "other.example"}}) + submit("plain"))
        retry = "journal", "retry", "--bearer", "fresh", "--base-url", server.url(""), self.db.url
        self.assertIn("the header Host", self.steady(*retry, "host", status=1))
        self.assertEqual(server.requests, [])
        self.steady(*retry, "plain")
        self.assertEqual(self.calls(), ["pending", "succeeded"])


class Workers(Case):
    def test_a_later_round_keeps_the_key_and_heeds_the_hint(self):
        server = self.server(reply(503), reply(429, headers={"Retry-After": "600"}))
        self.db.sql(submit("a"))
        self.worker(server, "--server-dedupes", "--max-attempts", 1)
        wait_for(lambda: self.calls("state, attempts") == ["pending|2"])
        self.assertEqual(self.calls("due_at > first_sent_at + '600 s'"), ["t"])
        self.assertEqual(len({request.headers["Idempotency-Key"] for request in server.requests}), 1)
        wait_for(lambda: self.db.sql("SELECT count(*) FROM steady.queues WHERE held_until > now() + '10 s'") == ["1"])

    def test_a_hint_past_max_wait_holds_the_queue_only_briefly(self):
        self.db.sql(submit("a"))
        self.worker(self.server(reply(429, headers={"Retry-After": "31536000"})))
        wait_for(lambda: self.db.sql("SELECT 1 FROM steady.queues"))
        self.assertEqual(self.db.sql("SELECT held_until < now() + '31 s' FROM steady.queues"), ["t"])

    def test_a_serialization_failure_is_no_outage(self):
        self.db = cluster.new_database()
        self.db.sql(f"ALTER DATABASE {self.db.name} SET default_transaction_isolation = serializable;"
                    "INSERT INTO steady.queues VALUES ('default', now(), now());" + submit("a"))
        end = self.session("UPDATE steady.queues SET next_at = now()")
        self.worker(self.server(reply(201)), "--rate", "100/s")
        workers = ("SELECT pid FROM pg_stat_activity "
                   "WHERE application_name = 'steady' AND datname = current_database()")
        wait_for(lambda: self.db.sql(workers + " AND wait_event_type = 'Lock'"))
        connection = self.db.sql(workers)
        end("COMMIT;")
        wait_for(lambda: self.calls() == ["succeeded"])
        self.assertEqual(self.db.sql(workers), connection)

    def test_a_hold_and_a_rate_bind_every_claim(self):
        self.db.sql("".join(map(submit, "abcd")))
        claim = ("SELECT count(id) FROM steady.claim('default', 9, {}, 30000, 0, NULL, {}, 0, {}, false, false, NULL);")
        self.assertEqual(self.db.sql(claim.format(1, 0.001, 0) + claim.format(2, 0.001, 0) + claim.format(3, 0, 600000)
                                     + claim.format(4, 0, 0) + "DELETE FROM steady.queues;" + claim.format(5, 0, 0)),
                         ["1", "0", "0", "0", "3"])

    def test_a_lease_is_renewed_while_its_call_runs(self):
        gate = Gate()
        server = self.server(gate)
        self.db.sql(submit("a"))
        self.worker(server, "--lease", "1s")
        server.await_requests(1)
        first, = self.db.sql("SELECT due_at FROM steady.pending")
        wait_for(lambda: self.db.sql(f"SELECT due_at > '{first}'::timestamptz + '500 ms' FROM steady.pending") == ["t"])
        gate.set()
        wait_for(lambda: self.calls("state, attempts") == ["succeeded|1"])

    def test_a_row_waits_for_another_processs_lease_only_until_its_deadline(self):
        server = self.server(Gate())
        self.db.sql(submit("a"))
        worker = self.worker(server, "--lease", "1h")
        server.await_requests(1)
        worker.kill()
        row = json.loads(self.steady("batch", "--journal", self.db.url, "--base-url", server.url(""), "-m", "200ms",
                                     "--deadline-includes-queue", "-", input=json.dumps(ROW | {"id": "a"}), status=3))
        self.assertEqual((row["outcome"], row["stop"], row["final"]), ("unknown", "deadline", False))
        self.assertIn("another process", row["message"])
        self.assertEqual((self.calls(), len(server.requests)), (["pending"], 1))

    def late_result(self, first_answer, *flags):
        """A worker freezes in mid-call, another takes over, and then the first reports."""
        gate = Gate()
        server = self.server(lambda request: gate(request) and first_answer, drop)
        self.db.sql(submit("a"))
        frozen = self.worker(server, "--max-attempts", 1, *flags)
        server.await_requests(1)
        frozen.send_signal(signal.SIGSTOP)
        self.db.sql("UPDATE steady.pending SET due_at = now()")
        self.drain(server, "--retry-for", 0, "--max-attempts", 1, *flags)
        self.assertEqual(self.calls(), ["unknown"])
        gate.set()
        frozen.send_signal(signal.SIGTERM)
        frozen.send_signal(signal.SIGCONT)
        self.assertEqual(frozen.wait(PATIENCE_S), 0)
        return self.calls(), len(server.requests)

    def test_a_late_success_is_always_recorded(self):
        self.assertEqual(self.late_result(reply(201), "--server-dedupes"), (["succeeded"], 2))

    def test_a_late_failure_is_recorded_if_nobody_has_sent_since(self):
        self.assertEqual(self.late_result(reply(400)), (["failed"], 1))

    def test_a_late_failure_is_dropped_once_another_has_sent(self):
        self.assertEqual(self.late_result(reply(400), "--server-dedupes"), (["unknown"], 2))

    def test_an_open_transaction_holds_up_only_its_own_call(self):
        gate = Gate()
        server = self.server(gate, reply(201))
        self.db.sql(submit("locked"))
        self.worker(server)
        server.await_requests(1)
        end = self.session("SELECT steady.resolve('locked', 'succeeded')")
        gate.set()
        self.db.sql(submit("other"))
        wait_for(lambda: self.calls() == ["pending", "succeeded"])
        end("ROLLBACK;")
        wait_for(lambda: self.calls() == ["succeeded"] * 2)

    def test_results_wait_for_a_database_that_is_away_and_health_says_so(self):
        gate = Gate()
        server = self.server(gate)
        self.db.sql(submit("a"))
        worker = self.worker(server, "--listen", "127.0.0.1:0")
        address = "http://" + worker.stderr.readline().split()[-1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        server.await_requests(1)
        self.assertIn(b'steady_queue_pending{queue="default"} 1\n', opener.open(address + "/metrics").read())
        cluster.crash()
        gate.set()
        self.assertIn("nothing new is sent", worker.stderr.readline())
        with self.assertRaisesRegex(OSError, "503"):
            opener.open(address + "/health")
        cluster.start()
        wait_for(lambda: self.calls() == ["succeeded"])
        self.assertIn("is back", worker.stderr.readline())
        self.assertEqual(opener.open(address + "/health").read(), b"ok\n")

    def test_an_idle_worker_stops_without_waiting_for_a_database_that_is_away(self):
        self.db = cluster.new_database()
        link = self.enterContext(Link(self.db.url))
        workers = []
        with link.catch("listen", PATIENCE_S, meanwhile=lambda: workers.append(
                self.worker(self.server(), "--lease", "1h", url=link.url))) as statement:
            cluster.sql(f"ALTER DATABASE {self.db.name} ALLOW_CONNECTIONS false")
            statement.cut_off_worker()
        self.assertIn("nothing new is sent", workers[0].stderr.readline())
        workers[0].terminate()
        self.assertEqual(workers[0].wait(PATIENCE_S), 0)

    def test_sigterm_lets_calls_in_flight_finish_and_gives_back_the_rest(self):
        gate = Gate()
        server = self.server(gate)
        self.db.sql("".join(map(submit, "abcd")))
        worker = self.worker(server, "--concurrency", 2, "--rate", "1/m")
        server.await_requests(1)
        worker.send_signal(signal.SIGTERM)
        gate.set()
        self.assertEqual(worker.wait(PATIENCE_S), 0)
        self.assertEqual(Counter(self.calls("state, first_sent_at IS NULL")), {"succeeded|f": 1, "pending|t": 3})

    def test_a_credential_needs_a_base_url(self):
        self.assertIn("base-url", self.steady("worker", "--bearer", "x", self.db.url, status=2))
        self.assertIn("HOST:PORT", self.steady("worker", "--listen", "80", self.db.url, status=2))
