"""The tables of rules and feedback, in both databases."""

from datetime import UTC, datetime

import polars as pl
import pytest

from newsdata.errors import Conflict, NotFound

START = datetime(2024, 3, 1, tzinfo=UTC)
ON_ARTICLE = {"article_id": "a", "entity_id": None, "category": None}


def test_rules_and_feedback_are_stored_deleted_and_erased(catalogue):
    catalogue.store(pl.DataFrame({"id": ["a"], "title": ["Port reopens"]}))
    rules, feedback = catalogue.rules, catalogue.feedback
    values = {"action": "pin", **ON_ARTICLE, "position": 2, "starts_at": START, "ends_at": None}
    deleted, kept = rules.add(values), rules.add(values)
    assert vars(rules.delete(deleted.id)) == {"id": deleted.id, **values}
    assert (rules.version(), rules.unended()) == (3, [(kept, float("inf"))])
    assert [rule for rule, _ in rules.unended(START)] == [deleted, kept]
    for id in deleted.id, 2**40, 2**63:
        with pytest.raises(NotFound):
            rules.delete(id)

    less = {"action": "less", **ON_ARTICLE}
    given = {user: [feedback.add(user, less)] for user in ("ann", "bo", "cy")}
    assert feedback.of_each(["ann", "bo", "cy", "di"]) == given
    assert [feedback.delete("cy", given.pop("cy")[0].id).action, feedback.of("cy")] == ["less", []]
    catalogue.removals.remove_reader("ann")
    with pytest.raises(Conflict):
        feedback.add("ann", less)
    assert feedback.of_each(given) == {"bo": given["bo"]}
    catalogue.removals.remove_article("a")
    assert (rules.version(), rules.unended(START), feedback.of("bo")) == (4, [], [])
