"""AWS signatures, checked by the rules of AWS's "Create a signed request" and not by libcurl's."""
import hashlib
import hmac
import re
from urllib.parse import parse_qsl, quote, unquote

from command.case import LARGE, Case
from support.server import reply

KEY = ("--user", "AKID:hush")
S3, SQS = "aws:amz:eu-west-1:s3", "aws:amz:eu-west-1:sqs"
QUERY = "?b=2&a-b=%7e&a=z&a=y+/&flag&&%C3%A9=*"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def signature(request, scope, names):
    path, _, query = request.target.partition("?")
    pairs = sorted((quote(name, ""), quote(value, "")) for name, value in parse_qsl(query, True))
    payload = request.headers["x-amz-content-sha256"] or sha256(request.body)
    canonical = "\n".join([
        request.method, quote(unquote(path)), "&".join(map("=".join, pairs)),
        "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";")), names, payload])
    key = b"AWS4hush"
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    text = ["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, sha256(canonical.encode())]
    return hmac.digest(key, "\n".join(text).encode(), "sha256").hex()


class Signatures(Case):
    def assert_signed(self, request):
        self.assertNotIn("hush", str(request.headers))
        scope, names, given = re.fullmatch(
            r"AWS4-HMAC-SHA256 Credential=AKID/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
            request.headers["authorization"]).groups()
        self.assertEqual(given, signature(request, scope, names))

    def test_each_kind_of_request_is_signed_as_the_server_will_check_it(self):
        self.write("large", LARGE)
        bodies = [(), ("-X", "POST"), ("--json", "{}"), ("-T", "large"), ("-H", "Accept:")]
        for scope, path in (S3, "/b/a+b=c%20$d"), (SQS, "/queue"):
            for body in bodies:
                with self.subTest(scope=scope, body=body):
                    request = self.sent("--aws-sigv4", scope, *KEY, *body, path=path + QUERY)
                    self.assert_signed(request)
                    self.assertEqual(unquote(request.target.partition("?")[0]), unquote(path))
                    self.assertEqual(sorted(parse_qsl(request.target.partition("?")[2], True)),
                                     sorted(parse_qsl(QUERY[1:], True)))
                    self.assertEqual(request.body == LARGE, "large" in body)
                    self.assertIn(request.headers["x-amz-content-sha256"],
                                  ("UNSIGNED-PAYLOAD", sha256(request.body)) if scope == S3 else (None,))

    def test_a_retry_is_signed_and_another_origin_gets_no_signature(self):
        other = self.server()
        server = self.server(reply(503), reply(307, headers={"Location": other.url()}))
        self.steady("--aws-sigv4", S3, *KEY, "-L", server.url())
        self.assert_signed(server.requests[1])
        self.assertIsNone(other.requests[0].headers["authorization"])

    def test_what_cannot_be_signed_is_not_sent(self):
        self.write("huge", bytes(17 << 20))
        self.assert_refused("aws-sigv4", "--aws-sigv4", "aws:amz:a:b:c", *KEY)
        self.assert_refused("needs the key", "--aws-sigv4", S3)
        self.assert_refused("16 MiB", "--aws-sigv4", SQS, *KEY, "-T", "huge")
