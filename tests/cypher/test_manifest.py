import polars as pl

from cypher.loading import EDGE_DIGESTS, DigestFiles, StoredDigests


def edges(*rows):
    return pl.DataFrame(rows, EDGE_DIGESTS, orient="row")


def test_what_is_not_asked_for_is_left_over_but_never_a_copy_of_what_is(tmp_path):
    pages = DigestFiles(tmp_path)
    pages.add("OWNS", edges(("a", "b", None, 1), ("a", "b", "sue", 2)))
    pages.add("OWNS", edges(("b", "a", None, 3), ("a", "b", None, 1)))
    held = StoredDigests("OWNS", lambda: pages.tables("OWNS"))
    wanted = edges(("b", "a", None, 0), ("c", "a", None, 0), ("a", "b", None, 0))
    assert held.digests_of(wanted).to_list() == [3, None, 1]
    assert pl.concat(held.others()).rows() == [("a", "b", "sue", 2)]
