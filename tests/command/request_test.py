"""What curl's flags put on the wire."""
import email
import os
import random
import urllib.parse

from case import CHARGE, LARGE, Case
from support.server import drop, reply

FORM = "application/x-www-form-urlencoded"


def parts(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    return [(part.get_param("name", header="Content-Disposition"), part.get_filename(),
             part.get("Content-Type"), part.get_payload(decode=True))
            for part in email.message_from_bytes(head + request.body).get_payload()]


class Data(Case):
    def test_pieces_are_joined_and_each_flag_reads_a_file_its_own_way(self):
        self.write("f", "\ufeffb=1\r\n&c=2\n")
        request = self.sent("-d", "a=1 2", "-d@f", "--data-raw", "@f", "--data-binary", "@f")
        self.assertEqual((request.method, request.headers["Content-Type"]), ("POST", FORM))
        self.assertEqual(request.body, b"a=1 2&b=1&c=2&@f&" + self.read("f"))

    def test_each_form_of_data_urlencode(self):
        self.write("f", b"x\0\n")
        forms = ("a&b", "=c=d", "e=f g+é", "@f", "h@f", "to=me@here")
        request = self.sent(*(word for form in forms for word in ("--data-urlencode", form)))
        self.assertEqual(request.body, b"a%26b&c%3Dd&e=f+g%2B%C3%A9&x%00%0A&h=x%00%0A&to=me%40here")

    def test_any_bytes_survive_data_urlencode(self):
        noise = random.Random(1).randbytes(500_000)
        body = self.sent("--data-urlencode", "v@-", feed=noise).body
        self.assertEqual(urllib.parse.unquote_to_bytes(body.replace(b"+", b" ")), b"v=" + noise)

    def test_json_sets_two_headers_that_the_user_can_replace(self):
        request = self.sent("--json", "@-", "--json", "2]", feed="\ufeff[1,\n".encode())
        self.assertEqual(request.body, b"[1,\n2]")
        self.assertEqual([request.headers["Content-Type"], request.headers["Accept"]],
                         ["application/json"] * 2)
        headers = self.sent("-H", "content-type: a/b", "-H", "accept: c/d", *CHARGE).headers
        self.assertEqual([headers.get_all("Content-Type"), headers.get_all("Accept")],
                         [["a/b"], ["c/d"]])

    def test_empty_data_is_still_a_post(self):
        request = self.sent("-d", "")
        self.assertEqual((request.method, request.headers["Content-Length"]), ("POST", "0"))

    def test_get_moves_data_to_the_query(self):
        request = self.sent("-G", "-d", "b=2", "--url-query", "c=x y", "--url-query", "+d=%20",
                            path="/p?a=1#top")
        self.assertEqual((request.method, request.target, request.body),
                         ("GET", "/p?a=1&b=2&c=x+y&d=%20", b""))
        self.assert_refused("--data-urlencode", "-G", "-d", "a=#1")

    def test_the_method_can_be_chosen(self):
        self.assertEqual(self.sent("-XPATCH", *CHARGE).method, "PATCH")
        self.assertEqual(self.sent("--request=DELETE").method, "DELETE")


class Uploads(Case):
    def test_a_files_name_completes_a_url_that_lacks_one(self):
        (self.folder / "d").mkdir()
        self.write("d/a b?", "text")
        for path, target in (("", "/a%20b%3F"), ("/up/?k=/", "/up/a%20b%3F?k=/"), ("/as", "/as")):
            request = self.sent("-T", "d/a b?", path=path)
            self.assertEqual((request.method, request.target, request.body),
                             ("PUT", target, b"text"))
        self.assertNotIn("Content-Type", request.headers)

    def test_a_pipe_is_repeated_whole_and_leaves_no_file(self):
        for flags in (("-T", "-"), ("-T", "/dev/stdin"), ("--idempotent", "--data-binary", "@-")):
            api = self.server(drop, reply())
            self.steady(*flags, "--base-delay=0", api.url("/x"), feed=LARGE,
                        env={"TMPDIR": str(self.folder)})
            self.assertEqual([r.body == LARGE for r in api.requests], [True, True])
            self.assertEqual(os.listdir(self.folder), [])

    def test_standard_input_is_sent_from_where_it_stands(self):
        self.write("f", LARGE)
        for offset in (0, 7):
            with open(self.folder / "f", "rb") as file:
                file.seek(offset)
                self.assertTrue(self.sent("-T-", stdin=file).body == LARGE[offset:])

    def test_a_file_without_a_true_size_is_read_to_its_end(self):
        self.assertIn(b"Name:", self.sent("-T", "/proc/self/status").body)

    def test_input_that_cannot_be_had_whole_is_named(self):
        for flags in (("-T", "gone"), ("-d", "@gone"), ("-F", "a=@gone"), ("-H", "@gone"),
                      ("--data-urlencode", "a@gone"), ("--cacert", "gone")):
            self.assert_refused("gone", *flags)
        self.assert_refused("directory", "-T", self.folder)
        self.assert_refused("only once", "-H", "@-", "-d", "@-")
        self.assert_refused("TMPDIR", "-T-", feed=LARGE, env={"TMPDIR": "gone"})
        self.assert_refused("standard input", "-d@-", preexec_fn=lambda: os.close(0))


class Multipart(Case):
    def test_each_form_of_a_field(self):
        self.write("a.PNG", b"\0\xff")
        self.write("t", "words")
        fields = ("a=b=c", "i=@a.PNG", "t=<t", r'q="x;\"y"', 'f=@a.PNG;filename="n;m"',
                  "j={};type=application/json; charset=utf-8")
        request = self.sent(*(f"-F{field}" for field in fields), "--form-string", "s=@t;x")
        self.assertEqual(parts(request), [
            ("a", None, None, b"b=c"), ("i", "a.PNG", "image/png", b"\0\xff"),
            ("t", None, None, b"words"), ("q", None, None, b'x;"y'),
            ("f", "n;m", "image/png", b"\0\xff"),
            ("j", None, "application/json; charset=utf-8", b"{}"), ("s", None, None, b"@t;x")])

    def test_large_files_and_pipes_are_repeated_whole(self):
        text = b"0123456789" * 120_000
        self.write("f", text)
        api = self.server(reply(429), reply())
        self.steady("-Fa=@f", "-Fb=@-", "--base-delay=0", api.url(), feed=text)
        self.assertTrue(api.requests[0].body == api.requests[1].body)
        self.assertEqual([part[3] == text for part in parts(api.requests[1])], [True, True])

    def test_a_given_content_type_keeps_the_boundary(self):
        request = self.sent("-H", "Content-Type: multipart/form-data", "-Fa=b")
        self.assertEqual(parts(request), [("a", None, None, b"b")])

    def test_no_part_of_a_value_is_dropped_in_silence(self):
        self.assert_refused("--form-string", "-F", "note=paid; hush")
        self.assert_refused("NAME=VALUE", "-F", "hush")


class Headers(Case):
    def test_the_command_names_itself_unless_told_not_to(self):
        self.assertRegex(self.sent().headers["User-Agent"], r"^steady/\d")
        self.assertIsNone(self.sent("-A", "").headers["User-Agent"])
        self.assertIsNone(self.sent("-HUser-Agent:").headers["User-Agent"])

    def test_headers_are_repeated_removed_and_emptied(self):
        headers = self.sent("-HA: 1", "-Ha:2", "-HAccept:", "-HEmpty;", "-HContent-Type:", "-dx",
                            "-A", "one", "-A", "two", "-b", "a=1", "-b", "b=2").headers
        self.assertEqual([headers.get_all(name) for name in
                          ("A", "Accept", "Empty", "Content-Type", "User-Agent", "Cookie")],
                         [["1", "2"], None, [""], None, ["two"], ["a=1; b=2"]])

    def test_range_and_referer(self):
        headers = self.sent("-r", "5-", "-e", "http://a/;auto").headers
        self.assertEqual([headers["Range"], headers["Referer"]], ["bytes=5-", "http://a/"])
        self.assert_refused("--range", "-r", "5")

    def test_a_file_as_people_save_it_is_ordinary(self):
        self.write("h", "\ufeffA: 1 \r\n\r\n  B: 2")
        self.write("token", "\ufeffhush\r\n\r\n")
        headers = self.sent("-H", "@h", "--bearer-file", "token").headers
        self.assertEqual([headers["A"], headers["B"], headers["Authorization"]],
                         ["1", "2", "Bearer hush"])

    def test_a_bad_header_is_located_without_being_shown(self):
        self.write("h", "A: 1\nhush\n")
        self.write("wide", "A: hush".encode("utf-16"))
        self.assert_refused("h, line 2", "-H", "@h")
        self.assert_refused("UTF-8", "-H", "@wide")
        self.assert_refused("1 MiB", "-H", "@-", feed=b"A: hush" * 200_000)
        self.assert_refused("Name: value", "-H", "hush")
        self.assert_refused("X-Token", "-H", "X-Token: hush\r\nB: c")
        self.assert_refused("header", "-H", "Authorization Bearer hush:1")

    def test_secrets_come_from_the_environment(self):
        env = {"WHO": "me:hush", "KEY": "hush", "EMPTY": ""}
        headers = self.sent("--user-env", "WHO", "--header-env", "X-Key=KEY", env=env).headers
        self.assertEqual([headers["Authorization"], headers["X-Key"]],
                         ["Basic bWU6aHVzaA==", "hush"])
        self.assert_refused("EMPTY", "--bearer-env", "EMPTY", env=env)
        self.assert_refused("unset", "--bearer-env", "hush")

    def test_a_certificates_password_follows_a_colon(self):
        self.assert_refused("gone.pem", "--cert", "gone.pem:hush")
