"""Files of flags (-K) and of logins (-n), and the names that -O makes."""
import base64
import os

from case import CHARGE, Case
from support.server import reply


def login(request):
    value = request.headers["Authorization"]
    return value and base64.b64decode(value.removeprefix("Basic ")).decode()


class Config(Case):
    def test_every_spelling_of_a_line(self):
        self.write("k", r'''
            # a comment
            -sS
            --header "A: 1"
            header = "B: \"2\"\\"   # after a value
            header: C:3
            -H D:4
            -HE:5
            --header=F:6
            no-location
            breaker = false
            data-raw = "a\tb\n"
            data-raw = ""
            data-raw = "-s"
        ''')
        request = self.sent("-K", "k")
        self.assertEqual([request.headers[name] for name in "ABCDEF"],
                         ["1", '"2"\\', "3", "4", "5", "6"])
        self.assertEqual(request.body, b"a\tb\n&&-s")

    def test_its_flags_count_where_it_is_named(self):
        self.write("outer", "-d 2\nconfig = inner\n-d 4")
        self.write("inner", "-d 3")
        self.assertEqual(self.sent("-d1", "-sKouter", "-d", "5", "--config=inner", "--").body,
                         b"1&2&3&4&5&3")

    def test_a_file_as_people_save_it_is_ordinary(self):
        for start, end in (("\ufeff", "\r\n"), ("", "\r"), ("\n\n", " \t\n")):
            self.write("k", f'{start}data = a{end}\tdata\t=\t"b c"{end}')
            self.assertEqual(self.sent("-K", "k").body, b"a&b c")

    def test_a_bad_line_is_located_without_being_shown(self):
        for line, cause in (("header = X-Key: hush", "double quotes"),
                            ('user = "me:hush', "not closed"), ("user = \u201cme:hush\u201d", "typeset"),
                            ("https://me:hush@a.test/", "url ="), ("-s hush", "takes none"),
                            ("silent = hush", "no value"), ("-H", "takes HEADER"),
                            ("insecure", "--cacert"), ("user\u00a0= hush", "no-break"),
                            ('-H "Authorization: Bearer\u00a0hush"', "no-break"), ("config = k", "nest")):
            self.write("k", f"silent\n{line}\n")
            self.assert_refused(cause, "-K", "k")
            self.assertIn("k, line 2", self.stderr)
        self.assert_refused("gone", "-K", "gone")

    def test_a_batch_takes_one_too(self):
        api = self.server()
        self.write("k", f"base-url = {api.url()}\nbearer = hush")
        self.steady("batch", "-K", "k", "--no-journal", "-", feed=b'{"id":"a","url":"/a"}')
        self.assertEqual(api.requests[0].headers["Authorization"], "Bearer hush")


class Netrc(Case):
    def login(self, text, *flags):
        self.write(".netrc", text)
        return login(self.sent("-n", *flags, env={"HOME": str(self.folder)}))

    def test_the_hosts_first_entry_comes_before_the_default(self):
        self.assertEqual(self.login("default login any password p\n"
                                    "machine 127.0.0.11 login near password p\n"
                                    "machine 127.0.0.1 password first login me\n"
                                    "machine 127.0.0.1 login me password second"), "me:first")
        self.assertIsNone(self.login("machine a.test login me password p"))

    def test_no_field_is_borrowed_from_another_entry(self):
        self.assertEqual(self.login("machine a.test login a password hush\n"
                                    "machine 127.0.0.1 login me\ndefault password hush"), "me:")

    def test_comments_macros_quotes_and_keywords_as_values(self):
        self.assertEqual(self.login(
            "\ufeff# machine 127.0.0.1 login old\r\nmacdef init\r\nmachine 127.0.0.1 login macro\r\n\r\n"
            'machine 127.0.0.1 # ours\r\n\tlogin machine account a\r\n\tpassword "#a \\"b"\r\n'),
            'machine:#a "b')
        self.assertEqual(self.login("machine 127.0.0.1 login me password #1"), "me:#1")

    def test_a_user_in_the_url_chooses_among_entries(self):
        self.write("f", "machine 127.0.0.1 login a password 1 machine 127.0.0.1 login b password 2")
        api = self.server()
        self.steady("--netrc-file", "f", api.url().replace("//", "//b@"))
        self.steady("--netrc-file", "f", "--base-url", api.url(), "/relative")
        self.assertEqual(list(map(login, api.requests)), ["b:2", "a:1"])

    def test_the_login_stays_with_its_origin_and_out_of_messages(self):
        self.write("f", "default login me password hush-hush-hush")
        other = self.server(reply(200))
        api = self.server(reply(302, "", {"Location": other.url()}),
                          reply(401, '{"error":"hush-hush-hush is wrong"}',
                                {"Content-Type": "application/json"}))
        self.steady("-L", "--netrc-file", "f", api.url())
        self.assertIsNone(login(other.requests[0]))
        self.steady("-v", "--netrc-file", "f", api.url(), status=1)
        self.assertIn("is wrong", self.stderr)
        self.assertNotIn("hush", self.stderr)

    def test_a_bad_file_is_located_without_being_shown(self):
        for text, cause in (("password two hush", "keyword"), ('password "hush', "not closed"),
                            ("password", "missing"), ("password\u00a0hush", "no-break"),
                            ("password \u201chush\u201d", "typeset")):
            self.write("f", f"machine 127.0.0.1\nlogin me {text}")
            self.assert_refused(cause, "--netrc-file", "f")
            self.assertIn("f, line 2", self.stderr)
        self.assert_refused(".netrc", "-n", env={"HOME": str(self.folder)})


class RemoteNames(Case):
    def test_a_name_stays_inside_the_folder(self):
        api = self.server(reply(200, "x", {"Content-Disposition": 'attachment; filename="../y"'}))
        for path in ("/..%2F..%2Fa", "/x/..\\..\\b", "/-", "/c?to=/../d#/e"):
            self.steady("-O", "--output-dir", "in", "--create-dirs", api.url(path))
        self.assertEqual(self.steady("-O", api.url("/-")), b"")
        self.assertEqual(sorted(os.listdir(self.folder / "in")), ["-", "..%2F..%2Fa", "b", "c"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["-", "in"])

    def test_a_url_without_a_name_is_refused(self):
        api = self.server()
        for path in ("", "/", "/a/..", "/a/.", "/?name=a", "/a\\.."):
            self.steady("-O", api.url(path), status=2)
            self.assertIn("-o FILE", self.stderr)
        self.assertEqual(api.requests, [])
        self.assert_refused("exclude", "-O", "-o", "x")

    def test_the_name_is_checked_like_that_of_any_output(self):
        self.steady("-O", "--report", "a", *CHARGE, self.server().url("/a"), status=2)
        self.assertIn("same file", self.stderr)
        self.write("file", "")
        self.assert_refused("file/b", "--create-dirs", "-o", "file/b/c")


class Urls(Case):
    def test_a_glob_is_refused_unless_it_is_turned_off(self):
        api = self.server()
        for path in ("/{a,b}", "/{id}", "/[1-3]", "/[a-z:2]", "/\\[a\\]"):
            self.steady(api.url(path), status=2)
            self.assertIn("-g", self.stderr)
        self.assertEqual(api.requests, [])
        self.assertEqual(self.sent(path="/?filter[last-name]=a").target, "/?filter[last-name]=a")

    def test_only_a_loopback_host_may_go_without_a_scheme(self):
        api = self.server()
        port = api.server_address[1]
        for url in (f"LocalHost:{port}", f"me:p@127.0.0.1:{port}/?to=http://a", f"a.localhost:{port}"):
            self.steady(url)
        proxy = self.server()
        for url in ("a.test", "localhost.a.test", "127.0.0.1.a.test", "localhost:80@a.test", "/localhost"):
            self.steady("-x", proxy.url(), url, status=2)
            self.assertIn("https://", self.stderr)
        self.assertEqual((len(api.requests), proxy.requests), (3, []))
