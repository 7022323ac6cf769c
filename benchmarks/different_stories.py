"""How often `ingest` refuses a row under a stored id, as a different story.

    python -m benchmarks.different_stories WORKSPACE

The workspace needs whole articles with titles and categories, and is only read. Pairs of different
stories should be refused, and revisions and simulated edits should not. No pair has a URL or a
date, so each is judged by its words alone.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from newsdata.same_story import Verdict, compare
from newskg import Workspace

Story = dict[str, str]
Pair = tuple[Story, Story]
"""The stored article, and the row that arrives under its id."""

DIFFERENT_PAIRS, EDITED_PAIRS = 1000, 500
# Two articles with one title, or with this many characters in common at the start, are one story.
OPENING = 80
RETRACTION = (
    "This article has been withdrawn because it did not meet our editorial standards. "
    "We apologise to readers and everyone named for the errors it contained."
)


def sentences(story: Story, start: int, end: int | None = None) -> str:
    return " ".join(re.split(r"(?<=[.!?])\s+", story["body"])[start:end])


def first_words(text: str, count: int) -> str:
    return " ".join(text.split()[:count])


def with_typo(text: str) -> str:
    middle = len(text) // 2
    return text[:middle] + text[middle + 1 :]


def whole(story: Story) -> Story:
    return {"title": story["title"], "body": story["body"]}


def brief(story: Story) -> Story:
    return {"title": story["title"], "body": sentences(story, 0, 2)}


def title_alone(story: Story) -> Story:
    return {"title": story["title"]}


def different_pairs(stories: Sequence[Story], draws: random.Random) -> list[Pair]:
    """Random pairs from one category, since those are the hardest to tell apart."""
    by_category = defaultdict(list)
    for story in stories:
        by_category[story["category"]].append(story)
    drawn = (
        (one, draws.choice(by_category[one["category"]]))
        for one in draws.choices(stories, k=2 * DIFFERENT_PAIRS)
    )
    return [
        (one, other)
        for one, other in drawn
        if one["title"] != other["title"] and one["body"][:OPENING] != other["body"][:OPENING]
    ][:DIFFERENT_PAIRS]


def revisions(stories: Sequence[Story]) -> list[Pair]:
    """Pairs that the publisher itself revised: the same title or opening, but not the same text."""
    first_with: dict[str, Story] = {}
    pairs = {}
    for story in stories:
        for key in (story["title"], story["body"][:OPENING]):
            first = first_with.setdefault(key, story)
            if whole(first) != whole(story):
                pairs[first["id"], story["id"]] = first, story
    return list(pairs.values())


def edits(story: Story, headline: str) -> dict[str, Pair]:
    """Simulated edits of one story. `headline` is another story's, as the hardest new one."""
    title, body = story["title"], story["body"]
    rewritten = {"title": first_words(sentences(story, 2), 7), "body": sentences(story, 2)}
    return {
        "a typo in a title alone": ({"title": with_typo(title)}, title_alone(story)),
        "a new headline": (whole(story), {"title": headline, "body": with_typo(body)}),
        "a new opening": ({"title": headline, "body": sentences(story, 4)}, whole(story)),
        "a teaser's body": ({"title": title, "abstract": sentences(story, 0, 1)}, whole(story)),
        "a retraction": (whole(story), {"title": title, "body": RETRACTION}),
        "a new headline, and no sentence kept": (brief(story), rewritten),
        "a title, replaced by 12 words": (title_alone(story), {"title": first_words(body, 12)}),
    }


def cases(stories: Sequence[Story]) -> Iterator[tuple[str, list[Pair]]]:
    def cut(pairs: list[Pair], old: Callable, new: Callable) -> list[Pair]:
        return [(old(one), new(other)) for one, other in pairs]

    draws = random.Random(0)
    different, revised = different_pairs(stories, draws), revisions(stories)
    yield "different: whole", cut(different, whole, whole)
    yield "different: two sentences", cut(different, brief, brief)
    yield "different: titles alone", cut(different, title_alone, title_alone)
    yield "different: whole, and a title", cut(different, whole, title_alone)
    yield "revised: whole", cut(revised, whole, whole)
    retitled = [(one, other) for one, other in revised if one["title"] != other["title"]]
    yield "revised: rewritten titles alone", cut(retitled, title_alone, title_alone)
    chosen = draws.sample(stories, min(EDITED_PAIRS, len(stories)))
    edited = [edits(story, draws.choice(stories)["title"]) for story in chosen]
    for name in edited[0]:
        yield f"simulated: {name}", [pairs[name] for pairs in edited]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    table = Workspace(parser.parse_args().workspace).articles.table()
    stories = table.select("id", "title", "body", "category").drop_nulls().sort("id").to_dicts()
    if not stories:
        parser.error("the workspace has no article with a title, a body and a category")
    for name, pairs in cases(stories):
        refused = sum(compare(*pair) is Verdict.DIFFERENT for pair in pairs)
        print(f"{name:<48} refused {refused:>4} of {len(pairs)}")


if __name__ == "__main__":
    main()
