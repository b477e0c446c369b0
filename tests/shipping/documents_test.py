"""The manual's links lead somewhere. tests/interop/recipes_test.py runs its programs."""

import re
import unittest

from support import SOURCE

PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("doc/**/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, path, anchor):
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


class Documents(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading_that_exist(self):
        broken = [f"{page.name}: {path}#{anchor}" for page in PAGES
                  for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())
                  if not leads_somewhere(page, path, anchor)]
        self.assertEqual(broken, [])

    def test_every_page_that_the_code_names_exists(self):
        sources = [path for folder in ("examples", "include", "lib", "src", "tests")
                   for path in (SOURCE / folder).rglob("*") if path.suffix in (".c", ".h", ".py", ".sql", ".yml")]
        missing = [f"{path.name}: {page}" for path in sources
                   for page in re.findall(r"\bdoc/[\w/-]+\.md", path.read_text()) if not (SOURCE / page).exists()]
        self.assertEqual(missing, [])
