"""`steady worker` under a supervisor, and the faults that can befall it."""

import contextlib
import math
import os
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import Future, wait

from link import Link
from support import BUILD
from support.server import drop

LEASE_S = 1
# Long enough for another worker to take over, and for the application to act on what it reports.
ABSENCE_S = 2.2 * LEASE_S
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
DID_NOT_START = 2


class Worker:
    """Each fault is a method, which returns false if it found nothing to strike."""

    def __init__(self, url, flags):
        self.link, self.log = Link(url), tempfile.TemporaryFile()
        self.name, self.traps = f"worker/{self.link.server_address[1]}", []
        self.command = [BUILD / "src/steady", "worker", "--lease", f"{LEASE_S}s", "--concurrency", "8",
                        "-H", f"User-Agent: {self.name}", *flags, self.link.url]
        self.lock = threading.Lock()
        self.frozen_with, self.thawed_s = set(), 0
        self._start()

    def _start(self):
        self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=self.log,
                                        stderr=self.log, env=ENVIRONMENT)

    def output(self):
        return os.pread(self.log.fileno(), 1 << 26, 0).decode(errors="replace")

    def supervise(self):
        """Only a worker that started while the database was away may have ended by itself."""
        with self.lock:
            if (status := self.process.poll()) is not None:
                assert status == DID_NOT_START, f"a worker ended with {status}: {self.output()[-2000:]}"
                self._start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.link.__exit__(*exception)
        self.log.close()

    def may_yet_send(self, order):
        """No lease can stop a request whose sender froze between its look at the clock and its write.
        A real sweep allows for that by waiting for hours."""
        return order in self.frozen_with and time.monotonic() < self.thawed_s + LEASE_S

    def kill(self):
        self.supervise()
        with self.lock:
            self.process.kill()
            self.process.wait()
            self.link.delivered = set()
            self._start()
        return True

    def freeze(self):
        self.thawed_s = math.inf
        with self.lock:
            self.process.send_signal(signal.SIGSTOP)
            self.frozen_with = set(self.link.delivered)
            time.sleep(ABSENCE_S)
            self.process.send_signal(signal.SIGCONT)
        self.thawed_s = time.monotonic()
        return True

    def cut(self):
        return self.link.cut()

    def _catch(self, what, then):
        if caught := self.link.catch(what, LEASE_S):
            with caught:
                then(caught)
        return bool(caught)

    def freeze_in_a_claim(self):
        return self._catch("claim", lambda _: self.freeze())

    def stall_a_claim(self):
        return self._catch("claim", lambda _: time.sleep(ABSENCE_S))

    def lose_the_answer_to_a_claim(self):
        return self._catch("claim", lambda caught: caught.cut_off_worker())

    def lose_the_answer_to_a_result(self):
        return self._catch("result", lambda caught: caught.cut_off_worker())

    def intercept(self, request, knows_key):
        """For the provider: what to do in place of answering this worker, if anything."""
        with contextlib.suppress(IndexError):
            if request.headers["User-Agent"] == self.name:
                arrived, heal = self.traps.pop()
                arrived.set_result(knows_key)
                return lambda _: heal.wait() and drop
        return None

    def partition(self):
        """In mid-call it hears from neither side. The provider is back first, and invites a retry."""
        arrived, heal = Future(), threading.Event()

        def outlast_the_key(_caught):
            limit_s = time.monotonic() + 2 * ABSENCE_S
            time.sleep(ABSENCE_S)
            while arrived.result()() and time.monotonic() < limit_s:
                time.sleep(0.05)
            heal.set()
            time.sleep(0.3)

        self.traps.append((arrived, heal))
        has_struck = wait([arrived], LEASE_S).done and self._catch("statement", outlast_the_key)
        self.traps.clear()
        heal.set()
        return has_struck

    def commit_late(self):
        """The statement reaches the database after the worker has given up on it and tried again."""
        return self._catch("statement", lambda caught: (caught.cut_off_worker(), time.sleep(0.4)))
