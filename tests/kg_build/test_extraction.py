import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pytest
from spacy.language import Language

from kg_build import parse_cache, parsing
from kg_build.mentions.components import make_doc
from kg_build.parsing import is_foreign
from kg_build.rules import Rules
from kg_build.tables import MENTIONS, STATED
from kg_build.workers import jobs
from newsdata.settings import ExtractionSettings
from tests.kg_build import relation_cases
from tests.kg_build.sample_articles import Extraction, articles_of, extract

Extract = Callable[..., Extraction]
WORKS, LIVES = "Tom Reed works for Siemens.", "Anna Lund lives in Bergen."
ROOT = Path(__file__).parents[2]


@pytest.fixture
def cache(tmp_path: Path) -> Path:
    return tmp_path / "cache [*]"


@pytest.fixture
def again(nlp: Language, cache: Path, monkeypatch: pytest.MonkeyPatch) -> Extract:
    """As `extracted`, with one cache for all calls."""
    monkeypatch.setattr(jobs, "load_pipeline", lambda *_: nlp)

    def run(*texts: str | dict[str, object], **rules: object) -> Extraction:
        settings = ExtractionSettings(workers=1)
        return extract(articles_of(*texts), cache, settings, Rules.model_validate(rules))

    return run


def test_offsets_count_in_the_stored_fields(extracted: Extract) -> None:
    fields = {
        "title": "MICROSOFT SUES GOOGLE OVER PATENTS",
        "abstract": f"🙂 Zoë left. {WORKS}",
        "body": f"\r\n  It rained.\r\n\r\n{LIVES}\n",
    }
    result = extracted(fields)
    assert result.facts.schema == STATED
    assert result.mentions.select(MENTIONS.names()).schema == MENTIONS
    for row in result.mentions.to_dicts():
        text = fields[row["field"]]
        assert text[row["start"] : row["end"]] == row["text"]
        assert (
            row["sentence_start"] <= row["start"] < row["end"] <= row["sentence_end"] <= len(text)
        )
    assert [
        (fields[f["field"]][f["object_start"] : f["object_end"]], f["sentence"])
        for f in result.facts.to_dicts()
    ] == [("GOOGLE", fields["title"]), ("Siemens", WORKS), ("Bergen", LIVES)]


def test_a_fact_never_spans_two_fields(extracted: Extract) -> None:
    assert extracted({"title": "Anna Lund spoke.", "body": "She lives in Bergen."}).facts.is_empty()


def test_a_publishers_annotation_lands_in_its_field(extracted: Extract) -> None:
    note = {"field": "body", "start": 19, "end": 26, "qid": "Q1", "label": "S", "type": None}
    mentions = extracted({"title": "Jobs", "body": WORKS, "annotations": [note]}).mentions
    assert mentions.drop_nulls("qid").select("text", "qid").rows() == [("Siemens", "Q1")]


def test_no_articles_and_no_names_give_empty_tables(extracted: Extract) -> None:
    for result in (extracted(), extracted("it rained")):
        assert result.facts.equals(STATED.to_frame())
        assert result.mentions.is_empty()
        assert result.mentions.schema == extracted(WORKS).mentions.schema


def test_a_very_long_article_is_read_in_pieces(
    extracted: Extract, monkeypatch: pytest.MonkeyPatch
) -> None:
    body = "\n\n".join([WORKS, LIVES, "Microsoft sued Google on Monday."])
    whole = extracted(body)
    monkeypatch.setattr(parsing, "LONGEST_DOC", 40)
    pieces = extracted(body)
    assert whole.facts.height == 3
    assert pieces.facts.equals(whole.facts)
    assert pieces.mentions.select(MENTIONS.names()).equals(whole.mentions.select(MENTIONS.names()))


def test_a_long_run_of_signs_is_broken_and_keeps_the_offsets_after_it(nlp: Language) -> None:
    doc = make_doc(nlp, f"{'!' * 1_100} {LIVES}", [])
    assert doc.text == f"{'!' * 499} {'!' * 499} {'!' * 100} {LIVES}"


def test_only_new_texts_are_parsed_and_each_once(again: Extract) -> None:
    first = again(WORKS, WORKS)
    assert (first.parsed, first.facts["id"].n_unique()) == (1, 2)
    second = again(WORKS, WORKS, LIVES)
    assert second.parsed == 1
    assert second.facts.head(2).equals(first.facts)


def test_a_fact_keeps_its_id_when_the_text_around_it_changes(again: Extract) -> None:
    assert again(WORKS).facts["id"].equals(again(f"It rained. {WORKS}").facts["id"])


def test_only_rules_that_change_the_reading_cause_a_new_one(again: Extract) -> None:
    again(WORKS)
    assert again(WORKS, relations={"OWNS": {"transitive": True}}).parsed == 0
    assert again(WORKS, names={"Norvik": "Organization"}).parsed == 1


def test_a_removed_text_leaves_the_cache(again: Extract, cache: Path) -> None:
    again(WORKS, LIVES)
    assert again(LIVES).parsed == 0
    (shard,) = cache.iterdir()
    facts = pl.read_parquet(shard, glob=False)["facts"].to_list()
    assert [fact["sentence"] for text in facts for fact in text] == [LIVES]


def test_small_shards_are_merged(again: Extract, cache: Path) -> None:
    texts = [f"{WORKS} It is day {day}." for day in range(parse_cache.MAX_SMALL_SHARDS + 1)]
    assert [again(*texts[: count + 1]).parsed for count in range(len(texts))] == [1] * len(texts)
    assert len(list(cache.iterdir())) == 1
    assert again(*texts).facts.height == len(texts)


def test_a_damaged_shard_is_read_again(again: Extract, cache: Path) -> None:
    expected = again(WORKS).facts
    next(cache.iterdir()).write_bytes(b"PAR1")
    assert again(WORKS).facts.equals(expected)


def test_an_interrupted_build_keeps_its_work(again: Extract) -> None:
    parse, done = parsing.parse, []

    def interrupted(nlp: Language, texts: list) -> pl.DataFrame:
        if done:
            raise KeyboardInterrupt
        done.append(texts)
        return parse(nlp, texts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "LARGEST_JOB", 10)
        patch.setattr(parsing, "parse", interrupted)
        with pytest.raises(KeyboardInterrupt):
            again(WORKS, LIVES)
    assert again(WORKS, LIVES).parsed == 1


def test_a_text_yields_the_same_alone_and_among_others(extracted: Extract) -> None:
    texts = [{"id": text, "body": text} for text in relation_cases.STATED]
    together, alone = extracted(*texts), [extracted(text) for text in texts[::5]]
    for table in ("mentions", "facts"):
        some = pl.concat(getattr(result, table) for result in alone)
        among = getattr(together, table).filter(pl.col("article_id").is_in(set(some["article_id"])))
        assert among.equals(some.sort("article_id", maintain_order=True))


SCRIPT = """
import sys
from pathlib import Path
from kg_build import workers
from kg_build.rules import Rules
from kg_build.workers import jobs
from newsdata.settings import ExtractionSettings
from tests.kg_build.relation_cases import STATED
from tests.kg_build.sample_articles import articles_of, extract

workers.CHARACTERS_PER_WORKER = jobs.LARGEST_JOB = 500
for _ in range(2):
    result = extract(articles_of(*STATED), Path("cache"), ExtractionSettings(workers=2), Rules())
    print(result.parsed, "spacy" in sys.modules)
result.facts.write_parquet("facts.parquet")
"""


def test_workers_serve_a_script_without_a_main_guard(extracted: Extract, tmp_path: Path) -> None:
    script = tmp_path / "script.py"
    script.write_text(f"import sys; sys.path.insert(0, {str(ROOT)!r}){SCRIPT}", encoding="utf-8")
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == (f"{len(relation_cases.STATED)} False\n0 False\n", "")
    facts = pl.read_parquet(tmp_path / "facts.parquet")
    assert facts.equals(extracted(*relation_cases.STATED).facts)


def test_a_language_without_a_pipeline_is_counted_and_not_read_as_english(
    again: Extract, caplog: pytest.LogCaptureFixture
) -> None:
    result = again(WORKS, {"body": WORKS, "language": "cy"})
    assert result.unparsed == {"cy": 1}
    assert set(result.mentions["article_id"]) == {"a0"}
    assert "[extraction.pipelines]: cy =" in caplog.text


def test_foreign_text_marked_as_english_is_reported_at_every_build(
    again: Extract, caplog: pytest.LogCaptureFixture
) -> None:
    danish = "Anna Lund er ikke tilfreds med det nye forslag, og hun vil klage til Bergen."
    for _ in range(2):
        caplog.clear()
        result = again(WORKS, danish)
        assert result.unparsed == {"und": 1}
        assert set(result.mentions["article_id"]) == {"a0"}
        assert "'a1'" in caplog.text


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("北京今天下雨。", True),
        ("Вчера в Москве шёл снег.", True),
        ("Le maire de la ville a parlé avec les habitants.", True),
        ("Oscar de la Hoya, Robin van der Berg win", False),
        ("She called the café's à la carte menu a de facto tax on the naïve.", False),
        ("Arsenal 2-1 Chelsea", False),
        ("12:30", False),
    ],
)
def test_only_plainly_foreign_text_is_taken_for_it(text: str, foreign: bool) -> None:
    assert is_foreign(text) == foreign
