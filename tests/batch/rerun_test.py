"""The journal: running a batch again never pays twice."""
import collections
import contextlib
import resource
import sqlite3

from case import Case, Gate, as_lines, charges
from support.server import drop, hang, reply


class Reruns(Case):
    def test_rows_may_be_reordered_respaced_and_added(self):
        api = self.server(lambda request: reply(201, request.body))
        rows = charges(api, 5)
        first = self.batch(rows[:3])
        second = self.batch(as_lines(rows[::-1]).replace(b": ", b":").replace(b"\n", b"\r\n"))
        self.assertEqual(len(api.requests), 5)
        self.assertEqual(second.column("from_journal"), [None, None, True, True, True])
        for name in ("id", "body", "status", "idempotency_key"):
            self.assertEqual(second.column(name)[:1:-1], first.column(name))

    def test_meta_and_scope_may_change_between_runs(self):
        api = self.server()
        [row] = charges(api, 1)
        for name in "ab":
            self.assertEqual(self.batch([row | {"meta": name, "scope": name}]).column("meta"), [name])
        self.assertEqual(len(api.requests), 1)

    def test_a_changed_row_stops_the_new_ones_too(self):
        api = self.server()
        rows = charges(api, 3)
        self.batch(rows[2:])
        rows[2]["json"]["order"] = 99
        self.assertRegex(self.batch(rows, status=2).stderr, "line 3: .*order-2")
        self.assertEqual(len(api.requests), 1)

    def test_only_rows_that_could_yet_succeed_are_sent_again(self):
        api = self.server(reply(200), reply(400), reply(401), reply(429), drop, reply(200))
        flags = ("--concurrency", 1, "--max-attempts", 1)
        first = self.batch(charges(api, 5), *flags, status=3)
        self.assertIn("1 succeeded, 3 failed, 1 unknown", first.stderr)
        self.assertIn("0 of them were never sent", first.stderr)
        self.assertIn("steady journal resolve rows.jsonl.journal", first.stderr)
        self.assertEqual(self.batch(None, *flags, status=3).column("outcome"),
                         ["succeeded", "failed", "succeeded", "succeeded", "unknown"])
        self.assertEqual(len(api.requests), 7)

    def test_rows_that_met_a_spent_account_are_sent_once_it_is_paid(self):
        api = self.server(reply(429, '{"error": {"code": "insufficient_quota"}}'), reply())
        first = self.batch(charges(api, 1), "--profile", "openai", status=1)
        self.assertEqual(first.column("stop"), ["permanent"])
        self.batch(None, "--profile", "openai")
        self.assertEqual(len(api.requests), 2)

    def test_the_summary_gives_the_journals_reason_for_holding_a_row_back(self):
        self.batch(charges(self.server(drop), 1), status=3)
        other = self.batch(None, "--server-dedupes", "--key-header", "X-Request-Key", status=3)
        self.assertIn("might not recognise its key", other.stderr)

    def test_an_unknown_row_is_repeated_under_its_key_only_while_the_server_keeps_it(self):
        api = self.server(drop, reply())
        self.batch(charges(api, 1), status=3)
        late = self.batch(None, "--server-dedupes", "--key-retention", "1us", status=3)
        self.assertIn("not sent this time", late.rows[0]["message"])
        self.batch(None, "--server-dedupes")
        first, second = (request.headers["Idempotency-Key"] for request in api.requests)
        self.assertEqual(first, second)

    def test_a_killed_run_leaves_its_sent_rows_unknown_and_the_rest_to_send(self):
        api = self.server(hang, hang, reply())
        process = self.start(charges(api, 6), "--concurrency", 2)
        api.await_requests(2)
        process.kill()
        process.wait()
        self.assertEqual(self.batch(None, status=3).column("outcome"),
                         ["unknown"] * 2 + ["succeeded"] * 4)
        self.assertEqual(len(api.requests), 6)

    def test_a_second_run_is_locked_out(self):
        gate = Gate()
        api = self.server(gate)
        first = self.start(charges(api, 1))
        api.await_requests(1)
        self.assertIn("rows.jsonl.journal", self.batch(None, status=2).stderr)
        gate.set()
        self.finish(first)

    def test_a_link_shares_the_journal_of_its_file(self):
        api = self.server()
        self.batch(charges(api, 1))
        (self.folder / "latest").symlink_to(self.file)
        self.batch(None, file="latest")
        self.assertEqual(len(api.requests), 1)

    def test_reads_keep_no_journal_and_those_without_an_id_are_always_sent(self):
        api = self.server()
        reads = [{"url": api.url("/anonymous")}, {"url": api.url("/named"), "id": 1, "method": "head"}]
        self.batch(reads)
        self.assertFalse(self.journal.exists())
        for _ in range(2):
            self.batch(reads + charges(api, 1))
        self.assertEqual(collections.Counter(request.target for request in api.requests),
                         {"/anonymous": 3, "/named": 2, "/": 1})

    def test_writes_from_a_pipe_need_a_choice_about_the_journal(self):
        api = self.server()
        piped = as_lines(charges(api, 1))
        for name in ("-", "/dev/stdin"):
            self.assertIn("--journal", self.batch(None, file=name, piped=piped, status=2).stderr)
        for flags, total in [("--journal j", 1), ("--journal j", 1), ("--no-journal", 2)]:
            self.batch(None, *flags.split(), file="-", piped=piped)
            self.assertEqual(len(api.requests), total)
        self.batch(None, file="-", piped=as_lines([{"url": api.url()}]))

    def test_a_foreign_file_is_no_journal_and_stays_as_it_is(self):
        api = self.server()
        self.journal.write_text("notes")
        self.assertIn("rows.jsonl.journal", self.batch(charges(api, 1), status=2).stderr)
        self.assertEqual((self.journal.read_text(), api.requests), ("notes", []))

    def test_a_journal_that_fills_up_stops_the_batch_and_nothing_is_paid_twice(self):
        api = self.server(reply(200, "x" * 4000))
        run = self.batch(charges(api, 300), "--concurrency", 4, status=3, preexec_fn=lambda:
                         resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000)))
        self.assertIn("rows.jsonl.journal", run.stderr)
        self.assertEqual((len(run.rows), run.count("succeeded")), (300, len(api.requests)))
        self.assertGreater(run.count("failed"), 0)
        self.batch(None, "--server-dedupes")
        self.assertEqual(len({(r.body, r.headers["Idempotency-Key"]) for r in api.requests}), 300)

    def test_credentials_may_change_and_reach_neither_the_journal_nor_any_output(self):
        api = self.server(reply(401), reply())
        for secret, status in (("hush-1", 1), ("hush-2", 0)):
            row = {"id": 1, "url": api.url(f"/?api_key={secret}"), "json": {},
                   "headers": {"X-Api-Key": secret}}
            shown = self.batch([row], "--dry-run", "--bearer", secret)
            run = self.batch(None, "-v", "--bearer", secret, "--metrics", "m", status=status)
            self.assertNotIn("hush", f"{shown.rows} {shown.stderr} {run.rows} {run.stderr}")
            for path in set(self.folder.iterdir()) - {self.file}:
                self.assertNotIn(b"hush", path.read_bytes(), path)
        self.assertEqual(api.requests[1].headers["X-Api-Key"], "hush-2")

    def test_no_secret_of_a_nested_document_or_of_meta_reaches_the_journal(self):
        api = self.server(lambda request: reply(400, request.body))
        parts = [{"form": {"data": '{"amount": 5, "password": "hush-hush"}'}},
                 {"json": {"cards": [{"number": "hush-hush"}]}},
                 {"body": "<pay key='1' pin='hush-hush'><cvc>hush</cvc></pay>"},
                 {"json": {}, "meta": {"password": "hush-hush"}}]
        run = self.batch([{"id": n, "url": api.url()} | part for n, part in enumerate(parts)], status=1)
        self.assertEqual(self.journal.read_bytes().count(b"hush"), 0)
        self.assertEqual(run.rows[3]["meta"], parts[3]["meta"])


class Copies(Case):
    def copy(self, rows, *arguments, **options):
        (self.folder / "rows (1).jsonl").write_bytes(as_lines(rows))
        return self.batch(None, *arguments, file="rows (1).jsonl", **options)

    def test_a_copy_with_one_known_write_is_refused_until_a_journal_is_named(self):
        api = self.server()
        rows = charges(api, 3)
        self.batch(rows[2:], "--journal", "january")
        before = (self.folder / "january").read_bytes()
        for flags in ((), ("--dry-run",)):
            self.assertRegex(self.copy(rows, *flags, status=2).stderr, "line 3 .* journal january,")
        self.assertEqual(((self.folder / "january").read_bytes(), len(api.requests)), (before, 1))
        self.assertEqual(list(self.folder.glob("*.journal")), [])
        self.copy(rows, "--journal", "january")
        self.assertEqual(len(api.requests), 3)
        self.copy(rows, "--journal", "on-purpose")
        self.assertEqual(len(api.requests), 6)

    def test_a_copy_is_known_whichever_fields_either_run_called_secret(self):
        api = self.server()
        row = {"id": 1, "url": api.url("/?iban=DE1"), "json": {"ssn": "078", "pin": "map", "amount": 5}}
        choices = (), ("--secret-fields", "ssn"), ("--secret-fields", "iban"), ("--public-fields", "pin")
        for first in choices:
            self.journal.unlink(missing_ok=True)
            self.batch([row], *first)
            for second in choices:
                self.assertIn("second copy", self.copy([row], *second, status=2).stderr)
            self.copy([row | {"json": row["json"] | {"amount": 6}}], "--dry-run", *choices[1])
        self.assertEqual(len(api.requests), len(choices))

    def test_a_copy_of_a_batch_that_is_running_or_was_killed_is_refused(self):
        api = self.server(hang)
        process = self.start(charges(api, 1))
        api.await_requests(1)
        self.assertIn("journal rows.jsonl.journal,", self.copy(charges(api, 1), status=2).stderr)
        process.kill()
        process.wait()
        self.assertIn("journal rows.jsonl.journal,", self.copy(charges(api, 1), status=2).stderr)
        self.assertEqual(len(api.requests), 1)

    def test_shared_reads_reused_ids_and_foreign_files_are_no_sign_of_a_copy(self):
        api = self.server()
        read, [write] = {"id": "read", "url": api.url()}, charges(api, 1)
        self.batch([read, write])
        (self.folder / "notes.journal").write_text("Dear diary")
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as shop:
            shop.execute("CREATE TABLE orders (id)")
        self.copy([read, write | {"json": "another"}])
        self.assertEqual(len(api.requests), 4)

    def test_a_journal_that_cannot_be_read_may_be_the_first_copys(self):
        api = self.server()
        self.batch(charges(api, 1))
        self.journal.write_bytes(self.journal.read_bytes()[:200])
        self.assertRegex(self.copy(charges(api, 1), status=2).stderr,
                         "cannot tell .*rows.jsonl.journal")
        self.assertEqual(len(api.requests), 1)


class DryRuns(Case):
    def test_a_dry_run_sends_and_creates_nothing(self):
        api = self.server()
        run = self.batch([{"id": 1, "url": "/a", "json": 1}], "--dry-run", "--base-url", api.url())
        self.assertEqual(run.rows, [{"id": 1, "line": 1, "plan": "send", "method": "POST",
                                     "url": api.url("/a"), "body": "1"}])
        self.assertEqual((api.requests, list(self.folder.iterdir())), ([], [self.file]))

    def test_a_dry_run_shows_each_body_without_its_secrets(self):
        fields = {"amount": "19.90", "password": "hush", "ssn": "hush"}
        run = self.batch([{"url": "/", "json": fields, "meta": [1]}, {"url": "/", "form": fields}],
                         "--dry-run", "--no-journal", "--base-url", "https://api.example",
                         "--secret-fields", "ssn")
        self.assertEqual(run.column("body"),
                         ['{"amount":"19.90","password":"REDACTED","ssn":"REDACTED"}',
                          "amount=19.90&password=REDACTED&ssn=REDACTED"])
        self.assertEqual(run.column("meta"), [[1], None])

    def test_a_dry_run_consults_the_journal_and_leaves_it_alone(self):
        api = self.server(reply(), drop)
        rows = charges(api, 3)
        self.batch(rows[:2], "--concurrency", 1, status=3)
        before = self.journal.read_bytes()
        self.assertEqual(self.batch(rows, "--dry-run").column("plan"), ["stored", "replay", "send"])
        self.batch([rows[0] | {"json": 0}], "--dry-run", status=2)
        self.assertEqual((self.journal.read_bytes(), len(api.requests)), (before, 2))
