"""The manual's pages and their fenced blocks. docs/architecture.md says what the marks mean."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"^(?: *<!-- *(?P<mark>[^\n]*?) *-->\n)?(?P<indent> *)```(?P<language>[^\n]*)\n"
    r"(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    code: str
    mark: str
    """Of the comment above it, what stands before the colon."""
    detail: str
    """What stands after it: a reason, or a path."""

    def commands(self) -> list[tuple[str, str]]:
        """A `console` block's commands, each with the output that is shown for it."""
        found = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.code, re.MULTILINE)
        assert found, "A console block's commands begin with '$ '."
        return found


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


def blocks_of(page: Path) -> list[Block]:
    text, blocks = page.read_text(encoding="utf-8"), []
    for found in FENCE.finditer(text):
        line = text.count("\n", 0, found.start("code"))
        mark, _, detail = (found["mark"] or "").partition(": ")
        place = f"{name_of(page)}:{line}"
        blocks.append(Block(place, found["language"], dedent(found["code"]), mark, detail))
    return blocks


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def assert_shows(shown: str, printed: str) -> None:
    """Spacing and the lengths of rules do not count, and `...` stands for anything."""

    def bare(text: str) -> str:
        return re.sub(r"\s+|(?<=─)─+", "", text)

    pattern = ".*".join(re.escape(bare(piece)) for piece in shown.split("..."))
    assert re.fullmatch(pattern, bare(printed)), f"The page shows:\n{shown}\nIt prints:\n{printed}"
