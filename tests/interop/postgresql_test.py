"""examples/deadlock.c against a private PostgreSQL server."""
import os
import pwd
import subprocess
from pathlib import Path

from interop import Case, need, need_example, scratch_folder, start_server


def setUpModule():
    global example, tools, conninfo
    example = need_example("deadlock")
    tools = need(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), "PostgreSQL")[-1].parent
    folder = scratch_folder()
    owner = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    subprocess.run([tools / "initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "teller",
                    "data"], check=True, stdout=subprocess.DEVNULL, **owner)
    conninfo = f"host={folder} port=5432 user=teller dbname=postgres"
    start_server([tools / "postgres", "-D", "data", "-h", "", "-k", folder, "-p", 5432, "-F",
                  "-c", "deadlock_timeout=20ms"],
                 lambda: subprocess.call([tools / "pg_isready", "-qd", conninfo]) == 0, **owner)


class Deadlock(Case):
    def sql(self, text):
        return self.run_program(tools / "psql", "-XAtc", text, conninfo).decode().split()

    def test_deadlocked_transactions_all_commit_once(self):
        self.sql("CREATE TABLE accounts (name text PRIMARY KEY, cents bigint);"
                 "INSERT INTO accounts VALUES ('a', 0), ('b', 0)")
        self.assertRegex(self.run_program(example, conninfo),
                         rb"^6 transactions committed after [1-9]\d* retries")
        self.assertEqual(self.sql("SELECT cents FROM accounts ORDER BY name"), ["-297", "297"])
