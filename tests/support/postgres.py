"""A private PostgreSQL cluster on loopback, in a temporary folder.

POSTGRES_BIN names the folder of other programs than the system's newest.
"""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from contextlib import ExitStack
from pathlib import Path

from support import BUILD

PATIENCE_S = 60


def find_programs():
    if os.environ.get("POSTGRES_BIN"):
        return Path(os.environ["POSTGRES_BIN"])
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if not found:
        raise unittest.SkipTest("PostgreSQL is missing; ./bootstrap check installs it")
    return found[-1].parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Database:
    """One database of a cluster, as one role reaches it."""

    def __init__(self, cluster, name, user="postgres", port=None):
        self.cluster, self.name = cluster, name
        self.url = f"postgres://{user}@127.0.0.1:{port or cluster.port}/{name}"

    def psql(self):
        return [self.cluster.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]

    def _run(self, text):
        return subprocess.run(self.psql(), input=text, text=True, capture_output=True, timeout=PATIENCE_S)

    def sql(self, text):
        """The rows, as lines with | between their columns."""
        done = self._run(text)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def error(self, text):
        """The error that the SQL must raise."""
        done = self._run(text)
        assert done.returncode != 0, f"no error, but {done.stdout!r}"
        return done.stderr

    def as_role(self, user):
        return Database(self.cluster, self.name, user)

    def behind_pgbouncer(self):
        """The same database through a pooler in transaction mode."""
        cluster, port = self.cluster, free_port()
        program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
        if not program:
            raise unittest.SkipTest("PgBouncer is missing; ./bootstrap check installs it")
        settings = cluster.folder / f"pgbouncer-{port}.ini"
        settings.write_text(
            f"[databases]\n{self.name} = host=127.0.0.1 port={cluster.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n"
            "server_round_robin = 1\nserver_login_retry = 0.1\n")
        pooler = cluster.launch([program, settings], port)
        cluster.callback(pooler.wait)
        cluster.callback(pooler.kill)
        return Database(cluster, self.name, port=port)


class Cluster(Database, ExitStack):
    """Also its database "postgres", which has the journal's schema. Settings are name=value."""

    def __init__(self, *settings):
        ExitStack.__init__(self)
        self.programs, self.port, self.settings = find_programs(), free_port(), settings
        self.numbers, self.server = itertools.count(1), None
        Database.__init__(self, self, "postgres")

    def __enter__(self):
        try:
            self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self.owner = {"cwd": self.folder}
            if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
                nobody = pwd.getpwnam("nobody")
                os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
                self.owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            subprocess.run([self.programs / "initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-A", "trust",
                            "-U", "postgres", "data"], check=True, stdout=subprocess.DEVNULL, **self.owner)
            self.callback(self.crash)
            self.start()
            self._init(self)
        except BaseException:
            self.close()
            raise
        return self

    @staticmethod
    def _init(database):
        subprocess.run([BUILD / "src/steady", "journal", "init", database.url], check=True,
                       stderr=subprocess.DEVNULL)

    def launch(self, command, port):
        with open(self.folder / "log", "ab") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.owner)
        limit = time.monotonic() + PATIENCE_S
        while subprocess.call([self.programs / "pg_isready", "-qh", "127.0.0.1", "-p", str(port), "-U", "postgres"]):
            if process.poll() is not None or time.monotonic() > limit:
                process.kill()
                raise RuntimeError(f"{command[0]} did not start:\n{(self.folder / 'log').read_text()}")
            time.sleep(0.02)
        return process

    def start(self):
        """A crash here spares the machine, so fsync is off unless a setting turns it on."""
        settings = [word for each in ("fsync=off", *self.settings) for word in ("-c", each)]
        self.server = self.launch([self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", "",
                                   "-p", str(self.port), *settings], self.port)

    def crash(self):
        """Stops it without a checkpoint or a word to its clients."""
        if self.server:
            self.server.send_signal(signal.SIGQUIT)
            self.server.wait()
        self.server = None

    def new_database(self, with_schema=True):
        database = Database(self, f"shop{next(self.numbers)}")
        self.sql(f"CREATE DATABASE {database.name}")
        if with_schema:
            self._init(database)
        return database
