"""The same command lines through curl and through steady, against one server.

A line names each aspect in which the two differ, and the row of doc/migrating.md that says why.
"""
import concurrent.futures
import contextlib
import gzip
import itertools
import re
import shutil
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

from case import ENVIRONMENT, STEADY, Case
from interop.interop import certificate
from support import SOURCE
from support.server import PATIENCE_S, Server, drop, raw, refusing_url, reply

CURL = shutil.which("curl")
FILE = b"".join(b"line %d\n" % n for n in range(2000))
OWN_HEADERS = {"user-agent", "idempotency-key", "x-request-timeout-ms", "x-retry-attempt"}

# $C is the program, $U and $TLS lead to the server, and $PORT/$N is the end of $U.
SAME = r"""
$C -fsSL $U/install.sh | sh
CURL_CA_BUNDLE=$CERT $C --proto '=https' --tlsv1.2 -sSf $TLS/install.sh | sh
$C --cacert $CERT --tlsv1.3 --proto -all,https -s $TLS/file
$C --proto =https -s $U/file
$C --proto =https --cacert $CERT -sL $TLS/downgrade
$C --proto -https --proto +https,-http -s $U/file
$C -s $TLS/file
$C -fsSL $U/large | cksum
$C -sS --compressed -H 'Accept-Encoding: gzip' $U/packed
$C -fLO --progress-bar $U/v1/tool.tgz
$C -s -O "$U/a%20b%2F..%2Fc.tgz?x=1/2#top"
$C -s -LO $U/latest
$C -s -O $U/file --output-dir cache/new --create-dirs; stat -c %a cache/new
$C -q -4 -fsSLo a/b/c --create-dirs $U/file
$C -s -6 http://127.0.0.1:$PORT/$N/file
$C -# -o out $U/file
$C --no-progress-meter --fail --location --remove-on-error --output out $U/missing
$C -s --fail-with-body -o out $U/missing
$C -s --fail-with-body -d amount=5 $U/missing
$C -s -C - -O $U/file
$C -s -r 5-14 $U/file
$C -si $U/file
$C -si -o out $U/file
$C -siL $U/latest
$C -sIL $U/latest
$C -fsSI $U/latest
$C -sI -o head $U/latest
$C -sL -D - -o /dev/null $U/latest
$C -sL -D head -o out $U/latest
$C -sN -D - $U/events
$C -sN -i -L $U/latest
$C -s $U/events
$C -s -o /dev/null -w '%{http_code} %{size_download}\n' 127.0.0.1:$PORT/$N/file
$C -sf localhost:$PORT/$N/file
$C -sf -o /dev/null -w '%{http_code}' $U/missing
$C -s -w '%{http_code} %{size_download} [%{content_type}]' $CLOSED
$C -sIL -o /dev/null -w '%{url_effective} %{num_redirects} %{method}' $U/latest
$C -sI -o /dev/null -w '%{redirect_url}' $U/latest
$C -sO -w '%{filename_effective} %{content_type} %header{etag} %{num_headers} %{size_header}' $U/file
$C -s -d a=1 -w '\t%{size_upload} %{http_version} %{remote_ip}:%{remote_port} 100%% \q\n' $U/echo
$C -s -o /dev/null -w '%{onerror}failed' $U/file
$C -s -w 'a%{stderr}b%{stdout}c' $U/echo
printf 'code:\n %%{response_code}\\n\n' >format; $C -s -w @format $U/echo
$C -s -o /dev/null -w '%{time_namelookup} %{time_connect} %{time_appconnect} %{time_pretransfer} %{time_redirect} %{time_starttransfer} %{time_total}' $U/file | tr 0-9 0 | tr -s 0
$C -s -o /dev/null -w '%{header_json}' $U/file | tr -d '\n'
$C -fsS --retry 2 $U/flaky
$C -fs --retry 1 --retry-delay 1 --retry-connrefused --retry-max-time 60 $U/down
$C -fs --retry 9 --retry-delay 2 --retry-max-time 1 $U/down
$C -fs --retry 1 --retry-all-errors $U/soon
$C -fs --retry 3 $U/missing
$C -s -m 0 --connect-timeout 0 --max-redirs -1 -L $U/latest
$C -s --resolve a.test:$PORT:127.0.0.1 --resolve b.test:$PORT:127.0.0.1 http://a.test:$PORT/$N/echo
http_proxy=$CLOSED $C -s --noproxy '*' $U/echo
$C -s -x $CLOSED --noproxy other.test,127.0.0.1 $U/echo
$C -s -X POST -H 'Content-Type: application/json' -H 'Authorization: Bearer t' -d '{"a":1}' $U/echo
$C -s --basic -u sk_test: -d amount=500 --data-urlencode 'note=a b&c' $U/echo
echo '{"a":1}' | $C -s --json @- -X PATCH $U/echo
$C -s -G --data-urlencode 'q=a b' -d limit=5 $U/echo
$C -sg "$U/echo?ids[1-2]={a,b}"
$C -s "$U/echo?ids[]=1"
echo text >a.txt; $C -s -F file=@a.txt -F kind=note $U/upload
echo text >a.txt; $C -s -H Expect: -T a.txt $U/folder/
$C -s -X DELETE -b a=1 -e http://from.test/ $U/echo
printf '# ours\nsilent\nheader = "A: \\"b\\""\n-d x=1\nurl: %s\n' $U/echo >flags; $C -K flags -d y=2
echo 'user = "me:pass word"' | $C -sK - $U/echo
echo 'machine a.test login a password b machine 127.0.0.1 login me password "p q"' >.netrc; $C -sn $U/echo
printf 'machine a.test\n login a\n password b\ndefault login any password p\n' >f; $C -s --netrc-file f $U/echo
echo 'machine 127.0.0.1 login me password p' >.netrc; $C -sn -u you:q $U/echo
$C -s --netrc-optional $U/echo
""".strip().splitlines()

DIFFERENT = (
    ("HTTP errors", "success", "$C -s $U/missing"),
    ("HTTP errors", "success", "$C -s $U/latest"),
    ("HTTP errors", "output", "$C -sf $U/missing; echo $?"),
    ("Time limits", "requests output success", "$C -sf -m 1 --retry 1 $U/flaky"),
    ("Retries", "requests output success", "$C -sf $U/flaky"),
    ("Retries", "requests output success", "$C -sf --retry 1 $U/dropped"),
    ("Writes", "requests output success", "$C -sf --retry 1 --retry-all-errors -d a=1 $U/flaky"),
    ("Standard output", "output", "$C -s --retry 1 $U/flaky"),
    ("Standard output", "output", "$C -s --retry 0 $U/cut"),
    ("Files", "files", "$C -s --retry 0 -o out $U/cut"),
    ("Files", "files", "$C -s -o out $U/missing || true"),
    ("Files", "requests", "$C -s -O $U/file --output-dir missing"),
    ("Continuing", "requests files", "echo other >out; $C -s -C - -o out $U/file"),
    ("Redirects", "requests output success", "$C -sL -d a=1 $U/latest"),
    ("Redirects", "requests", "$C -sL -H 'X-Api-Key: k' $U/elsewhere"),
    ("Headers", "output", "$C -s -d a=1 $U/names"),
    ("Variables", "output", "$C -s --compressed -H 'Accept-Encoding: gzip' -w %{size_download} $U/packed"),
    ("Variables", "requests output success", "$C -s -w %{local_port} $U/echo"),
    ("URLs", "requests output success", '$C -s "$U/file{1,2}"'),
    ("URLs", "requests output success", "$C -s $U/file1 $U/file2"),
    ("URLs", "requests output success", "$C -s --resolve a.test:$PORT:127.0.0.1 a.test:$PORT/$N/file"),
    ("Other flags", "requests output success", "$C -sk $TLS/file"),
    ("Other flags", "requests", "echo 'header = \"A: b\"' >.curlrc; $C -s $U/echo"),
)


def send_file(request):
    headers = {"ETag": '"1"', "Content-Type": "text/plain"}
    if "Range" not in request.headers:
        return reply(200, FILE, headers)
    first, last = request.headers["Range"].removeprefix("bytes=").split("-")
    first, last = int(first), int(last or len(FILE) - 1)
    return reply(206, FILE[first:last + 1],
                 headers | {"Content-Range": f"bytes {first}-{last}/{len(FILE)}"})


class Site:
    """Answers by the end of the path, and keeps apart the requests of each line, /N/..."""

    def __init__(self):
        self.seen = {}
        self.port = None

    def __call__(self, request):
        _, number, name = request.target.split("?")[0].split("/", 2)
        seen = self.seen.setdefault(number, [])
        seen.append(self.describe(request))
        once = {"flaky": reply(503, "busy"), "soon": reply(404), "dropped": drop}
        if name in once and len(seen) == 1:
            return once[name]
        moved = lambda to: reply(302, "moved", {"Location": to})
        return {
            "install.sh": reply(200, "echo installed >marker\n"),
            "large": reply(200, FILE * 200),
            "packed": reply(200, gzip.compress(FILE), {"Content-Encoding": "gzip"}),
            "events": reply(200, "data: 1\n\n", {"Content-Type": "text/event-stream"}),
            "echo": reply(200, request.body),
            "names": reply(200, " ".join(sorted(request.headers))),
            "missing": reply(404, "no such thing"),
            "down": reply(503),
            "cut": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart"),
            "latest": moved("v1"),
            "v1": moved(f"/{number}/v1/tool.tgz"),
            "downgrade": moved(f"http://127.0.0.1:{self.port}/{number}/file"),
            "elsewhere": moved(f"http://localhost:{self.port}/{number}/file"),
        }.get(name, send_file)

    @staticmethod
    def describe(request):
        """Without the headers by which a program names itself, and a form's random boundary."""
        headers = {name.lower(): value for name, value in request.headers.items()
                   if name.lower() not in OWN_HEADERS}
        body = request.body
        kind, _, boundary = headers.get("content-type", "").partition("; boundary=")
        if boundary:
            headers |= {"content-type": kind, "content-length": None}
            body = body.replace(boundary.encode(), b"boundary")
        return request.method, request.target, headers, body


class TlsServer(Server):
    def __init__(self, *steps):
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(certificate())
        super().__init__(*steps)

    def finish_request(self, request, client_address):
        with contextlib.suppress(OSError), self.context.wrap_socket(request, True) as secured:
            super().finish_request(secured, client_address)


@unittest.skipUnless(CURL, "curl is missing; ./bootstrap check installs it")
class BesideCurl(Case):
    def observe(self, program, number, line):
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            run = subprocess.run(
                ["bash", "-o", "pipefail", "-c", line], cwd=folder, capture_output=True,
                stdin=subprocess.DEVNULL, timeout=PATIENCE_S, env=ENVIRONMENT | {
                    "C": str(program), "HOME": folder, "N": str(number), "PORT": str(self.site.port),
                    "U": self.plain.url(f"/{number}"), "CERT": str(certificate()),
                    "TLS": self.secure.url(f"/{number}").replace("http", "https"),
                    "CLOSED": self.closed})
            self.assertNotRegex(run.stderr, b"Sanitizer|runtime error")
            files = {str(path.relative_to(folder)): path.read_bytes()
                     for path in Path(folder).rglob("*") if path.is_file()}
        return {"requests": self.site.seen.pop(str(number), []), "output": run.stdout,
                "files": files, "success": run.returncode == 0}, run.stderr

    def test_every_line_does_the_same_but_for_the_listed_differences(self):
        self.site = Site()
        self.plain = self.server(self.site)
        self.secure = self.enterContext(TlsServer(self.site))
        self.site.port, self.closed = self.plain.server_address[1], refusing_url()
        lines = [("", line) for line in SAME] + [row[1:] for row in DIFFERENT]
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            pairs = list(pool.map(
                lambda number, line: [self.observe(name, number, line) for name in (CURL, STEADY)],
                itertools.count(), (line for _, line in lines)))
        for (aspects, line), ((curl, _), (steady, stderr)) in zip(lines, pairs):
            with self.subTest(line):
                differences = {aspect: f"{curl[aspect]!r:.600} / {steady[aspect]!r:.600}"
                               for aspect in curl if curl[aspect] != steady[aspect]}
                self.assertEqual(set(differences), set(aspects.split()), (differences, stderr))
                self.assertTrue(aspects or b"steady: there is no flag" not in stderr, stderr)

    def test_the_manual_lists_exactly_those_differences(self):
        page = (SOURCE / "doc/migrating.md").read_text()
        self.assertEqual(re.findall(r"(?m)^\| \*\*(.+?)\*\* \|", page),
                         list(dict.fromkeys(reason for reason, _, _ in DIFFERENT)))

    def test_every_flag_of_curl_is_taken_or_refused_with_an_alternative(self):
        listed = r"(?m)^ +(?:(-.), )?--(?:\[no-\])?([\w.-]+)"
        theirs = re.findall(listed, subprocess.check_output([CURL, "--help", "all"], text=True))
        ours = re.findall(listed, self.steady("--help").decode())
        self.assertGreater(len(theirs), 200)
        letters = dict(ours)
        for letter, name in theirs:
            with self.subTest(name):
                if any(name == other for _, other in ours):
                    self.assertTrue(not letter or letters.get(letter) == name
                                    or name == "show-headers")  # the later name of --include
                    continue
                for flag in filter(None, (letter, f"--{name}")):
                    self.steady(flag, status=2)
                    self.assertRegex(self.stderr, f"no flag {re.escape(flag)}: (?!see --help)")
