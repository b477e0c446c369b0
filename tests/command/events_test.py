"""--events."""
import json
import signal

from case import CHARGE, Case
from support.server import PATIENCE_S, hang, raw, reply, reset

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nX-Request-Id: r1\r\n\r\n"


def rows(output):
    return [tuple(json.loads(line).values()) for line in output.splitlines()]


class Events(Case):
    def test_a_get_prints_each_event_once_through_cuts(self):
        api = self.server(raw(HEAD + b"data: a\n\nid: 1\nevent: put\ndata: b\ndata:\n\nid: 2\ndata: c"),
                          reset, reply(503, "busy"), raw(HEAD + b'data: "\0\xff\xc3\xa9\n\n'),
                          reply(204))
        output = self.steady("--events", "--base-delay=0", api.url())
        self.assertEqual(rows(output), [("message", None, "a"), ("put", "1", "b\n"),
                                        ("message", "1", '"\0\ufffd\xe9')])
        self.assertEqual([r.headers["Last-Event-ID"] for r in api.requests], [None] + ["1"] * 4)

    def test_a_line_is_printed_as_it_comes_and_a_signal_ends_the_stream(self):
        process = self.start("--events", self.server(raw(HEAD + b"data: a\n\n", hang)).url())
        self.assertEqual(process.stdout.readline(), b'{"event":"message","id":null,"data":"a"}\n')
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, 1), b"")

    def test_a_reader_that_stalls_does_not_outlast_the_time_limit(self):
        api = self.server(raw(HEAD + (b"data: " + b"a" * 5000 + b"\n\n") * 40, hang))
        for flags in ["--events"], [], ["-N"], ["-Ni"]:
            process = self.start(*flags, "-m", "300ms", api.url())
            self.assertEqual(process.wait(PATIENCE_S), 1)

    def test_a_reader_that_leaves_ends_the_stream(self):
        api = self.server(raw(HEAD + b"data: a\n\n"))
        process = self.start("--events", api.url())
        process.stdout.readline()
        process.stdout.close()
        process.stdout = None
        self.finish(process, 1)

    def test_a_cut_write_keeps_its_head_and_is_not_sent_again(self):
        api = self.server(raw(HEAD + b"data: a\n\ndata: b"))
        output = self.steady("--events", "--server-dedupes", "-D", "head", *CHARGE, api.url(), status=3)
        self.assertEqual((rows(output), len(api.requests)), ([("message", None, "a")], 1))
        self.assertIn(b"X-Request-Id: r1", self.read("head"))
        self.assertNotIn("--idempotency-key", self.stderr)

    def test_a_reply_of_another_kind_is_shown_and_is_no_success(self):
        api = self.server(reply(200, '{"id":"ch_1"}'))
        self.assertEqual(self.steady("--events", *CHARGE, api.url(), status=3), b'{"id":"ch_1"}')
        self.assertIn("not text/event-stream", self.stderr)
        self.assertEqual(self.steady("--events", "-f", api.url(), status=1), b"")

    def test_an_error_does_not_follow_events_to_standard_output(self):
        api = self.server(raw(HEAD + b"data: a\n\n"), reply(404, "gone"))
        self.assertEqual(len(rows(self.steady("--events", api.url(), status=1))), 1)

    def test_an_event_has_a_size_limit(self):
        api = self.server(raw(HEAD + b"data: " + b"a" * 2000, hang))
        self.steady("--events", "--max-event-size=1k", api.url(), status=1)
        self.assertIn("max-event-size", self.stderr)
        self.assertNotIn("max-response-size", self.stderr)

    def test_flags_for_one_whole_reply_are_refused(self):
        for flags in ["-o", "file"], ["-i"], ["-I"], ["--paginate"]:
            self.assert_refused("--events", "--events", *flags)
