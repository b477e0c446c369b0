"""A proxy between one worker and the database, which can go wrong in the middle of a commit."""

import contextlib
import re
import socket
import socketserver
import threading
from concurrent.futures import Future, TimeoutError

# PostgreSQL's ReadyForQuery outside a transaction: whatever came before it has been committed.
COMMITTED = b"Z\0\0\0\5I"


def orders_in(data):
    return {name.decode() for name in re.findall(rb"order-\d{7}", data)}


def hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class Caught:
    """A message that the link holds back until the end of a `with` block."""

    def __init__(self, worker):
        self.worker, self.release = worker, threading.Event()

    def cut_off_worker(self):
        hang_up(self.worker)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release.set()


class Link(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream = int(re.search(r":(\d+)/", url)[1])
        self.url = url.replace(f":{self.upstream}/", f":{self.server_address[1]}/")
        self.url += "?sslmode=disable&gssencmode=disable"
        self.delivered = set()  # the orders that the worker has been told of
        self._workers, self._traps = set(), {}
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def cut(self):
        """False if there was no connection."""
        connections = list(self._workers)
        for connection in connections:
            hang_up(connection)
        return bool(connections)

    def catch(self, what, patience_s, meanwhile=lambda: None):
        """The next "listen", "statement" that writes, "result" (the answer to one that names an order)
        or "claim" (an answer that brings orders). None if there is none in time."""
        trap = self._traps[what] = Future()
        meanwhile()
        with contextlib.suppress(TimeoutError):
            return trap.result(patience_s)
        return None if self._traps.pop(what, None) else trap.result()

    def _spring(self, what, worker):
        if trap := self._traps.pop(what, None):
            caught = Caught(worker)
            trap.set_result(caught)
            caught.release.wait()

    def finish_request(self, worker, _):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.upstream)) as database:
            for side in worker, database:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._workers.add(worker)
            asked = set()
            statements = threading.Thread(target=self._pass_statements, args=(worker, database, asked), daemon=True)
            statements.start()
            with contextlib.suppress(OSError):
                self._pass_answers(database, worker, asked)
            self._workers.remove(worker)
            hang_up(worker)
            statements.join()

    def _pass_statements(self, worker, database, asked):
        with contextlib.suppress(OSError):
            while data := worker.recv(1 << 20):
                asked |= orders_in(data)
                if b"steady.put" in data:
                    self._spring("statement", worker)
                if b"LISTEN" in data:
                    self._spring("listen", worker)
                database.sendall(data)
        with contextlib.suppress(OSError):
            database.shutdown(socket.SHUT_WR)

    def _pass_answers(self, database, worker, asked):
        while data := database.recv(1 << 20):
            # An answer starts with ParseComplete. A notification is no answer, and passes at once.
            while b"1\0\0\0\4" in data and COMMITTED not in data and (more := database.recv(1 << 20)):
                data += more
            if COMMITTED in data:
                if asked:
                    self._spring("result", worker)
                if orders_in(data) - asked:
                    self._spring("claim", worker)
                asked.clear()
            self.delivered |= orders_in(data)
            worker.sendall(data)
