"""Where the reply and the report go."""
import json
import os

from case import CHARGE, LARGE, Case
from support.server import drop, hang, raw, reply

HEAD = b"HTTP/1.1 200 Status\r\nContent-Length: 4\r\nX-A: b\r\n\r\n"
FINE = reply(200, "fine", {"X-A": "b"})


class Replies(Case):
    def test_only_the_last_replys_headers_are_shown(self):
        api = self.server(reply(503, "busy", {"X-Old": "1"}), FINE)
        self.assertEqual(self.steady("-i", "--base-delay=0", api.url()), HEAD + b"fine")
        self.assertEqual(self.steady("-I", api.url()), HEAD)
        self.assertEqual(api.requests[-1].method, "HEAD")

    def test_headers_can_go_to_a_file(self):
        api = self.server(FINE)
        self.assertEqual(self.steady("-io", "both", "-D", "head", api.url()), b"")
        self.assertEqual((self.read("both"), self.read("head")), (HEAD + b"fine", HEAD))
        self.assertEqual(self.steady("-D-", "-o-", api.url()), HEAD + b"fine")
        self.assertEqual(self.steady("-D-", "-o/dev/null", api.url()), HEAD)

    def test_a_failures_body_is_printed_unless_fail_is_given(self):
        api = self.server(reply(404, "no such thing"))
        self.assertEqual(self.steady(api.url(), status=1), b"no such thing")
        self.assertEqual(self.steady("-o-", api.url(), status=1), b"no such thing")
        self.assertEqual(self.steady("-fsSL", api.url(), status=1), b"")

    def test_a_failure_leaves_the_old_file(self):
        self.write("out", "old")
        for flags in ("-o", "-io"):
            self.steady(flags, "out", self.server(reply(404, "new")).url(), status=1)
            self.assertEqual((os.listdir(self.folder), self.read("out")), (["out"], b"old"))

    def test_output_streams_past_the_size_limit(self):
        api = self.server(reply(200, LARGE))
        limit = ("--max-response-size", "1k", api.url())
        self.assertEqual(self.steady(*limit, status=1), b"")
        self.assertTrue(self.steady("-o", "-", *limit) == LARGE)
        self.steady("-o", "out", *limit)
        self.assertTrue(self.read("out") == LARGE)

    def test_a_reader_that_does_not_block_gets_everything(self):
        api = self.server(reply(200, LARGE))
        self.assertTrue(self.steady(api.url(), preexec_fn=lambda: os.set_blocking(1, False))
                        == LARGE)

    def test_an_errors_body_is_saved_when_asked_for(self):
        self.write("out", "old")
        self.steady("--fail-with-body", "-o", "out", *CHARGE, self.server(reply(422, "why")).url(),
                    status=1)
        self.assertEqual(self.read("out"), b"why")

    def test_a_redirect_answers_a_head_but_not_one_that_was_to_be_followed(self):
        api = self.server(reply(302, "", {"Location": "/again"}))
        self.assertIn(b"Location: /again", self.steady("-fI", api.url()))
        self.assertEqual(self.stderr, "")
        printed = self.steady("-I", "-o/dev/null", "-w%{outcome} %{stop}", "--report=report", api.url())
        self.assertEqual(printed, b"succeeded done")
        self.assertEqual([self.report()[name] for name in ("outcome", "stop", "status", "message")],
                         ["succeeded", "done", 302, "the call succeeded"])
        self.steady("-IL", api.url(), status=1)
        self.steady("-I", "-XPOST", api.url(), status=3)

    def test_only_the_last_attempts_redirects_are_shown(self):
        moved = lambda to: reply(307, "", {"Location": to})
        api = self.server(moved("/a"), moved("/b"), reply(503), moved("/c"), FINE)
        self.assertEqual(self.steady("-iL", "--base-delay=0", api.url()),
                         b"HTTP/1.1 307 Status\r\nContent-Length: 0\r\nLocation: /c\r\n\r\n"
                         + HEAD + b"fine")


def cut_short(body, length, *headers, then=drop):
    lines = "".join(f"{line}\r\n" for line in (f"Content-Length: {length}", *headers))
    return raw(f"HTTP/1.1 200 Status\r\n{lines}\r\n".encode() + body, then)


class Spooling(Case):
    def test_a_large_reply_that_broke_off_is_printed_once_and_whole(self):
        for folder in (self.folder, self.folder / "gone"):
            api = self.server(cut_short(LARGE[::-1], len(LARGE) + 1), reply(200, LARGE))
            self.assertTrue(self.steady("--base-delay=0", api.url(), env={"TMPDIR": str(folder)})
                            == LARGE)
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_reply_that_never_came_whole_is_not_printed(self):
        api = self.server(cut_short(b"rm -rf /tmp/", 99))
        self.assertEqual(self.steady("--base-delay=0", api.url(), status=1), b"")
        self.assertEqual(len(api.requests), 3)

    def test_a_reply_that_was_resumed_is_shown_as_the_200_that_it_is(self):
        rest = reply(206, "ne", {"ETag": '"1"', "Content-Range": "bytes 2-3/4"})
        api = self.server(cut_short(b"fi", 4, 'ETag: "1"'), rest)
        self.assertEqual(self.steady("-i", "-w", " %{http_code} %{size_download}", api.url()),
                         b'HTTP/1.1 200 Status\r\nContent-Length: 4\r\nETag: "1"\r\n\r\nfine 200 4')

    def test_there_is_no_size_limit_unless_one_is_set(self):
        size = 65 << 20
        with open(self.folder / "out", "wb") as out:
            self.steady(self.server(reply(200, bytes(size))).url(), stdout=out)
        self.assertEqual((self.folder / "out").stat().st_size, size)

    def test_a_rule_sees_the_body_wherever_it_goes(self):
        api = self.server(reply(200, '{"ok":false}'))
        declined = ("--rules", "200 ok=false declined", *CHARGE, api.url())
        self.assertEqual(self.steady(*declined, status=1), b'{"ok":false}')
        self.assertEqual(self.steady("-N", *declined, status=1), b'{"ok":false}')
        self.assertEqual(self.steady("-f", *declined, status=1), b"")
        for flags in (("-o", "out"), ("-io", "out")):
            self.steady(*flags, *declined, status=1)
        self.assertEqual(os.listdir(self.folder), [])
        self.steady("--fail-with-body", "-o", "out", *declined, status=1)
        self.assertEqual(self.read("out"), b'{"ok":false}')


class Streaming(Case):
    def test_a_body_arrives_before_its_end(self):
        for kind, flags in (("text/plain", ("-N",)), ("Text/Event-Stream; charset=utf-8", ()),
                            ("application/x-ndjson", CHARGE), ("text/plain", ("-N", "-D-")),
                            ("text/plain", ("-o-", "-i"))):
            with self.subTest(flags):
                api = self.server(cut_short(b"first\n", 99, f"Content-Type: {kind}", then=hang))
                process = self.start(*flags, api.url())
                lines = []
                while (line := process.stdout.readline()) not in (b"first\n", b""):
                    lines.append(line)
                self.assertEqual(len(lines), 4 if {"-D-", "-i"} & set(flags) else 0)
                self.assertEqual((line, process.poll()), (b"first\n", None))

    def test_what_was_printed_is_never_printed_again(self):
        api = self.server(cut_short(b"first\n", 99, "Content-Type: text/event-stream"))
        self.assertEqual(self.steady("--base-delay=0", api.url(), status=1), b"first\n")
        self.assertEqual(len(api.requests), 1)

    def test_the_head_of_an_attempt_that_brought_nothing_is_not_printed(self):
        api = self.server(cut_short(b"", 99), FINE)
        self.assertEqual(self.steady("-Ni", "--base-delay=0", api.url()), HEAD + b"fine")


class Reports(Case):
    def test_a_report_names_the_key_and_each_attempt(self):
        api = self.server(reply(429), reply(201))
        self.steady("--report", "report", "--base-delay=0", *CHARGE, api.url())
        report = self.report()
        self.assertEqual([report[name] for name in ("outcome", "stop", "status", "attempts")],
                         ["succeeded", "done", 201, 2])
        self.assertEqual(report["idempotency_key"], api.requests[1].headers["Idempotency-Key"])
        self.assertEqual(len(report["history"]), 2)
        self.assertEqual(os.listdir(self.folder), ["report"])

    def test_a_report_keeps_its_files_mode_and_links(self):
        api = self.server()
        for link in (os.symlink, os.link):
            self.write("report", "old" * 1000)
            (self.folder / "report").chmod(0o640)
            link(self.folder / "report", self.folder / link.__name__)
            self.steady("--report", link.__name__, api.url())
            self.assertEqual(self.report()["outcome"], "succeeded")
            self.assertEqual((self.folder / "report").stat().st_mode & 0o777, 0o640)

    def test_a_report_follows_the_body_on_a_redirected_standard_output(self):
        with open(self.folder / "out", "wb") as out:
            self.steady("--report", "/dev/stdout", self.server(FINE).url(), stdout=out)
        self.assertEqual(self.read("out")[:4], b"fine")
        self.assertEqual(json.loads(self.read("out")[4:])["status"], 200)

    def test_an_unwritable_file_is_named_before_anything_is_sent(self):
        (self.folder / "folder").mkdir()
        for flag in ("--report", "--metrics", "--spans", "-o", "-io", "-D"):
            self.assert_refused("gone/x", flag, "gone/x", *CHARGE)
            self.assert_refused("folder", flag, "folder", *CHARGE)

    def test_two_outputs_cannot_replace_one_file(self):
        self.assert_refused("same file", "-o", "x", "--report", "x")
        self.assert_refused("same file", "--metrics", "x", "-D", "./x")
        self.assert_refused("same file", "--group", "x", "--report", "x")
        self.steady("-o", "/dev/null", "--report", "/dev/null", self.server().url())
