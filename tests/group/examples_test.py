"""The examples of falling back to a cache, and of five services in a chain."""

import re

from interop.interop import Case, need_example
from support.server import Server, reply


class Examples(Case):
    def test_the_cache_answers_only_while_the_circuit_is_open(self):
        server = self.enterContext(Server(reply(200, "fresh"), reply(404), reply(503)))
        fallback = (need_example("fallback"), server.url(), "cache", "state")
        self.assertEqual(self.run_program(*fallback), b"fresh")
        self.assertEqual(self.run_program(*fallback, status=1), b"")

        # Twenty failures in a row open the circuit at once for a client that would wait.
        self.steady("--group", "state", "--wait-for-ready", "--max-attempts", 20, "--base-delay", 0,
                    "--budget-reserve", 20, server.url(), status=1)
        self.assertEqual(self.run_program(*fallback), b"fresh")
        (self.folder / "cache").unlink()
        self.assertEqual(self.run_program(*fallback, status=1), b"")

    def test_five_layers_multiply_calls_unless_told_not_to(self):
        _headings, *lines = self.run_program(need_example("layers")).decode().splitlines()
        rows = [re.split(r"\s\s+", line) for line in lines]
        calls, at_bottom, left_ms = ({row[0]: int(row[i]) for row in rows} for i in (1, 2, 4))
        self.assertEqual((calls["naive"], at_bottom["naive"]), (1, 243))
        self.assertEqual((calls["one layer"], at_bottom["one layer"]), (1, 3))
        reserves = sum(10 * 1.1**layer for layer in range(5))
        self.assertLessEqual(at_bottom["budgets alone"], 1.1**5 * calls["budgets alone"] + reserves)
        self.assertGreater(at_bottom["budgets alone"], at_bottom["both"])
        self.assertLessEqual(at_bottom["both"], 1.1 * calls["both"] + 10)
        self.assertTrue(all(0 < ms < 20000 for ms in left_ms.values()), left_ms)
