"""A build that goes on from the last one gives exactly the tables of a whole build."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from spacy.language import Language

from kg_build import curation, memo
from kg_build.build import open_changes, write_changes
from kg_build.increments import LastBuild
from kg_build.inputs import take_snapshot
from kg_build.memo import Memo
from kg_build.resolution import units
from kg_build.workers import jobs
from newsdata import decisions
from newsdata.entity_ids import write_ids
from newsdata.files import current_version, new_version
from newsdata.sql.article_writer import OnConflict
from newsdata.storage import WorkspaceStorage
from tests.kg_build.written_mentions import group_mentions, mentions_of

SAMPLE = pl.read_csv(Path(__file__).parents[2] / "docs/sample/articles.csv", try_parse_dates=True)
# These change what older articles' names mean.
TWISTS = [
    "Ms Holm said on Monday that Fjord Bank had lent money to Norvik in Bergen.",
    "Tom Reed, the goalkeeper of Tromso United, is 19. Reed said: 'We beat Bergen Rovers.'",
    "Ada Quill resigned as chief executive of Norvik on Friday. Tom Reed leads Norvik.",
    "Halden Freight (HF) bought Fjord Bank on Tuesday. HF is based in Stockholm.",
]

Tables = dict[str, pl.DataFrame]


@pytest.fixture
def storage(nlp: Language, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> WorkspaceStorage:
    monkeypatch.setattr(jobs, "load_pipeline", lambda *_: nlp)
    storage = WorkspaceStorage(tmp_path / "workspace")
    storage.create()
    storage.catalogue.store(SAMPLE.head(10))
    build(storage)
    return storage


def build(storage: WorkspaceStorage, meanwhile: Callable[[], object] = tuple) -> int:
    """Write the tables, and return the number of articles that had to be read for it."""
    with take_snapshot(storage) as snapshot:
        run, base = open_changes(storage, snapshot.inputs, LastBuild.open(storage, snapshot))
        run.parse_new()
        meanwhile()
        with new_version(storage.graph_tables) as folder:
            write_changes(storage, snapshot, run, folder, base, None)
    return run.rows["part"].count()


def tables(storage: WorkspaceStorage) -> Tables:
    files = current_version(storage.graph_tables).glob("*.parquet")
    return {path.stem: pl.read_parquet(path) for path in files}


def build_and_compare(storage: WorkspaceStorage) -> int:
    """Build, and check the tables against a whole build in a copy of the workspace."""
    copy = storage.root.with_name(f"copy-{len(list(storage.root.parent.iterdir()))}")
    shutil.copytree(storage.root, copy, ignore=shutil.ignore_patterns(memo.FOLDER))
    read = build(storage)
    shutil.copytree(storage.extractions, copy / "cache" / "extractions", dirs_exist_ok=True)
    whole = WorkspaceStorage(copy)
    assert build(whole) == storage.catalogue.count()
    expected, found = tables(whole), tables(storage)
    assert found.keys() == expected.keys()
    for name, table in found.items():
        assert_frame_equal(table, expected[name], check_exact=True)
    return read


def random_changes(storage: WorkspaceStorage, random: Random) -> Iterator[None]:
    """Make each kind of change once, in a random order. Yield after every second one."""
    catalogue, waiting = storage.catalogue, SAMPLE[10:].to_dicts()
    random.shuffle(waiting)

    def some(table: str) -> dict:
        return random.choice(tables(storage)[table].to_dicts())

    def add() -> None:
        catalogue.store(pl.DataFrame([waiting.pop() for _ in range(4)]))

    def edit() -> None:
        ids = random.sample(sorted(catalogue.ids()), 2)
        catalogue.store(
            pl.DataFrame({"id": ids, "body": random.sample(TWISTS, 2)}), on_conflict=OnConflict.EDIT
        )

    def redate() -> None:
        date = SAMPLE["published_at"].max()
        catalogue.store(
            pl.DataFrame({"id": [min(catalogue.ids())], "published_at": [date]}),
            on_conflict=OnConflict.EDIT,
        )

    def remove() -> None:
        catalogue.removals.remove_article(random.choice(sorted(catalogue.ids())))

    def merge() -> None:
        people = tables(storage)["entities"].filter(type="Person").to_dicts()
        curation.merge(catalogue, *random.sample(people, 2))

    def split() -> None:
        built = tables(storage)
        edge = random.choice(
            built["mentions"].filter(pl.col("entity_id").is_duplicated()).to_dicts()
        )
        entity = built["entities"].row(by_predicate=pl.col("id") == edge["entity_id"], named=True)
        curation.split(catalogue, entity, [], [edge["article_id"]])

    def reject() -> None:
        curation.reject(catalogue, [some("facts")["id"]], "a fact")

    def undo() -> None:
        decisions.undo(catalogue, random.choice(decisions.decision_ids(catalogue)))

    changes = [add, add, edit, redate, remove, merge, split, reject]
    random.shuffle(changes)
    for number, change in enumerate([*changes, undo, remove]):
        change()
        if number % 2:
            yield


@pytest.mark.parametrize("seed", [1])
def test_random_changes_give_the_tables_of_a_whole_build(
    storage: WorkspaceStorage, seed: int
) -> None:
    for _ in random_changes(storage, Random(seed)):
        assert build_and_compare(storage) < storage.catalogue.count()


def test_nothing_of_a_removed_article_stays_in_the_memo(storage: WorkspaceStorage) -> None:
    def kept() -> str:
        folder = current_version(storage.graph_tables) / memo.FOLDER
        return str([pl.read_parquet(path).rows() for path in folder.glob("*.parquet")]).lower()

    words = "yale", "'a10'", "who is"
    assert all(word in kept() for word in words)
    storage.catalogue.removals.remove_article("a10")
    assert build(storage) == 0
    assert not any(word in kept() for word in words)


def test_a_last_build_that_cannot_be_trusted_is_not_used(storage: WorkspaceStorage) -> None:
    catalogue = storage.catalogue
    # A build was killed after it had stored its ids.
    write_ids(catalogue, {"e1": None}, [])
    with take_snapshot(storage) as snapshot:
        assert LastBuild.open(storage, snapshot) is None
    build(storage)

    (current_version(storage.graph_tables) / memo.FOLDER / "names.parquet").write_text("damaged")
    assert build(storage) == 10

    # The merge needs the text of a9 again, which is edited during the build.
    named = {entity["name"]: entity for entity in tables(storage)["entities"].to_dicts()}
    curation.merge(catalogue, named["Erik Dahl"], named["Maria Santos"])
    edited = pl.DataFrame({"id": ["a9"], "body": ["Ada Quill was born in Leeds."]})
    assert build(storage, lambda: catalogue.store(edited, on_conflict=OnConflict.EDIT)) == 10
    assert "Leeds" in tables(storage)["entities"]["name"]


def test_resolution_repeats_only_what_new_names_or_their_frequencies_can_change(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def resolve(articles: dict[str, list[str]], memo: Memo) -> list[str]:
        grouped = group_mentions(mentions_of(articles), memo=memo)
        return grouped.filter(name="Quill")["group"].to_list()

    def memo_for(number: int) -> Memo:
        (new := tmp_path / str(number)).mkdir()
        return Memo(tmp_path / str(number - 1) if number else None, new)

    # "Ms Quill" is Ada Quill while Norvik is a rare name.
    articles = {"a": ["Ada Quill/p", "Norvik/o"], "b": ["Quill/p/ms", "Norvik/o"]}
    assert resolve(articles, memo_for(0)) == ["adaquill"]

    decided, run = [], units.UnitResolver._run

    def noting(resolver: units.UnitResolver, batch: pl.DataFrame, rule: units.Rule) -> object:
        decided.append(len(batch))
        return run(resolver, batch, rule)

    monkeypatch.setattr(units.UnitResolver, "_run", noting)
    articles["c"] = ["Tom Reed/p"]
    assert resolve(articles, memo_for(1)) == ["adaquill"]
    assert decided == [1]

    # Neither Quill is in these articles, and the rounded number of all articles stays the same.
    others = {f"n{number}": ["Halden/o"] for number in range(20)}
    assert resolve(articles | others, memo_for(2)) == ["adaquill"]
    articles |= {name: ["Norvik/o"] for name in others}
    assert resolve(articles, memo_for(3)) == resolve(articles, Memo()) != ["adaquill"]
