"""The sentences that name two entities together."""

from functools import partial

import polars as pl

from kg_build.assemble import SHARED_SENTENCES, naming_both
from kg_build.tables import BuildOutput
from newsdata.ontology import CO_OCCURS
from newskg.web.explorer.claims import Claim, Row, Viewer


class SharedSentences:
    """Those that the last build counted, the latest article first."""

    def __init__(self, viewer: Viewer, first: Row, second: Row) -> None:
        self._viewer, self._pair = viewer, (first, second)
        built = BuildOutput(viewer.storage)
        found = built.use(
            SHARED_SENTENCES, partial(naming_both, first=first["id"], second=second["id"])
        )
        wanted = pl.col("id").is_in(found["article_id"].to_list())
        dates = built.use(
            "articles", lambda rows: rows.filter(wanted).select("id", "dated_at").collect()
        )
        self._places = found.join(dates, left_on="article_id", right_on="id").sort(
            "dated_at", "article_id", pl.col("field") == "body", "field", "sentence_start",
            descending=[True, False, False, True, False],
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, part: slice) -> list[Claim]:
        """Without those that an article has lost or moved since the build."""
        places = self._places[part].to_dicts()
        articles = self._viewer.articles(place["article_id"] for place in places)
        claims = []
        for place in places:
            article = articles.get(place["article_id"])
            text = getattr(article, place["field"], None) or ""
            names = zip(place["text"], place["start"], strict=True)
            if all(text.startswith(name, start) for name, start in names):
                sentence = " ".join(text[place["sentence_start"] : place["sentence_end"]].split())
                claims.append(Claim(*self._pair, CO_OCCURS, sentence=sentence, article=article))
        return claims
