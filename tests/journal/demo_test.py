"""The claims of the demo's killed run, read from its table."""

import re
import subprocess
import tempfile
import unittest

from support import BUILD


class KilledRun(unittest.TestCase):
    def test_only_the_run_without_a_journal_charges_twice(self):
        with tempfile.TemporaryDirectory() as folder:
            output = subprocess.check_output([BUILD / "tests/demo/crash"], text=True, cwd=folder,
                                             timeout=120)
        print(output)
        plain, journalled, unhonoured = (
            [int(figure) for figure in row.split()]
            for row in re.findall(r"((?: +\d+){4})$", output, re.MULTILINE))
        self.assertGreater(plain[1], 50)
        self.assertEqual(journalled[:3], [200, 0, 0])
        paid, charged_twice, unknown, _ = unhonoured
        self.assertEqual(charged_twice, 0)
        self.assertTrue(200 - paid <= unknown <= 32, output)
