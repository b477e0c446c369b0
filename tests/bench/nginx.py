"""The server: nginx.conf on many loopback ports, pinned to one core."""

from __future__ import annotations

import http.client
import itertools
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from .programs import Broken, find_program

REPLY = b'{"id":"ch_1042","status":"succeeded"}'
ORIGINS = 300
PAGES = 100
ECHO_MODULE = Path("/usr/lib/nginx/modules/ngx_http_echo_module.so")


def _reserve_port() -> socket.socket:
    """Bound but not listening: nginx can share the port, and while it is down nobody takes it."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    return reserved


class Nginx:
    def __init__(self, folder: Path, core: int) -> None:
        self.folder = folder
        self.cacert = folder / "server.pem"
        self.core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._probes = 0
        self._sockets = [_reserve_port() for _ in range(ORIGINS + 2)]
        self._https, self._h2, *self._http = (each.getsockname()[1] for each in self._sockets)
        self._ports = itertools.cycle(self._http)
        self._configure()

    def _configure(self) -> None:
        listeners = [f"{self._https} ssl", f"{self._h2} ssl http2", *self._http]
        parts = {
            "modules": f"load_module {ECHO_MODULE};" if ECHO_MODULE.exists() else "",
            "listen": "".join(f"listen 127.0.0.1:{each} backlog=8192;\n" for each in listeners),
            "pages": "".join(f"{page} {page + 1};\n" for page in range(PAGES - 1)),
            "faults": "if ($fault = 503) { return 503; }\nif ($fault = drop) { return 444; }\n",
        }
        for name, text in parts.items():
            (self.folder / f"{name}.conf").write_text(text)
        shutil.copy(Path(__file__).with_name("nginx.conf"), self.folder)
        subprocess.run(
            [find_program("openssl"), "req", "-x509", "-newkey", "ec", "-nodes"]
            + ["-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=bench"]
            + ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "server.key"]
            + ["-out", self.cacert.name],
            cwd=self.folder, check=True, capture_output=True,
        )  # fmt: skip

    def start(self) -> None:
        self._probes = 0
        self._process = subprocess.Popen(
            [find_program("nginx"), "-p", self.folder, "-c", "nginx.conf"],
            preexec_fn=lambda: os.sched_setaffinity(0, {self.core}),
        )
        while self._process.poll() is None:
            try:
                self.counts()
                return
            except ConnectionRefusedError:
                time.sleep(0.005)
        raise Broken("nginx did not start")

    def send_signal(self, number: int) -> None:
        if self._process:
            self._process.send_signal(number)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def urls(self, target: str, origins: int = 1, protocol: str = "http") -> list[str]:
        """Plain ports are taken in turn, so that no run meets the last one's closing sockets."""
        if protocol != "http":
            return [f"https://127.0.0.1:{self._h2 if protocol == 'h2' else self._https}{target}"]
        return [f"http://127.0.0.1:{next(self._ports)}{target}" for _ in range(origins)]

    def counts(self) -> dict[str, int]:
        """What clients have done since the start, by the server's own count."""
        probe = http.client.HTTPConnection("127.0.0.1", self._http[-1], timeout=30)
        try:
            probe.request("GET", "/status")
            connections, _, requests = map(int, probe.getresponse().read().splitlines()[2].split())
        finally:
            probe.close()
        self._probes += 1
        return {
            "requests": requests - self._probes,
            "connections": connections - self._probes,
            "handshakes": (self.folder / "handshakes.log").stat().st_size,
        }

    def publish(self, path: str, content: bytes) -> None:
        file = self.folder / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
