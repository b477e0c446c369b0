"""The programs in README.md and doc/ compile without a warning and link, and links lead somewhere."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest

from support import BUILD, SOURCE

PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("doc/*.md"))]
C_BLOCK = re.compile(r"^```c\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Documents(unittest.TestCase):
    def test_every_program_builds(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        command = [*shlex.split(os.environ["EXAMPLE_CC"]), "-Werror", "-o", "program", "-xc", "-",
                   "-xnone", *BUILD.glob("lib/**/.libs/libsteady*.so"),
                   *shlex.split(os.environ["EXAMPLE_LIBS"])]
        built = 0
        for page in PAGES:
            text = page.read_text()
            for block in C_BLOCK.finditer(text):
                if "int main" not in block[1]:
                    continue
                line = text.count("\n", 0, block.start(1)) + 1
                with self.subTest(f"{page.name}:{line}"):
                    subprocess.run(command, input=f'#line {line} "{page}"\n{block[1]}', text=True,
                                   cwd=folder, check=True)
                    built += 1
        self.assertGreater(built, 0)

    def test_every_link_to_a_file_leads_to_one(self):
        broken = [f"{page.name}: {target}" for page in PAGES
                  for target in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text())
                  if not (page.parent / target).exists()]
        self.assertEqual(broken, [])
