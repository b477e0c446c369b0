"""Groups as the command's users meet them: --group and `steady status`."""

import fcntl
import gzip
import json
import random
import subprocess
import sys

from interop.interop import ENVIRONMENT, STEADY, Case
from support import SOURCE
from support.server import Server, reply

MEMBERS, KILLS = 16, 16


class Group(Case):
    def status(self, *arguments, **options):
        return self.run_program(STEADY, "status", *arguments, **options).decode()

    def test_status_shows_what_members_did(self):
        server = self.enterContext(Server(reply(503), reply(429, headers={"Retry-After": "30"})))
        self.steady("--group", "state", "--base-delay", 0, "--scope", "café", "--service", "shop",
                    "--max-attempts", 2, server.url(), status=1)
        origins, origin, _blank, services, service = self.status("state").splitlines()
        self.assertRegex(origin, r"^http://127.0.0.1:\d+ +café +closed +9\.1 +held [\d.]+s ")
        self.assertEqual(origins.index("CIRCUIT"), origin.index("closed"))
        counts = dict(zip(services.split(), service.split(), strict=True))
        self.assertEqual([counts[name] for name in ("SERVICE", "CALLS", "FAILED", "RETRIES")],
                         ["shop", "1", "1", "1"])
        self.assertEqual(json.loads(self.status("--json", "state"))["services"][0]["exhausted"], 1)
        self.status("--json", "--prometheus", "state", status=2)

    def stored_file_of_version_1(self):
        if sys.byteorder != "little" or sys.maxsize < 2**32:
            self.skipTest("the sample is from a 64-bit little-endian machine")
        state = self.folder / "state"
        self.steady("--group", state, self.enterContext(Server()).url())
        sample = bytearray(gzip.decompress((SOURCE / "tests/group/version1.group.gz").read_bytes()))
        this_machine = slice(24, 88)  # the mutex's size and the boot
        sample[this_machine] = state.read_bytes()[this_machine]
        state.write_bytes(sample)
        return state

    def test_an_upgrade_leaves_the_rows_of_a_member_that_has_version_1_mapped(self):
        state = self.stored_file_of_version_1()
        before = state.read_bytes()
        with open(state, "r+b") as member, Server() as server:
            fcntl.lockf(member, fcntl.LOCK_SH, 1)
            runs = [subprocess.Popen([STEADY, "--group", state, "--service", "new", server.url()],
                                     env=ENVIRONMENT) for _ in range(4)]
            self.assertEqual([run.wait() for run in runs], [0] * 4)
            services = json.loads(self.status("--json", state))["services"]
        self.assertEqual([(row["service"], row["calls"]) for row in services],
                         [("shop", 1), ("pay", 1), ("new", 4)])
        self.assertTrue(state.read_bytes()[192:len(before)] == before[192:])

    def test_a_damaged_file_of_version_1_is_refused_and_untouched(self):
        state = self.stored_file_of_version_1()
        damaged = state.read_bytes().replace(b"tenant-7", b"tenant-8")
        state.write_bytes(damaged)
        self.status(state, status=2)
        self.assertTrue(state.read_bytes() == damaged)

    def test_a_stored_file_of_version_1_is_read(self):
        state = self.stored_file_of_version_1()

        def columns(rows, *names):
            return [[row[name] for name in names] for row in rows]

        status = json.loads(self.status("--json", state))
        self.assertEqual(columns(status["origins"], "scope", "openings", "budget_tokens",
                                 "budget_reserve", "rate_per_s", "rate_cuts"),
                         [["", 1, 6.1, 25, None, 0], ["tenant-7", 0, 9.1, 10, 1, 1]])
        self.assertEqual(columns(status["services"], "service", "succeeded", "unknown", "retries",
                                 "exhausted", "slept_ms"),
                         [["shop", 0, 1, 19, 1, 0.317], ["pay", 1, 0, 1, 0, 948.829]])

    def test_status_makes_no_file(self):
        self.status("state", status=2)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_file_that_is_no_group_stops_the_call(self):
        server = self.enterContext(Server())
        notes = self.folder / "notes.txt"
        notes.write_text("my notes\n")
        for arguments in (["--group", notes, server.url()], ["status", notes]):
            done = subprocess.run([STEADY, *arguments], capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "notes.txt.*not a group")
        self.assertEqual((notes.read_text(), server.requests), ("my notes\n", []))

    def test_the_bound_holds_on_the_wire_while_members_are_killed(self):
        server = self.enterContext(Server(reply(503)))
        members = []
        chance = random.Random(1)
        for number in range(MEMBERS + KILLS):
            if len(members) == MEMBERS:
                victim = members.pop(chance.randrange(MEMBERS))
                victim.kill()
                victim.wait()
            rows = self.folder / f"rows{number}"
            rows.write_text("".join(f'{{"url": "{server.url(f"/{number}/{row}")}"}}\n'
                                    for row in range(1000)))
            members.append(self.enterContext(subprocess.Popen(
                [STEADY, "batch", "-s", "--group", "state", "--no-breaker", "--no-wait-for-ready",
                 "--base-delay", "0", "--concurrency", "1", rows],
                stdout=subprocess.DEVNULL, cwd=self.folder, env=ENVIRONMENT)))
            self.addCleanup(members[-1].kill)
            server.await_requests(len(server.requests) + 20 * (number >= MEMBERS))
        for member in members:
            member.kill()
            member.wait()

        targets = [request.target for request in server.requests]
        first_attempts = len(set(targets))
        never_arrived = MEMBERS + KILLS  # each may have died with one on its way
        retries = len(targets) - first_attempts
        self.assertLessEqual(retries, 10 + (first_attempts + never_arrived) / 10)
        self.assertGreater(retries, 0)
        self.assertIn("closed", self.status("state"))
