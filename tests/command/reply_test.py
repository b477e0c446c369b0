"""Where the reply and the report go."""
import json
import os

from case import CHARGE, LARGE, Case
from support.server import reply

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
