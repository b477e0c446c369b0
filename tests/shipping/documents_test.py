"""The manual's links lead somewhere. tests/interop/recipes_test.py runs its programs."""

import re
import unittest

from support import SOURCE

PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("doc/*.md"))]


class Documents(unittest.TestCase):
    def test_every_link_to_a_file_leads_to_one(self):
        broken = [f"{page.name}: {target}" for page in PAGES
                  for target in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text())
                  if not (page.parent / target).exists()]
        self.assertEqual(broken, [])
