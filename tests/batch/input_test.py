"""How rows are read: what reaches the server, and what is refused before anything is sent."""
import json
import random
import urllib.parse

from case import Case, as_lines, charges


class Reading(Case):
    def setUp(self):
        super().setUp()
        self.api = self.server()

    def send(self, rows, *arguments):
        self.api.requests.clear()
        self.run_ = self.batch(rows, "--base-url", self.api.url(""), "--no-journal",
                               "--concurrency", 1, *arguments)
        return self.api.requests

    def test_a_file_as_people_save_it_is_ordinary(self):
        sent = self.send('\ufeff{"id": 7, "url": "/a", "method": "put"}\r\n\r\n \t\n'
                         '\ufeff {"url": "/b", "json": [], "form": null}\n{"url": "/c", "id": "é"}')
        self.assertEqual([(r.method, r.target) for r in sent],
                         [("PUT", "/a"), ("POST", "/b"), ("GET", "/c")])
        self.assertEqual(self.run_.column("id"), [7, None, "é"])
        self.assertEqual(self.run_.column("line"), [1, 4, 5])

    def test_an_empty_file_is_a_finished_batch(self):
        self.assertEqual(self.send("\n"), [])
        self.assertIn("rows.jsonl is empty", self.run_.stderr)
        self.assertIn("standard input is empty", self.batch(None, "--dry-run", file="-").stderr)

    def test_meta_is_copied_as_typed_and_never_sent(self):
        metas = ['{"zip": "01234", "amount": 19.90, "url": [1E+2]}', "null", "123456789012345678901"]
        process = self.start("".join(f'{{"meta": {meta}, "url": "{self.api.url()}"}}\n'
                                     for meta in [*metas, "[1,\r2]"]), "--concurrency", 1)
        for line, meta in zip(process.communicate()[0].splitlines(), [*metas, "[1, 2]"], strict=True):
            self.assertIn(f'"meta":{meta},"outcome":"succeeded"', line.decode())
        self.assertEqual({(r.method, r.target, r.body) for r in self.api.requests}, {("GET", "/", b"")})

    def test_numbers_arrive_as_typed(self):
        numbers = "19.99,19.90,0.1234567890123456789,123456789012345678901234567890,-0,1E+2"
        as_json, as_form = self.send(
            f'{{"url": "/", "json": [{numbers}], "id": 98765432109876543210}}\n'
            f'{{"url": "/", "form": {{"n": [{numbers}]}}, "headers": {{"X-Price": 1.50}}}}')
        self.assertEqual(as_json.body.decode(), f"[{numbers}]")
        self.assertEqual([value for _, value in urllib.parse.parse_qsl(as_form.body.decode())],
                         numbers.split(","))
        self.assertEqual(as_form.headers["X-Price"], "1.50")
        self.assertEqual(self.run_.rows[0]["id"], 98765432109876543210)

    def test_any_json_arrives_equal_wherever_it_stands_in_its_row(self):
        chance = random.Random(5)

        def text():
            return "".join(chance.choices(['"', "\\", "{", "]", ",", ":", " ", "1", "é", "\n"], k=4))

        def value(depth):
            kinds = [text, chance.random, lambda: -chance.getrandbits(90), lambda: False]
            nested = [lambda: [value(depth - 1) for _ in range(chance.randrange(3))] + [None],
                      lambda: {text(): value(depth - 1) for _ in range(chance.randrange(3))}]
            return chance.choice(kinds + nested * 2 * depth)()

        values, lines = [value(3) for _ in range(200)], ""
        for n, body in enumerate(values):
            members = [("url", "/"), ("json", body), ("id", f"{n}{text()}"), ("headers", {})]
            chance.shuffle(members)
            lines += json.dumps(dict(members), ensure_ascii=n % 2 == 0,
                                separators=chance.choice([(",", ":"), (" ,\t", " : ")])) + "\n"
        self.assertEqual([json.loads(r.body) for r in self.send(lines)], values)

    def test_each_kind_of_body_has_its_type_unless_a_header_gives_one(self):
        rows = [{"url": "/", "json": "x"}, {"url": "/", "form": {"a": {"b": "&"}}},
                {"url": "/", "body": "a\0b"},
                {"url": "/", "json": 1, "headers": {"content-type": "own/type"}}]
        sent = self.send(rows)
        self.assertEqual([urllib.parse.parse_qsl(sent[1].body.decode()), sent[2].body],
                         [[("a[b]", "&")], b"a\0b"])
        self.assertEqual([r.headers.get_all("Content-Type") for r in sent],
                         [["application/json"], ["application/x-www-form-urlencoded"], None,
                          ["own/type"]])
        self.assertEqual([r.headers["Content-Type"] for r in self.send(rows, "-H", "Content-Type: a/b")],
                         ["a/b", "a/b", "a/b", "own/type"])

    def test_a_row_overrides_or_omits_shared_headers_which_stay_with_the_base_url(self):
        other = self.server()
        sent = self.send([{"url": "/"}, {"url": "/", "headers": {"x-team": "b"}},
                          {"url": "/", "headers": {"X-Team": None}}, {"url": other.url()}],
                         "-H", "X-Team: a")
        self.assertEqual([r.headers.get_all("X-Team") for r in sent + other.requests],
                         [["a"], ["b"], None, None])

    def test_a_rows_own_key_is_sent(self):
        [request] = self.send([{"url": "/", "json": {}, "idempotency_key": "k-1"}])
        self.assertEqual(request.headers["Idempotency-Key"], "k-1")
        self.assertEqual(self.run_.column("idempotency_key"), ["k-1"])


class Refusing(Case):
    def setUp(self):
        super().setUp()
        self.api = self.server()

    def refuse(self, rows, *arguments, **options):
        run = self.batch(rows, "--base-url", self.api.url(""), *arguments, status=2, **options)
        self.assertEqual((self.api.requests, run.rows, self.journal.exists()), ([], [], False))
        self.assertNotIn("hush", run.stderr)
        return run.stderr

    def test_a_bad_line_is_named_with_its_cause_and_without_its_secrets(self):
        good = b'{"id": 7, "url": "/", "json": 1, "idempotency_key": "k"}\n\n'
        for line, cause in [
            (b'{"id": "x"}', '"url" is missing'),
            (b'{"url": 5}', '"url" must be a string'),
            (b'{"url": "/a\\u0000b"}', "NUL"),
            (b'{"url": "ftp://me:hush@127.0.0.1/?k=hush"}', "http"),
            (b'{"url": "/", "URL": "hush"}', 'unknown field "URL"'),
            (b'{"url": "/", "json": {"a": 1, "a": 2}}', "duplicate object key"),
            (b'{"url": "/", "headers": {"Authorization" "hush"}}', "not JSON: .* at byte 42"),
            (b'{"url": "/", "headers": {"Authorization": "hush\\r\\nA: b"}}', "Authorization"),
            (b'{"url": "/", "headers": {"A": ["hush"]}}', "header's value"),
            (b'{"url": "/", "headers": {"": "hush"}}', "no name"),
            (b'{"url": "/", "method": "GET /"}', "method"),
            (b'{"url": "/", "json": 1, "body": ""}', "only one of"),
            (b'{"url": "/", "body": {}}', 'goes in "json"'),
            (b'{"url": "/", "id": 8, "form": {"a": {"]": 1}}}', "bracket"),
            (b'{"url": "/", "body": "caf\xe9"}', "UTF-8"),
            (b'{"url": "/"},', "no comma"),
            (b'{"url": "/", "body": "hush', "on one line"),
            (b'{"url": "/", "id": ""}', "empty"),
            (b'{"url": "/", "id": 1.2E+15}', "exponent"),
            (b'{"url": "/", "id": "7"}', "duplicate id: line 1"),
            (b'{"url": "/", "id": 7.0}', "duplicate id: line 1"),
            (b'{"url": "/", "id": "' + b"x" * 1025 + b'"}', "longer than 1024"),
            (b'{"url": "/", "json": 1}', 'needs a unique "id"'),
            (b'{"url": "/", "id": 8, "json": 2, "headers": {"idempotency-key": "k"}}',
             "duplicate idempotency key: line 1"),
            (b'{"url": "/", "id": 8, "json": 2, "headers": {"PayPal-Request-Id": "k"}}',
             "duplicate idempotency key: line 1"),
            (b'{"url": "/", "id": ["hush"]}', '"id" must be a string or a number'),
            (b'{"url": "/", "id": "hush\\u0000"}', '"id" holds a NUL'),
            (b'{"url": "/", "queue": "hush"}', '"queue" is for a worker'),
            (b"hush", "not a JSON object"),
        ]:
            with self.subTest(line[:80]):
                self.assertRegex(self.refuse(good + line), f"rows.jsonl, line 3: .*{cause}")

    def test_another_format_is_named_once(self):
        rows = [{"id": 1, "url": "/"}, {"id": 2, "url": "/"}]
        for content, cause in [
            (json.dumps(rows), "JSON array"), (json.dumps(rows, indent=1), "JSON array"),
            (json.dumps(rows[0], indent=1), "on one line"), ("id,url\n1,/\n", "CSV"),
            ('"id";"url"\n', "CSV"), (as_lines(rows).decode().encode("utf-16"), "UTF-16"),
            (as_lines(rows).replace(b"\n", b"\r"), "CR alone"),
        ]:
            with self.subTest(cause):
                self.assertRegex(self.refuse(content), f"^.*line 1: .*{cause}.*\n.*nothing was sent\n$")

    def test_a_line_without_end_is_refused_at_the_limit(self):
        self.assertIn("line 1: longer than the limit of 16 MiB", self.refuse(None, file="/dev/zero"))

    def test_the_first_ten_bad_lines_are_shown(self):
        self.assertEqual(self.refuse([{}] * 50).count("is missing"), 10)

    def test_a_duplicate_is_found_among_rows_that_have_left_memory(self):
        rows = [{"id": n, "url": "/", "body": "x" * 500} for n in [*range(4000), 12]]
        self.assertRegex(self.refuse(rows), "^.*line 4001: duplicate id: line 13 ")

    def test_a_key_is_unique_for_its_origin_however_many_origins_there_are(self):
        rows = [{"url": f"http://{n}.invalid/"} for n in [*range(66_000), 0]]
        for index in (0, 1, -1):
            rows[index]["idempotency_key"] = "k"
        self.assertRegex(self.refuse(rows, "--dry-run"), "^.*line 66001: duplicate .* line 1 ")

    def test_ids_with_one_checksum_are_not_duplicates(self):
        self.batch([{"id": word, "url": self.api.url()} for word in ("plumless", "buckeroo")])

    def test_a_key_must_be_unique_in_whichever_header_it_comes(self):
        for name in "paypal-request-id", "Cko-Idempotency-Key", "x-once":
            rows = [{"id": n, "url": "/", "json": {}, "headers": {name: "k"}} for n in range(2)]
            self.assertIn("duplicate idempotency key", self.refuse(rows, "--key-header", "X-Once"))

    def test_a_key_in_the_body_must_be_unique_too(self):
        rows = [{"id": n, "url": "/", "json": {"once": "k", "n": n}} for n in range(2)]
        self.assertIn("duplicate idempotency key", self.refuse(rows, "--key-field", "once"))

    def test_so_must_one_that_a_provider_takes_from_the_body(self):
        rows = [{"id": n, "url": "https://connect.squareup.com/v2/payments",
                 "json": {"idempotency_key": "k", "n": n}} for n in range(2)]
        self.assertIn("duplicate idempotency key", self.refuse(rows, "--dry-run"))

    def test_bad_usage_is_named(self):
        rows = charges(self.api, 2)
        self.assertIn("missing.jsonl", self.refuse(None, file="missing.jsonl"))
        self.assertIn("directory", self.refuse(None, file="."))
        self.assertIn("empty path", self.refuse(rows, "--journal", ""))
        self.assertIn("contradict", self.refuse(rows, "--journal", "j", "--no-journal"))
        self.assertIn("no/metrics", self.refuse(rows, "--metrics", "no/metrics"))
        self.assertIn("destroy", self.refuse(rows, "--no-journal", "--metrics", "rows.jsonl"))
        self.assertIn("Idempotency-Key", self.refuse(rows, "-H", "Idempotency-Key: hush"))
        self.assertEqual(self.file.read_bytes(), as_lines(rows))

    def test_a_large_batch_needs_a_temporary_folder_and_a_small_one_does_not(self):
        row, env = {"url": self.api.url(), "body": "x" * 600_000}, {"TMPDIR": "/nonexistent"}
        self.assertIn("TMPDIR", self.refuse([row] * 4, "--no-journal", env=env))
        self.batch([row], "--no-journal", env=env)


class Credentials(Case):
    def test_one_credential_is_not_given_to_several_origins(self):
        first, second = self.server(), self.server()
        rows = [{"url": first.url()}, {"url": first.url("/b")}, {"url": second.url()}]
        for flags in (("--bearer", "hush"), ("-u", "me:hush"), ("-H", "X-Api-Key: hush"),
                      ("-b", "a=hush"), ("--bearer-env", "TOKEN"),
                      ("--oauth-token-url", first.url(), "--oauth-client", "id:hush")):
            with self.subTest(flags):
                stderr = self.batch(rows, *flags, status=2, env={"TOKEN": "hush"}).stderr
                self.assertRegex(stderr, "line 3.*--base-url")
                self.assertNotIn("hush", stderr)
        self.assertEqual(first.requests + second.requests, [])
        self.batch(rows, "--bearer", "hush", "--base-url", first.url())
        self.assertEqual([r.headers["Authorization"] for r in first.requests + second.requests],
                         ["Bearer hush", "Bearer hush", None])
        self.batch(rows, "-H", "X-Team: a", "--proxy", "")

    def test_an_origin_is_its_scheme_host_and_port_however_they_are_written(self):
        for other, status in [("HTTPS://me:pw@API.example:443/b", 0), ("https://api.example?a", 0),
                              ("http://api.example/", 2), ("https://api.example:80/", 2),
                              ("https://api.example@other.example/", 2)]:
            with self.subTest(other):
                self.batch([{"url": "https://api.example/a"}, {"url": other}], "--dry-run",
                           "--bearer", "hush", status=status)
