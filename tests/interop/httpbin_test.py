"""What we send, as read back by httpbin's own parsers."""
import importlib.util
import json
import sys

from interop import Case, free_ports, listening, need, start_server

AWKWARD = "a&b=c +%20\"é/?#"


def setUpModule():
    global base
    need(importlib.util.find_spec("httpbin"), "python3-httpbin")
    [port] = free_ports(1)
    start_server([sys.executable, "-m", "httpbin.core", "--host", "127.0.0.1", "--port", port],
                 listening(port))
    base = f"http://127.0.0.1:{port}"


class Httpbin(Case):
    def echo(self, *arguments, path="/anything", **options):
        return json.loads(self.steady(*arguments, base + path, **options))

    def test_a_form_field_stays_text(self):
        self.assertEqual(self.echo("--data-urlencode", "note=" + AWKWARD)["form"],
                         {"note": AWKWARD})

    def test_json_arrives_with_its_key_and_deadline(self):
        seen = self.echo("--json", '{"price":19.99}', "--deadline", "100s")
        self.assertEqual(seen["json"], {"price": 19.99})
        self.assertEqual(seen["headers"]["Idempotency-Key"], self.report["idempotency_key"])
        self.assertIn(int(seen["headers"]["X-Request-Timeout-Ms"]), range(1, 100_001))

    def test_a_batchs_nested_form_is_read_back(self):
        row = {"id": 1, "url": "/post", "form": {"amount": 5, "metadata": {"note": AWKWARD}}}
        [result] = self.batch([row], "--base-url", base)
        self.assertEqual(json.loads(result["body"])["form"],
                         {"amount": "5", "metadata[note]": AWKWARD})

    def test_basic_and_bearer_credentials_are_accepted(self):
        self.assertTrue(self.echo("-u", "me:sesame", path="/basic-auth/me/sesame")["authenticated"])
        self.assertEqual(self.echo("--bearer", "t0")["headers"]["Authorization"], "Bearer t0")
        self.steady("-u", "me:wrong", base + "/basic-auth/me/sesame", status=1)
        self.assertEqual((self.report["status"], self.report["attempts"]), (401, 1))

    def test_gzip_and_deflate_are_decoded(self):
        self.assertTrue(self.echo("--compressed", path="/gzip")["gzipped"])
        self.assertTrue(self.echo("--compressed", path="/deflate")["deflated"])

    def test_relative_and_absolute_redirects_are_followed(self):
        for path in ("/relative-redirect/3", "/absolute-redirect/3"):
            self.assertEqual(self.echo("-L", path=path)["url"], base + "/get")

    def test_a_write_follows_a_307_with_its_body(self):
        seen = self.echo("-L", "--json", "[1]", path="/redirect-to?url=/post&status_code=307")
        self.assertEqual(seen["json"], [1])

    def test_a_503_is_retried_for_a_read_and_unknown_for_a_write(self):
        self.steady("--base-delay", "1ms", base + "/status/503", status=1)
        self.assertEqual((self.report["stop"], self.report["attempts"]), ("attempts", 3))
        self.steady("--json", "{}", base + "/status/503", status=3)
        self.assertEqual((self.report["stop"], self.report["attempts"]), ("unsafe", 1))

    def test_the_deadline_cuts_off_a_dripping_body(self):
        self.steady("-m", "0.3", base + "/drip?duration=60&numbytes=600&delay=0", status=1)
        self.assertEqual(self.report["stop"], "deadline")
