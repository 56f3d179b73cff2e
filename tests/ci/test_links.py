"""The relative links of the README and the manual."""

import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))


def without_blocks(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link that has no scheme."""
    prose = re.sub(r"`[^`\n]*`", "", without_blocks(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        yield (page.parent / path if path else page).resolve(), anchor


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.+)", without_blocks(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def broken_links(page: Path) -> list[str]:
    return [
        f"{page.name}: {target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_link_resolves() -> None:
    assert [link for page in [ROOT / "README.md", *MANUAL] for link in broken_links(page)] == []


def test_the_index_lists_every_page() -> None:
    index = ROOT / "docs/README.md"
    listed = {target for target, _ in links(index)}
    assert [page.name for page in MANUAL if page != index and page.resolve() not in listed] == []


def test_a_missing_file_or_heading_is_found(tmp_path: Path) -> None:
    page = tmp_path / "a.md"
    page.write_text("# A `b`, c\n[x](#a-b-c) [x](a.md#d) [x](b.md) `[x](c.md)`\n```\n# d\n```\n")
    assert broken_links(page) == ["a.md: a.md#d", "a.md: b.md#"]
