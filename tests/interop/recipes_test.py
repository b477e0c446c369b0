"""Every C, shell and SQL block of the manual, run against a server that goes wrong. See recipes.py."""

import csv
import functools
import json
import os
import re
import shutil
import subprocess
import unittest
from urllib.parse import parse_qs, urlsplit

from interop import STEADY, need_example
from nginx import Nginx
from recipes import PHRASES, SEND, RecipeCase, block_with, blocks, recipe, split
from support import BUILD
from support.ledger import IGNORES_KEYS, PAYPAL, STRIPE, Ledger, Provider, charged, json_reply
from support.postgres import Cluster
from support.server import Server, drop, hang, raw, refusing_url, reply

LOST = charged(drop)
ERROR_PAGE = reply(503, "<h1>Back soon</h1>", {"Retry-After": "0"})
BUSY = reply(429, headers={"Retry-After": "0"})
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"

# Blocks that build or install, and call no server.
MAKE_NO_CALL = ["# run the tests", "sudo make install", "sudo make -C", "micromamba create"]


class Manual(unittest.TestCase):
    def test_every_block_has_a_test(self):
        tested = {block_with(phrase) for phrase in PHRASES + MAKE_NO_CALL}
        self.assertEqual([block.place for block in blocks() if block.code not in tested], [],
                         f"add a test for each to {__file__}")


class PaymentsInC(RecipeCase):
    @recipe('steady_request_set_idempotency_key(request, "order-7")')
    def test_the_first_program_pays_once_wherever_the_key_belongs(self, code):
        pay = self.build(code)
        for provider in Provider(), STRIPE, PAYPAL:
            with self.subTest(provider.host):
                ledger = self.ledger(LOST, charged(ERROR_PAGE), provider=provider)
                for _run in range(2):
                    self.assertRegex(pay(f"http://{provider.host}{provider.path}"), "^succeeded")
                self.assertEqual(ledger.charges.total(), 1)
        self.ledger(LOST, reply(401))
        pay("http://pay.example/charges", status=3)
        self.ledger(reply(402))
        pay("http://pay.example/charges", status=1)

    @recipe("steady_request_set_replay(request")
    def test_a_replay_stays_unknown_until_the_server_answers_for_it(self, code):
        call = self.wrap(act=f"""
            const char *stored_key = "order-7";
            const time_t first_sent = time(NULL) - atoi(argv[3]);
            {code} {SEND}""")
        ledger = self.ledger(LOST, reply(401), reply(402))
        self.shell("steady -X POST --idempotency-key order-7 http://api.example/charges", status=3)
        self.assertEqual([call("POST", "/charges", 60) for _run in range(2)], ["unknown\n", "succeeded\n"])
        ledger.forget_keys()
        self.assertEqual(call("POST", "/charges", 86400), "unknown\n")
        self.assertEqual(ledger.charges, {"order-7": 1})

    @recipe("steady_journal_resume(journal")
    def test_the_journal_program_never_pays_an_order_twice(self, code):
        pay = self.build(code)
        ledger = self.ledger(BUSY, provider=IGNORES_KEYS)
        for _run in range(2):
            self.assertRegex(pay("http://pay.example/charges", "order-7"), "^order-7 succeeded")
        ledger.fail(charged(ERROR_PAGE))
        for _run in range(2):
            self.assertRegex(pay("http://pay.example/charges", "order-8"), "^order-8 unknown")
        self.assertEqual(ledger.charges, {"order-7": 1, "order-8": 1})

    @recipe("steady_worker_new(journal")
    def test_a_worker_of_ones_own_pays_a_queued_order_once(self, code):
        call = self.wrap("#include <steady/worker.h>", act=f"""
            steady_error *error = NULL;
            steady_journal *journal = steady_journal_open("journal", client, STEADY_JOURNAL_CREATE, &error);
            {code}
            puts(is_drained ? "drained" : steady_error_message(error));
            steady_journal_close(journal);""")
        ledger = self.ledger(BUSY, LOST, provider=IGNORES_KEYS)
        self.assertEqual([call("POST", "/charges?order-7") for _run in range(2)], ["drained\n"] * 2)
        self.assertEqual(ledger.charges, {"order-7": 1})

    @recipe("late & damaged")
    def test_a_refund_that_may_have_been_made_is_not_repeated_or_called_failed(self, code):
        call = self.wrap(act=f"""
            const char *charge_id = argv[3];
            {code}
            puts(steady_outcome_name(steady_result_outcome(result)));
            free(id), steady_result_free(result), steady_request_free(refund);""")
        ledger = self.ledger(BUSY, provider=IGNORES_KEYS)
        self.assertRegex(call("GET", "/", "order-7"), "^re_")
        ledger.fail(charged(ERROR_PAGE))
        self.assertRegex(call("GET", "/", "order-8"), "\nunknown\n$")
        self.assertEqual(ledger.refunds, {"order-7": 1, "order-8": 1})

    @recipe("use_acme")
    def test_a_profile_of_ones_own_repeats_only_its_endpoints(self, code):
        call = self.wrap(code, configure="use_acme(options);")
        acme = Provider(key_of=lambda request: request.headers["X-Acme-Request-Id"],
                        in_flight=reply(423))
        ledger = self.ledger(charged(drop, busy_for=1), provider=acme)
        self.assertEqual(call("POST", "/charges?order-7"), "succeeded\n")
        self.assertEqual(call("POST", "/payouts?order-8"), "unknown\n")
        self.assertEqual(ledger.charges, {"order-7": 1, "order-8": 1})

    @recipe("--oauth-scope")
    def test_a_token_request_is_retried_and_a_refused_token_replaced(self, code):
        tokens = [json_reply(200, {"access_token": name}) for name in ("stale", "fresh")]
        server = self.serve(drop, reply(503), tokens[0], reply(401), tokens[1], reply(200, "paid"))
        self.assertEqual(self.shell(code, OAUTH_CLIENT="id:sesame"), "paid")
        self.assertEqual([sent.headers["Authorization"] for sent in server.requests[2:]],
                         ["Basic aWQ6c2VzYW1l", "Bearer stale", "Basic aWQ6c2VzYW1l", "Bearer fresh"])

    @recipe("read_token")
    def test_a_token_that_is_read_again_pays_once(self, code):
        call = self.wrap(code, configure="""
            steady_options_set_token_source(options, read_token, "token");
            steady_request_set_idempotency_key(request, "order-7");""")
        ledger = self.ledger(LOST, reply(401))
        self.assertEqual(call("POST", "/charges"), "failed\n")
        (self.folder / "token").write_text("fresh\n")
        self.assertEqual(call("POST", "/charges"), "succeeded\n")
        self.assertEqual(ledger.charges, {"order-7": 1})
        self.assertEqual(ledger.requests[-1].headers["Authorization"], "Bearer fresh")

    @recipe("lock_timeout")
    def test_a_classifier_retries_what_it_recognises_and_no_charge(self, code):
        call = self.wrap(*split(code))
        contention = {"error": {"code": "lock_timeout"}}
        ledger = self.ledger(json_reply(400, contention), provider=IGNORES_KEYS)
        self.assertEqual(call("PUT", "/charges?order-7"), "succeeded\n")
        ledger.fail(charged(json_reply(500, contention)))
        self.assertEqual(call("POST", "/charges?order-8"), "unknown\n")
        self.assertEqual(ledger.charges, {"order-7": 1, "order-8": 1})


class Tutorial(RecipeCase):
    """Its commands run as they stand, but for the server's port and the compiler's flags."""

    def follow(self, code, url, *program):
        """A `sleep` lasts until the file "charged" appears."""
        here = lambda text: re.sub("(http://)?localhost:8080", url, text)
        if program:
            name, phrase = program
            self.build(here(block_with(phrase)), detours=False)
            (self.folder / "program").rename(self.folder / name)
        prelude = "cc() { :; }; pkg-config() { :; }; sleep() { until [ -e charged ]; do command sleep .01; done; }\n"
        return self.run_program("bash", "-c", prelude + here(code),
                                env={"PATH": f"{STEADY.parent}:{os.environ['PATH']}"}).decode()

    def start_payment_server(self, code):
        program, *flags = code.replace("8080", "0").replace("2000", "0").split()
        server = self.enterContext(subprocess.Popen([BUILD / program.removeprefix("build-release/"), *flags],
                                                    stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        return server.stdout.readline().strip().removesuffix("/charges")

    def never_answer(self, _request):
        (self.folder / "charged").touch()
        return hang

    @recipe("./pay order-2", "payment-server --port", "localhost:8080/ledger", "usage: pay ORDER")
    def test_a_lost_reply_is_unknown_unless_the_server_dedupes(self, code):
        url = self.start_payment_server(block_with("payment-server --port"))
        self.assertEqual(self.follow(code, url, "pay", "usage: pay ORDER"), "succeeded, attempts: 2\n")
        self.assertEqual(self.follow(block_with("localhost:8080/ledger"), url),
                         'exit status 3\n{"requests":3,"charges":{"order-2":1,"order-1":1}}\n')

    @recipe("./durable order-3 &", "usage: durable ORDER")
    def test_a_payment_that_is_killed_is_made_once(self, code):
        ledger = self.enterContext(Ledger(charged(self.never_answer), LOST))
        self.assertEqual(self.follow(code, ledger.url(""), "durable", "usage: durable ORDER"),
                         'succeeded: {"id": "ch_0"}\n' * 2)
        self.assertEqual((ledger.charges, len(ledger.requests)), ({"order-3": 1}, 3))

    @recipe("--lease 5s", "CREATE TABLE purchases", "UPDATE purchases")
    def test_two_workers_finish_what_the_third_left(self, code):
        need_example("orders")
        db = self.enterContext(Cluster()).new_database(with_schema=False)
        ledger = self.enterContext(Ledger())
        ledger.faults_of = lambda order: ([charged(self.never_answer)] if not ledger.requests else
                                          [LOST] if order.endswith("50") else [])
        steps = block_with("CREATE TABLE purchases") + code.replace("5s", "1s") + block_with("UPDATE purchases")
        printed = self.follow(steps.replace("postgres:///postgres", db.url), ledger.url(""))
        self.assertEqual(printed.splitlines()[-1], "succeeded|100")
        self.assertEqual(ledger.charges, {f"order-{n}": 1 for n in range(101, 201)})


class OrderService(RecipeCase):
    """Each test starts from the page's first block, with order-7 placed."""

    @classmethod
    def setUpClass(cls):
        need_example("orders")
        cls.cluster = cls.enterClassContext(Cluster())

    def setUp(self):
        super().setUp()
        self.db = self.cluster.new_database(with_schema=False)
        self.shell(block_with("CREATE TABLE orders"), DATABASE_URL=self.db.url)
        self.db.sql(block_with("INSERT INTO orders (id, cents)"))

    def work(self, *faults, role="postgres"):
        ledger = self.ledger(*faults, provider=IGNORES_KEYS)
        self.shell(block_with("--drain --base-url https://pay.example"), DATABASE_URL=self.db.as_role(role).url)
        return ledger

    def order(self, role="postgres"):
        return self.db.as_role(role).sql(block_with("UPDATE orders SET receipt") +
                                         "SELECT state, receipt FROM orders")

    def age(self, interval):
        self.db.sql(f"UPDATE steady.finished SET updated_at = updated_at - interval '{interval}'")

    @recipe("CREATE TABLE orders")
    def test_the_schema_is_ready(self, _code):
        self.assertEqual(self.db.sql("SELECT steady.version()"), ["1"])

    @recipe("INSERT INTO orders (id, cents)")
    def test_a_call_commits_with_its_order_and_once(self, code):
        self.db.sql(code + code.replace("order-7", "order-8").replace("COMMIT", "ROLLBACK"))
        self.assertEqual(self.work().charges, {"order-7": 1})

    @recipe("steady_postgres_submit(db")
    def test_a_call_from_c_keeps_its_options(self, code):
        call = self.wrap("#include <libpq-fe.h>\n#include <steady/postgres.h>", act=f"""
            PGconn *db = PQconnectdb(argv[3]);
            steady_error *error = NULL;
            steady_request_set_option(request, "server-dedupes", "true");
            PQclear(PQexec(db, "BEGIN"));
            {code.replace("order-7", "order-8")}
            PQfinish(db);""")
        call("POST", "/charges?order-8", self.db.url)
        ledger = self.ledger(LOST)
        self.shell(block_with("--drain --base-url https://pay.example"), DATABASE_URL=self.db.url)
        self.assertEqual(self.db.sql("SELECT id, state, request IS NULL FROM steady.calls ORDER BY id"),
                         ["order-7|unknown|f", "order-8|succeeded|t"])
        self.assertEqual(ledger.charges, {"order-7": 1, "order-8": 1})

    @recipe("--drain --base-url https://pay.example")
    def test_the_worker_adds_the_credential_and_outlasts_a_refusal(self, _code):
        self.assertEqual([sent.headers["Authorization"] for sent in self.work(BUSY).requests],
                         ["Bearer sk_test_1"] * 2)
        self.assertEqual(self.order(), ['paid|{"id": "ch_1"}'])

    @recipe("UPDATE orders SET receipt")
    def test_a_result_that_was_rolled_back_is_collected_again(self, code):
        self.work(reply(402, "declined"))
        self.assertEqual(self.db.sql(f"BEGIN; {code} ROLLBACK; SELECT state FROM orders"), ["pending"])
        self.assertEqual(self.order(), ["unpaid|declined"])

    @recipe("'succeeded', 'webhook', '{\"id\": \"ch_1042\"}'")
    def test_a_webhook_pays_an_order_whose_reply_was_lost(self, code):
        self.work(LOST)
        self.assertEqual(self.order(), ["pending|"])
        self.db.sql(code * 2)
        self.assertEqual(self.order(), ['paid|{"id": "ch_1042"}'])

    @recipe("SELECT id, idempotency_key FROM steady.calls")
    def test_the_sweep_lists_only_old_calls(self, code):
        key = self.work(LOST).requests[0].headers["Idempotency-Key"]
        self.assertEqual(self.db.sql(code), [])
        self.age("61 minutes")
        self.assertEqual(self.db.sql(code), [f"order-7|{key}"])

    @recipe("the provider has no charge")
    def test_the_sweep_fails_only_an_old_call(self, code):
        self.work(drop)
        self.db.sql(code)
        self.assertEqual(self.order(), ["pending|"])
        self.age("61 minutes")
        self.db.sql(code * 2)
        self.assertEqual(self.order(), ["unpaid|"])

    @recipe("CREATE ROLE shop_app")
    def test_each_role_can_do_its_part_and_no_more(self, code):
        self.db.sql(code + "GRANT ALL ON orders TO shop_app; CREATE ROLE stranger LOGIN")
        app, worker, stranger = map(self.db.as_role, ["shop_app", "shop_worker", "stranger"])
        app.sql(block_with("INSERT INTO orders (id, cents)").replace("order-7", "order-8") +
                "SELECT steady.cancel('order-8')")
        self.assertEqual(self.work(LOST, role="shop_worker").charges, {"order-7": 1})
        app.sql("SELECT steady.resolve('order-7', 'succeeded'), steady.acknowledge('order-8')")
        self.assertCountEqual(self.order("shop_app"), ["paid|", "pending|"])
        self.assertIn("order-7", self.shell(f"steady journal list {worker.url}"))
        self.assertEqual(worker.sql("SELECT steady.prune('0 s')"), ["2"])
        for role, sql in [(app, "DELETE FROM steady.requests"), (worker, "DELETE FROM steady.requests"),
                          (app, "UPDATE steady.finished SET outcome = 1"), (app, "SELECT steady.prune()"),
                          (app, "SELECT steady.put('{}', 1, 1)"), (worker, "SELECT * FROM orders"),
                          (app, "SELECT steady.grant_worker('shop_app')"),
                          (stranger, "SELECT * FROM steady.calls"), (stranger, "SELECT steady.cancel('order-7')")]:
            self.assertIn("permission denied", role.error(sql), sql)

    @recipe("SELECT steady.prune(interval")
    def test_a_pruned_order_is_not_paid_again(self, code):
        self.work()
        self.age("31 days")
        self.assertEqual(self.db.sql(code), ["0"])  # nobody has collected it
        self.order()
        self.assertEqual(self.db.sql(code + "SELECT state, body FROM steady.calls"), ["1", "succeeded|"])
        self.assertEqual(self.db.sql(block_with("INSERT INTO orders (id, cents)")), ["f"])
        self.assertEqual(self.work().requests, [])


class Reads(RecipeCase):
    @recipe("not accepted\\n")
    def test_submitted_calls_are_retried_and_each_completes(self, code):
        self.ledger(drop, reply(503))
        urls = [f"http://api.example/order-{n}" for n in range(2)]
        self.assertCountEqual(self.build(code)(*urls).splitlines(),
                              [f"{url}: succeeded" for url in urls])

    @recipe("struct pollfd watched")
    def test_a_poll_loop_drives_retries(self, code):
        server = self.serve(drop, reply(503), reply())
        call = self.wrap("""static void show(const steady_result *result, void *user)
                            { puts(steady_outcome_name(steady_result_outcome(result))); }""",
                         act="steady_client_submit(client, request, show, NULL);" + code)
        self.assertEqual((call("GET", "/"), len(server.requests)), ("succeeded\n", 3))

    @recipe("steady_request_set_output_file(request")
    def test_a_download_is_whole_or_leaves_the_old_file(self, code):
        fetch = self.wrap(configure=code)
        cut = raw(b'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Length: 9\r\n\r\nnew ')
        self.serve(cut, reply(206, "bytes", {"ETag": '"1"', "Content-Range": "bytes 4-8/9"}),
                   cut, reply(404))
        for outcome in "succeeded\n", "failed\n":
            self.assertEqual(fetch("GET", "/"), outcome)
            self.assertEqual((self.folder / "image.iso").read_text(), "new bytes")

    @recipe("steady_request_set_event_output(request, on_event, NULL)")
    def test_events_go_on_after_a_cut_until_the_callback_ends_them(self, code):
        server = self.serve(raw(EVENTS + b"id: 1\ndata: a\n\ndata: cu"), drop,
                            raw(EVENTS + b"event: finished\ndata: b\n\n"))
        functions, statements = split(code)
        self.assertEqual(self.wrap(functions, act=statements + SEND)("GET", "/"),
                         "message: a\nfinished: b\nsucceeded\n")
        self.assertEqual(server.requests[-1].headers["Last-Event-ID"], "1")

    @recipe("steady_flow_pause(flow)")
    def test_a_full_queue_pauses_its_download(self, code):
        self.serve(drop, reply(200, bytes(5_000_000)))
        queue = """
            static size_t queued, most, total;
            static size_t queue_add(const void *bytes, size_t length) { return queued += length; }
        """
        consumer = """
            steady_client_submit(client, request, NULL, NULL);
            for (int turn = 1, goes_on = 1; goes_on; turn++) {
                goes_on = steady_client_run_once(client, 1);
                if (turn % 20 == 0 || !goes_on) {
                    most = queued > most ? queued : most, total += queued, queued = 0;
                    steady_flow_resume(flow);
                }
            }
            printf("%zu %d", total, most < 2000000);
            steady_flow_free(flow);
        """
        functions, statements = split(code)
        self.assertEqual(self.wrap(queue + functions, act=statements + consumer)("GET", "/"),
                         "5000000 1")

    @recipe("steady --events")
    def test_the_command_prints_each_event_once(self, code):
        self.serve(raw(EVENTS + b"id: 1\ndata: a\n\ndata: cu"), BUSY, raw(EVENTS + b"data: b\n\n"),
                   reply(204))
        self.assertEqual(self.shell(code), "a\nb\n")

    @recipe("steady_pager_new(client, request, NULL, NULL)")
    def test_a_walk_repeats_no_page_and_stops_at_one_that_fails(self, code):
        link = lambda page: {"Link": f"</?page={page}>; rel=next"}
        self.serve(reply(200, "one", link(2)), drop, reply(200, "two", link(3)), reply(404, "no"))
        self.assertEqual(self.wrap(act=code)("GET", "/"), "one\ntwo\n")

    @recipe("after_last_id")
    def test_a_cursor_function_does_not_take_an_error_page_for_the_end(self, code):
        walk = self.wrap(code, act="""
            steady_pager *pager = steady_pager_new(client, request, after_last_id, NULL);
            for (const steady_result *page; (page = steady_pager_next(pager));)
                puts(steady_outcome_name(steady_result_outcome(page)));
            steady_pager_free(pager);""")
        page = lambda id, has_more: json_reply(200, {"data": [{"id": id}], "has_more": has_more})
        server = self.serve(page("a", True), drop, page("b", False))
        self.assertEqual(walk("GET", "/").split(), ["succeeded"] * 2)
        self.assertEqual(server.requests[-1].target, "/?starting_after=a")
        self.serve(page("a", True), reply(200, "<h1>Please log in</h1>"))
        self.assertEqual(walk("GET", "/").split()[-1], "failed")

    @recipe("CURLOPT_TCP_KEEPIDLE")
    def test_a_hook_leaves_the_safeguards_in_place(self, code):
        ledger = self.ledger(BUSY, LOST, provider=IGNORES_KEYS)
        self.assertEqual(self.wrap(*split(code))("POST", "/charges"), "unknown\n")
        self.assertEqual(ledger.charges.total(), 1)

    @recipe('"scope", account_id')
    def test_one_accounts_hold_does_not_stop_another(self, code):
        call = self.wrap(configure='steady_options_set(options, "deadline", "20s");', act=f"""
            for (int i = 3; i < argc; i++) {{
                const char *account_id = argv[i];
                {code} {SEND}
            }}""")
        server = self.serve(reply(429, headers={"Retry-After": "600"}), reply())
        self.assertEqual(call("GET", "/", "a", "a", "b").split(), ["failed", "failed", "succeeded"])
        self.assertEqual(len(server.requests), 2)


class Services(RecipeCase):
    @recipe("steady_deadline_from_header")
    def test_a_callers_deadline_bounds_every_attempt(self, code):
        call = self.wrap(act=f"""
            const char *names[] = {{"X-Request-Timeout-Ms", "Accept"}};
            const char *values[] = {{argv[3], "*/*"}};
            const size_t header_count = 2;
            {code} {SEND}""")
        server = self.serve(drop, reply())
        self.assertEqual((call("GET", "/", 0), server.requests), ("failed\n", []))
        self.assertEqual(call("GET", "/", 20000), "succeeded\n")
        self.assertLessEqual(int(server.requests[1].headers["X-Request-Timeout-Ms"]), 20000)

    @recipe("steady_result_forbids_retry")
    def test_a_layer_that_may_have_charged_tells_its_caller_not_to_retry(self, code):
        call = self.wrap("""
            #define set_status(reply, status) printf("%d\\n", status)
            #define set_header(reply, name, value) printf("%s: %s\\n", name, value)
            """, act=code + "steady_result_free(result);")
        ledger = self.ledger(LOST, provider=IGNORES_KEYS)
        self.assertEqual(call("POST", "/charges"), "503\nX-Should-Retry: false\n")
        self.assertEqual(ledger.charges.total(), 1)

    @recipe("steady_tracer_new")
    def test_each_attempt_has_its_span(self, code):
        server = self.serve(drop, reply())
        spans = self.wrap(configure=code, act=SEND + """
            char *spans = steady_tracer_flush(tracer);
            puts(spans), free(spans), steady_tracer_free(tracer);""")("GET", "/")
        parents = {request.headers["traceparent"].split("-")[2] for request in server.requests}
        self.assertEqual([f'"spanId":"{parent}"' in spans for parent in parents], [True, True])

    @recipe("/* for each client */")
    def test_clients_of_one_group_count_their_calls_together(self, code):
        server = self.serve(drop, reply())
        metrics = self.wrap(configure=code, act=f"""
            for (int i = 0; i < 4; i++) {{
                steady_client *client = steady_client_new(options, NULL);
                {SEND}
                steady_client_free(client);
            }}
            char *metrics = steady_group_metrics(group);
            puts(metrics), free(metrics), steady_group_free(group);""")("GET", "/")
        self.assertRegex(metrics, r'(?m)^client_calls_total\{.*"succeeded".*\} 4$')
        self.assertEqual(len(server.requests), 5)

    @recipe("/* this request only */")
    def test_the_options_shown_take_effect(self, code):
        server = self.serve(reply(503))
        self.wrap(configure=code + 'steady_options_set(options, "base-delay", "0");')("GET", "/")
        self.assertEqual(len(server.requests), 5)
        self.assertGreater(int(server.requests[0].headers["X-Request-Timeout-Ms"]), 30000)

    @recipe("take_lock")
    def test_work_is_retried_only_where_that_can_help(self, code):
        functions, statements = split(code)
        lock = self.wrap(functions, act=f"""
            char *path = argv[2];
            {statements}
            steady_result *result = steady_client_send(client, job);
            printf("%s %zu", steady_stop_name(steady_result_stop(result)), steady_result_attempt_count(result));
            steady_result_free(result), steady_request_free(job);""")
        self.assertEqual([lock("GET", path) for path in ("lock", "lock", "missing/lock")],
                         ["done 1", "attempts 3", "permanent 1"])

    @recipe("the seed fixes every key and jitter")
    def test_the_mock_program_passes_its_own_assertions(self, code):
        self.build(code, detours=False)()

    @recipe("ledger_charge_once")
    def test_a_mock_handler_can_keep_a_ledger(self, code):
        functions, statements = split(code)
        call = self.wrap(f"""
            static struct ledger {{ int charges; char key[64]; }} ledger;
            static bool ledger_charge_once(struct ledger *books, const char *key) {{
                const bool is_new = strcmp(books->key, key) != 0;
                snprintf(books->key, sizeof books->key, "%s", key);
                return books->charges += is_new, is_new;
            }} {functions}""", configure=f"""
            steady_mock *mock = steady_mock_new(1);
            {statements}
            steady_options_set_mock(options, mock), steady_mock_free(mock);
            steady_options_set(options, "server-dedupes", "true");""",
            act=SEND + 'printf("%d %zu", ledger.charges, steady_mock_request_count(mock));')
        self.assertEqual(call("POST", "/charges"), "succeeded\n1 2")


class Commands(RecipeCase):
    def write_rows(self, name, *orders):
        rows = [{"id": order, "url": "http://pay.example/charges", "json": {"order": order}}
                for order in orders]
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    @recipe("nothing is paid twice")
    def test_the_first_commands_pay_once(self, code):
        ledger = self.ledger(LOST, charged(reply(502)), provider=STRIPE)
        self.write_rows("payouts.jsonl", "order-1", "order-2")
        self.shell(f"set -e\n{code}\n{code.splitlines()[-1]}")
        self.assertEqual(ledger.charges, {"order": 1, "order-1": 1, "order-2": 1})

    @recipe("-d currency=usd -d source=tok_visa")
    def test_a_profile_waits_out_a_key_in_use(self, code):
        ledger = self.ledger(charged(drop, busy_for=1), provider=STRIPE)
        self.shell(code)
        self.assertEqual(ledger.charges.total(), 1)

    @recipe("--report charge.json")
    def test_a_read_a_charge_and_a_download_each_survive_a_lost_reply(self, code):
        ledger = self.ledger(provider=STRIPE)
        ledger.faults_of = lambda _: [drop, reply(), LOST, charged(reply()),
                                      drop, reply(200, "iso")]
        self.shell(f"set -e\n{code}")
        self.assertEqual(ledger.charges.total(), 1)
        self.assertEqual(json.loads((self.folder / "charge.json").read_text())["attempts"], 2)
        self.assertEqual((self.folder / "image.iso").read_text(), "iso")

    @recipe("| tar xz")
    def test_an_archive_that_broke_off_reaches_tar_once_and_whole(self, code):
        archive = self.run_program("bash", "-c", "echo text >tool; tar cz tool; rm tool")
        self.serve(raw(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + archive[:20]),
                   reply(200, archive))
        self.shell(f"set -o pipefail\n{code}")
        self.assertEqual((self.folder / "tool").read_text(), "text\n")

    @recipe("--max-attempts 5 --deadline 10s")
    def test_a_read_gets_its_fifth_attempt(self, code):
        self.serve(drop, reply(503), drop, reply(502), reply(200, "found"))
        self.assertEqual(self.shell(code.strip() + " --base-delay 0"), "found")

    @recipe("result.code=DENIED")
    def test_rules_repeat_a_refusal_and_fail_a_denial(self, code):
        (self.folder / "order.json").write_text("{}")
        ledger = self.ledger(reply(503), provider=IGNORES_KEYS)
        self.shell(code)
        ledger.fail(reply(503), json_reply(200, {"result": {"code": "DENIED"}}))
        self.shell(code, status=1)
        self.assertEqual(ledger.charges.total(), 1)

    @recipe("--first-sent")
    def test_a_second_run_settles_an_unknown_or_leaves_it_unknown(self, code):
        (self.folder / "order.json").write_text("{}")
        ledger = self.ledger(LOST, reply(401))
        self.shell(code + "exit $status", order="7")
        ledger.fail(LOST, reply(401), reply(401))
        self.shell(code + "exit $status", order="8", status=3)
        self.assertEqual(ledger.charges, {"order-7": 1, "order-8": 1})

    @recipe("cat > orders.jsonl")
    def test_a_batch_that_is_run_twice_pays_once_and_lists_no_failure(self, code):
        ledger = self.ledger(LOST, charged(reply(502)), provider=STRIPE)
        for _run in range(2):
            self.assertNotIn('"outcome"', self.shell(f"set -e\n{code}"))
        self.assertEqual(ledger.charges.total(), 2)

    @recipe("mlr --icsv")
    def test_a_spreadsheets_cells_are_sent_and_kept_as_they_were_typed(self, code):
        (self.folder / "orders.csv").write_text(
            '\ufefforder,name,amount,zip\r\n007,"Zoë, ""Z""",19.90,01234\r\n'
            "1e3,0x1F,12345678901234567890.10,\r\n")
        api = self.serve(BUSY, reply())
        self.shell(f"set -e\n{code}")
        self.assertEqual({request.body for request in api.requests},
                         {b'{"amount":19.90,"zip":"01234"}',
                          b'{"amount":12345678901234567890.10,"zip":""}'})
        results = map(json.loads, (self.folder / "results.jsonl").read_text().splitlines())
        self.assertEqual({result["id"]: list(result["meta"].values()) for result in results},
                         {"007": ["007", 'Zoë, "Z"', "19.90", "01234"],
                          "1e3": ["1e3", "0x1F", "12345678901234567890.10", ""]})

    @recipe("--ocsv")
    def test_results_go_back_beside_their_cells_and_no_reply_is_a_formula(self, code):
        replies = {"=1+1": "'=1+1", " @A1": "' @A1", "-1;+2\n=3": "'-1;'+2\n'=3", "007": "007",
                   '\t"=1': '\t\'"=1', '{"a":-1}': '{"a":-1}', "": ""}
        bodies = list(replies)
        self.serve(lambda request: reply(200, bodies[int(request.target[1:])]))
        (self.folder / "rows.jsonl").write_text("".join(
            json.dumps({"url": f"http://api.example/{n}", "meta": {"zip": f"0{n}", "sum": "1.50"}})
            + "\n" for n in range(len(bodies))))
        self.shell(f"set -e\nsteady batch rows.jsonl | tac > results.jsonl\n{code}")
        with open(self.folder / "results.csv", newline="", encoding="utf-8") as table:
            self.assertEqual(list(csv.DictReader(table)), [
                {"zip": f"0{n}", "sum": "1.50", "call_outcome": "succeeded", "call_reply": cell}
                for n, cell in enumerate(replies.values())])

    @recipe("steady journal resolve rows.jsonl.journal")
    def test_a_dead_letter_is_sent_again_only_once_it_is_resolved(self, code):
        ledger = self.ledger(drop, provider=IGNORES_KEYS)
        self.write_rows("rows.jsonl", "order-17")
        self.shell("steady batch rows.jsonl; steady batch rows.jsonl", status=3)
        self.assertIn("order-17", self.shell(f"set -e\n{code}"))
        self.shell("steady batch rows.jsonl")
        self.assertEqual(ledger.charges, {"order-17": 1})

    @recipe("--secret-fields")
    def test_a_secret_field_is_sent_on_every_attempt_and_never_stored(self, code):
        ledger = self.ledger(BUSY, provider=IGNORES_KEYS)
        row = {"id": "order-7", "url": "http://pay.example/",
               "json": {"ssn": "078-05", "pin": "560001"}}
        (self.folder / "rows.jsonl").write_text(json.dumps(row))
        self.shell(code)
        self.assertEqual([json.loads(sent.body) for sent in ledger.requests], [row["json"]] * 2)
        stored = (self.folder / "rows.jsonl.journal").read_bytes()
        self.assertNotIn(b"078-05", stored)

    @recipe("%{outcome} after %{attempts}")
    def test_variables_describe_the_whole_call(self, code):
        self.serve(drop, reply(200, "fine"))
        self.assertRegex(self.shell(code), r"^200 succeeded after 2, in [\d.]+ s\n$")

    @recipe("| tar xz")
    def test_a_pipe_gets_nothing_of_an_attempt_that_was_cut(self, code):
        self.shell("seq 1000 > tool && tar czf tool.tgz tool && mv tool original")
        packed = (self.folder / "tool.tgz").read_bytes()
        head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(packed)
        self.serve(raw(head + packed[:100]), reply(200, packed))
        self.shell(f"set -eo pipefail\n{code}cmp tool original")

    @recipe("steady --paginate")
    def test_each_kind_of_walk_gets_every_page_once(self, code):
        def page(request):
            if parse_qs(urlsplit(request.target).query):
                return json_reply(200, {"data": [{"id": "b"}], "has_more": False,
                                        "meta": {"next": None}})
            return json_reply(200, {"data": [{"id": "a"}], "has_more": True, "meta": {"next": "2"}},
                              {"Link": "<?page=2>; rel=next"})
        self.serve(*[page, drop, page] * 3)
        pages = self.shell(f"set -e\n{code}").splitlines()
        self.assertEqual([json.loads(page)["data"][0]["id"] for page in pages], ["a", "b"] * 3)

    @recipe("# finds the server's limit")
    def test_a_batch_loses_no_row_to_push_back(self, code):
        self.write_rows("rows.jsonl", "order-1", "order-2")
        for command in code.splitlines():
            (self.folder / "rows.jsonl.journal").unlink(missing_ok=True)
            ledger = self.ledger(BUSY, provider=IGNORES_KEYS)
            self.shell(command)
            self.assertEqual(ledger.charges, {"order-1": 1, "order-2": 1})

    @recipe("for id in $(cat ids)")
    def test_runs_in_one_group_share_a_budget(self, code):
        (self.folder / ".cache").mkdir()
        (self.folder / "ids").write_text("1 2 3 4 5 6 7 8")
        server = self.serve(reply(502))
        self.shell(code, HOME=str(self.folder), status=1)
        self.assertIn(len(server.requests), range(8 + 1, 8 + 10 + 1))

    @recipe("steady status --prometheus")
    def test_exported_metrics_count_an_unknown(self, code):
        self.ledger(LOST)
        self.shell("steady --group shop.group -d a=1 http://pay.example/\n"
                   + code.replace("/var/lib/prometheus/node-exporter/", ""))
        self.assertRegex((self.folder / "shop.prom").read_text(),
                         r'(?m)^client_calls_total\{.*"unknown".*\} 1$')


class Connections(RecipeCase):
    """These choose their own way to the server, so their hosts are replaced."""

    nginx = staticmethod(functools.cache(Nginx))

    def setUp(self):
        super().setUp()
        for name in "ca.pem", "server.pem", "client.pem", "client.key":
            shutil.copy(self.nginx().folder / name, self.folder)

    @recipe("--cacert ca.pem --cert client.pem")
    def test_a_certificate_a_proxy_and_a_socket_each_reach_the_server(self, code):
        proxy = self.enterContext(Server(drop, reply(200, " by proxy")))
        self.serve(drop, reply(200, " by socket"))
        for theirs, ours in [("bank.example", f"127.0.0.1:{self.nginx().mutual}"),
                             ("http://proxy.example:3128", proxy.url("")),
                             ("https://api.example/", refusing_url()), ("/run/app.sock", "socket")]:
            self.assertIn(theirs, code)
            code = code.replace(theirs, ours)
        self.assertNotIn(".example", code)
        self.assertEqual(self.shell(code, detours=False), "CN=client by proxy by socket")

    @recipe("--aws-sigv4")
    def test_an_upload_to_s3_is_signed_at_each_attempt(self, code):
        (self.folder / "report.pdf").write_text("pages")
        server = self.serve(drop, reply())
        self.shell(code, AWS_KEY="AKID:hush")
        self.assertEqual([(request.body, request.headers["authorization"].split("/")[0])
                          for request in server.requests],
                         [(b"pages", "AWS4-HMAC-SHA256 Credential=AKID")] * 2)

    @recipe("openssl dgst -sha256")
    def test_the_pin_is_one_that_the_client_accepts(self, code):
        self.steady("--cacert", "ca.pem", "--pinned-pubkey", "sha256//" + self.shell(code).strip(),
                    self.nginx().https + "/about")
