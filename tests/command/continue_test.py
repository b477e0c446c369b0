"""-C -: a download goes on from run to run, and never joins parts of two versions."""
import os

from case import Case
from support.server import drop, hang, raw, reply

OLD, NEW = b"0123456789", b"abcdefghij"
CONTINUE = ("-C", "-", "-o", "out", "--base-delay=0")
PARTS = ["out.steady-part", "out.steady-version"]


def begun(etag='"1"', then=drop):
    return raw(f"HTTP/1.1 200 OK\r\nContent-Length: 10\r\nETag: {etag}\r\n\r\n".encode() + OLD[:4], then)


def rest(body, etag='"1"', first=4, total=10):
    return reply(206, body[first:], {"ETag": etag, "Content-Range": f"bytes {first}-{total - 1}/{total}"})


class Continuing(Case):
    def files(self):
        return sorted(os.listdir(self.folder))

    def broken_off(self, *later_steps, path="/"):
        """A server whose first download broke off for good."""
        api = self.server(begun(), reply(404), *later_steps)
        self.steady(*CONTINUE, api.url(path), status=1)
        self.assertEqual(self.read(PARTS[0]), OLD[:4])
        return api

    def test_the_next_run_asks_only_for_the_rest(self):
        self.write("out", "older")
        (self.folder / "out").chmod(0o640)
        api = self.broken_off(rest(OLD), path="/?token=hush")
        self.assertEqual((self.files(), self.read("out")), (["out", *PARTS], b"older"))
        self.assertNotIn(b"hush", self.read(PARTS[1]))
        self.assertEqual(self.steady(*CONTINUE, "-w", "%{http_code} %{size_download}",
                                     api.url("/?token=hush")), b"206 6")
        (request,) = api.requests[2:]
        self.assertEqual((request.headers["Range"], request.headers["If-Range"]), ("bytes=4-", '"1"'))
        self.assertEqual((self.files(), self.read("out")), (["out"], OLD))
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o640)

    def test_it_starts_again_without_proof(self):
        whole = reply(200, NEW, {"ETag": '"2"'})
        for name, first in (("changed", whole), ("If-Range ignored", rest(NEW, '"2"')),
                            ("another length", rest(NEW + b"k", total=11)),
                            ("a gap", rest(NEW, first=6)), ("shrunk", reply(416))):
            with self.subTest(name):
                self.steady(*CONTINUE, self.broken_off(first, whole).url())
                self.assertEqual((self.files(), self.read("out")), (["out"], NEW))

    def test_a_server_that_knows_no_ranges_sends_it_all(self):
        self.steady(*CONTINUE, self.broken_off(reply(200, OLD, {"ETag": '"1"'})).url())
        self.assertEqual(self.read("out"), OLD)

    def test_an_etag_says_nothing_about_another_url(self):
        api = self.broken_off(reply(200, NEW, {"ETag": '"1"'}))
        self.steady(*CONTINUE, api.url("/other"))
        self.assertEqual((api.requests[2].headers["Range"], self.read("out")), (None, NEW))

    def test_a_part_that_cannot_be_proved_is_not_kept(self):
        self.steady(*CONTINUE, self.server(begun('W/"1"')).url(), status=1)
        self.assertEqual(self.files(), [])

    def test_a_damaged_version_proves_nothing(self):
        for damage in (lambda text: text[:-1], lambda text: b"junk", lambda text: b""):
            api = self.broken_off(reply(200, NEW))
            self.write(PARTS[1], damage(self.read(PARTS[1])))
            self.steady(*CONTINUE, api.url())
            self.assertEqual((self.files(), self.read("out")), (["out"], NEW))

    def test_a_run_that_was_killed_is_continued_but_one_that_lives_is_left_alone(self):
        api = self.server(begun(then=hang), rest(OLD))
        process = self.start(*CONTINUE, api.url())
        self.await_true(lambda: PARTS[0] in self.files() and self.read(PARTS[0]) == OLD[:4])
        self.assert_refused("another run", *CONTINUE)
        process.kill()
        process.wait()
        self.steady(*CONTINUE, api.url())
        self.assertEqual((self.files(), self.read("out")), (["out"], OLD))

    def test_a_link_in_the_parts_place_is_not_followed(self):
        self.write("precious", "kept")
        os.symlink("precious", self.folder / PARTS[0])
        self.assert_refused(PARTS[0], *CONTINUE)
        self.assertEqual(self.read("precious"), b"kept")

    def test_other_uses_are_refused(self):
        self.assert_refused("-r OFFSET-", "-C", "400", "-o", "out")
        for flags in (("-i",), ("-r", "0-5"), ("-d", "a")):
            self.assert_refused("plain download", *CONTINUE, *flags)
