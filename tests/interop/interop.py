"""What the interop tests share: our programs, and other people's servers started on loopback."""
import functools
import json
import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support import BUILD

STEADY = BUILD / "src/steady"
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}


def need(found, what):
    if not found:
        raise unittest.SkipTest(f"{what} is missing; ./bootstrap check installs it")
    return found


def need_program(name):
    return need(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin"), name)


def need_example(name):
    program = BUILD / "examples" / name
    need(program.exists(), f"a library for examples/{name}.c")
    return program


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def scratch_folder():
    """A folder that lasts as long as the test module."""
    return Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))


@functools.cache
def certificate():
    """A file with a certificate for loopback and api.test that signs itself, and its key."""
    path = scratch_folder() / "server.pem"
    subprocess.run([need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1,DNS:api.test", "-keyout", path, "-out", path],
                   check=True, capture_output=True)
    return path


def start_server(command, is_ready, **options):
    """Runs a server until the test module ends, and returns its process."""
    log = unittest.enterModuleContext(tempfile.TemporaryFile())
    server = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                              stdout=log, stderr=log, env=ENVIRONMENT, **options)
    unittest.addModuleCleanup(server.wait)
    unittest.addModuleCleanup(server.terminate)
    limit = time.monotonic() + 60
    while not is_ready():
        if server.poll() is not None or time.monotonic() > limit:
            log.seek(0)
            raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode()}")
        time.sleep(0.005)
    return server


def listening(port):
    def is_ready():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0
    return is_ready


def serve_in_thread(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()


class LossyLink(socketserver.ThreadingTCPServer):
    """Relays to a port. limit(n) is how many bytes of the nth connection's replies get through
    before it is cut, or None for all. The request always arrives, and the server has answered it."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port, limit):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.limit = port, limit
        self.port = self.server_address[1]
        self.lock = threading.Lock()
        self.connections = self.cuts = 0
        serve_in_thread(self)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with self.lock:
            left = self.limit(self.connections)
            self.connections += 1
        with socket.create_connection(("127.0.0.1", self.upstream)) as server:
            forwarder = threading.Thread(target=self.forward, args=(client, server), daemon=True)
            forwarder.start()
            while data := server.recv(65536):
                client.sendall(data[:left])
                if left is not None and (left := left - len(data)) < 0:
                    with self.lock:
                        self.cuts += 1
                    break
            client.shutdown(socket.SHUT_RDWR)
            forwarder.join()

    @staticmethod
    def forward(client, server):
        try:
            while data := client.recv(65536):
                server.sendall(data)
            server.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    def handle_error(self, *_):
        """A client that hangs up first is no error."""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(self, *command, status=0, env=None, stdin=b""):
        done = subprocess.run([str(word) for word in command], capture_output=True, timeout=120,
                              input=stdin, cwd=self.folder, env=ENVIRONMENT | (env or {}))
        self.assertEqual(done.returncode, status, (done.stderr + done.stdout)[:2000])
        self.assertNotRegex(done.stderr, b"Sanitizer|runtime error")  # they exit with 1 too
        return done.stdout

    def steady(self, *arguments, **options):
        """Returns the body, and leaves the report in self.report."""
        body = self.run_program(STEADY, "--report", "report.json", *arguments, **options)
        self.report = json.loads((self.folder / "report.json").read_text())
        return body

    def batch(self, rows, *arguments, **options):
        (self.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        output = self.run_program(STEADY, "batch", *arguments, "rows.jsonl", **options)
        return [json.loads(line) for line in output.splitlines()]
