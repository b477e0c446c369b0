"""What -w prints, beyond the lines that are compared with curl."""
import json
import re

from case import CHARGE, Case
from support import SOURCE
from support.server import delay, drop, raw, reply


class WriteOut(Case):
    def variables(self, *arguments, **options):
        return json.loads(self.steady("-o/dev/null", "-w%{json}", *arguments, **options))

    def test_it_tells_the_outcome_of_a_write(self):
        api = self.server(reply(429), drop)
        found = self.variables(*CHARGE, "--base-delay=0", api.url(), status=3)
        self.assertLessEqual({"outcome": "unknown", "stop": "unsafe", "attempts": 2, "num_retries": 1,
                              "exitcode": 3, "size_upload": 14, "method": "POST",
                              "idempotency_key": api.requests[0].headers["Idempotency-Key"]}.items(),
                             found.items())
        self.assertIn("may have been applied", found["errormsg"])

    def test_json_the_manual_and_the_parser_know_the_same_variables(self):
        api = self.server()
        names = set(self.variables(api.url()))
        section = (SOURCE / "doc/command.md").read_text().split("## Variables")[1].split("\n## ")[0]
        self.assertEqual(names, set(re.findall(r"`([a-z_]+)`", section)))
        self.steady("-w", "".join(f"%{{{name}}}" for name in names), api.url())

    def test_times_count_from_the_start_of_the_attempt(self):
        api = self.server(delay(0.01, reply(302, "", {"Location": "/a"})), reply())
        found = self.variables("-L", api.url())
        order = [found[f"time_{name}"] for name in ("pretransfer", "starttransfer", "total")]
        self.assertEqual(order, sorted(order))
        self.assertGreater(found["time_redirect"], 0)
        self.assertEqual(found["time_appconnect"], 0)

    def test_a_login_is_left_out_and_any_bytes_make_valid_json(self):
        api = self.server(raw(b"HTTP/1.1 200 OK\r\nContent-Type: a/\xff\r\nA: 1\r\na: 2\r\n\r\n"))
        url = api.url().replace("//", "//me:hush@")
        self.assertNotIn("hush", str(self.variables(url)))
        self.assertEqual(json.loads(self.steady("-w%{header_json}", url)),
                         {"content-type": ["a/?"], "a": ["1", "2"]})

    def test_an_unknown_variable_is_refused_before_anything_is_sent(self):
        self.assert_refused("%{http_cod}", "-w", "%{http_cod}", *CHARGE)
        self.assert_refused("%output{}", "-w", "%output{f}")
        self.assert_refused("gone", "-w", "@gone")

    def test_losing_it_never_invites_a_second_payment(self):
        with open("/dev/full", "wb") as full:
            self.steady("-o", "out", "-w%{http_code}", *CHARGE, self.server().url(), stdout=full,
                        status=3)
        self.assertIn("do not send it again", self.stderr)
