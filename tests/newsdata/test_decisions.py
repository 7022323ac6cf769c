"""A decision is stored once, so that one undo takes it back."""

from concurrent.futures import ThreadPoolExecutor

from newsdata.catalogue import Catalogue
from newsdata.decisions import list_decisions, record


def about(*ids):
    return [{"id": each} for each in ids]


def test_a_decision_that_is_in_force_is_not_stored_again(database, tmp_path):
    catalogue = Catalogue(tmp_path)

    def merge(ids):
        return record(catalogue, "merge", "", entities=about(*ids)).id

    def split(*aliases):
        return record(catalogue, "split", "", entities=about("a"), aliases=list(aliases)).id

    def reject(*facts):
        return record(catalogue, "reject", "", facts=list(facts)).id

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(merge, ["ab", "ba"] * 2)) == [1] * 4
    assert [reject("f", "g"), reject("g"), reject("g", "h"), merge("ab")] == [2, 2, 3, 1]
    assert [split("A"), split("B"), split("A")] == [4, 5, 4]
    # The splits may have reversed the first merge.
    assert merge("ab") == len(list_decisions(catalogue)) == 6
