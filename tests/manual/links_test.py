"""Every relative link of the docs leads to a file, and to a heading if it names one."""

import re
import unittest
from pathlib import Path

from product import SOURCE, TestInScratch, pages


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[str]:
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [target for target in targets if "://" not in target]


def broken_links(page: Path) -> list[str]:
    def resolves(link: str) -> bool:
        name, _, anchor = link.partition("#")
        file = page.parent / name if name else page
        return file.exists() and (not anchor or anchor in anchors_of(file))

    return [link for link in links_of(page) if not resolves(link)]


class Links(TestInScratch):
    def test_all_resolve(self) -> None:
        self.assertEqual([f"{p.name}: {link}" for p in pages() for link in broken_links(p)], [])

    def test_a_missing_file_or_heading_is_caught(self) -> None:
        page = self.scratch / "page.md"
        page.write_text("# A `good` one?\n[a](#a-good-one) [b](page.md#bad) [c](gone.md)")
        self.assertEqual(broken_links(page), ["page.md#bad", "gone.md"])

    def test_the_index_leads_to_every_page(self) -> None:
        index = SOURCE / "docs/README.md"
        linked = {(index.parent / link.partition("#")[0]).resolve() for link in links_of(index)}
        self.assertEqual(set(pages()) - linked, {index, SOURCE / "README.md"})
        self.assertIn("docs/README.md", links_of(SOURCE / "README.md"))


if __name__ == "__main__":
    unittest.main()
