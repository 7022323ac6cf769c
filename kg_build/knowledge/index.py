"""MERGED: write one docstring.

A knowledge base's names, made fit to show and to compare with the news's.

The imported bases in a workspace: one Parquet file each, which describes itself.

Looking things up in all the imported bases at once. Only the rows asked for are loaded.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kg_build.knowledge.vocabulary import (
    LABELS,
    NAME_ROLES,
    NEWSKG,
    SITELINKS,
    WD,
    Role,
    qid_of,
    standard,
    workspace_namespace,
)
from kg_build.resolution.names import name_key
from newsdata.errors import NewskgError

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")


def tidy(name: str) -> str:
    """A name to show. Bases that were converted twice spell `š` as the six characters \\u0161."""
    if "\\u" in name:
        name = _ESCAPES.sub(_characters, name)
    return " ".join(name.split())


def unqualified(name: str) -> str:
    """`Mercury (planet)` as the news would write it."""
    return _QUALIFIER.sub("", tidy(name))


def lookup_key(name: str) -> str:
    """What a name is found by: the key that alignment gives it."""
    return name_key(unqualified(name))


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", errors="replace")


METADATA_KEY = "newskg.base"

# `object` is a literal if `datatype` is set. `role` is a `Role`. `key` is what the row is looked
# up by: a name's key, or the IRI that the subject is the same as. A row with no `predicate` was
# not in the file: it records an identity that follows from it. `since` and `until` are ISO
# dates, as exact as the source is; a stored base may lack those two columns.
TRIPLES = pl.Schema(
    {
        "subject": pl.String(),
        "predicate": pl.String(),
        "object": pl.String(),
        "language": pl.String(),
        "datatype": pl.String(),
        "former": pl.Boolean(),
        "since": pl.String(),
        "until": pl.String(),
        "role": pl.String(),
        "key": pl.String(),
    }
)


@dataclass(frozen=True)
class KnowledgeBase:
    """One imported file."""

    name: str
    source: str
    """The path that it was imported from."""
    digest: str
    """The SHA-256 of the file."""
    triples: int
    subjects: int
    """How many things have a label."""
    statements: int
    """How many triples join two things."""

    def as_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(asdict(self))}


def stored_bases(folder: Path) -> dict[Path, KnowledgeBase]:
    """Each base by the file that holds it. Reads only the files' footers."""
    return {path: _describe(path) for path in sorted(folder.glob("*.parquet"))}


def scan(files: Path | list[Path]) -> pl.LazyFrame:
    """Their paths are taken as they are, whatever `*` or `=` a workspace's may hold."""
    return pl.scan_parquet(
        files, glob=False, hive_partitioning=False, schema=TRIPLES, missing_columns="insert"
    )


def list_bases(folder: Path) -> list[KnowledgeBase]:
    """The bases that have been imported into a folder."""
    return list(stored_bases(folder).values())


def fingerprint(folder: Path) -> str:
    """A value that changes when what has been imported does. Empty if nothing has been."""
    digests = sorted(base.digest for base in list_bases(folder))
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16] if digests else ""


def _describe(path: Path) -> KnowledgeBase:
    try:
        with path.open("rb") as file:
            return KnowledgeBase(**json.loads(pl.read_parquet_metadata(file)[METADATA_KEY]))
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise NewskgError(
            f"{path} is damaged, or was not written by `newskg import-kb`. "
            "Move it away, and import the knowledge base again."
        ) from error


# Wikidata's tag for a name that is the same in all languages.
ANY_LANGUAGE = "mul"


class Text(NamedTuple):
    """A label, alias or description."""

    role: str
    predicate: str
    text: str
    language: str | None
    base: KnowledgeBase


@dataclass(eq=False)
class Subject:
    """One thing, under all the IRIs that the bases call the same."""

    members: list[str]
    """Its IRIs, the most telling first."""
    label: str | None = None
    description: str | None = None
    aliases: list[str] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)
    class_labels: set[str] = field(default_factory=set)
    outgoing: Counter[str] = field(default_factory=Counter)
    """How many statements it is the subject of, by property."""
    incoming: Counter[str] = field(default_factory=Counter)
    sitelinks: int = 0
    bases: set[KnowledgeBase] = field(default_factory=set)
    """The bases that name it."""

    @property
    def iri(self) -> str:
        return self.members[0]

    @property
    def qid(self) -> str | None:
        return next(filter(None, map(qid_of, self.members)), None)

    @property
    def only_in_wikidata(self) -> bool:
        return all(map(qid_of, self.members))


class KnowledgeBaseIndex:
    """The imported bases as one. Names are chosen in `languages`, the first where there is one."""

    def __init__(
        self, triples: pl.LazyFrame, bases: list[KnowledgeBase], languages: Sequence[str]
    ) -> None:
        """A triple's `base` is a position in `bases`."""
        self._triples, self._bases = triples, bases
        wanted = [tag for language in languages for tag in _tags(language)]
        self._languages = list(dict.fromkeys([*wanted, ANY_LANGUAGE, "", "en"]))

    def scan(self, roles: Iterable[Role], column: str, values: Collection[str]) -> pl.LazyFrame:
        """The triples of some roles that have one of the values in a column."""
        return self._triples.filter(_has_role(roles), among(column, values))

    def named(
        self, keys: Collection[str], spellings: list[pl.Expr], most: int | None
    ) -> pl.DataFrame:
        """The `key`, `subject`, `role` and `object` of the names that spell one of the keys.

        Each of `spellings` derives a key from a stored name's. A key that more than `most` names
        spell is left out.
        """
        spelled = self._triples.filter(_has_role(NAME_ROLES), self._readable()).select(
            pl.concat_list(spellings).alias("key"), "subject", "role", "object"
        )
        rows = spelled.explode("key").filter(among("key", keys))
        if most:
            bearers = rows.filter(_has_role([Role.LABEL])).group_by("key").len()
            rows = rows.join(bearers.filter(pl.col("len") <= most), on="key", how="semi")
        return collect(rows)

    def identities(self, nodes: Collection[str]) -> dict[str, list[str]]:
        """For each node, and each that is the same as one, the list of them that they share."""
        same: dict[str, set[str]] = defaultdict(set)
        asked: set[str] = set()
        new = set(nodes)
        while new:
            asked |= new
            rows = pl.concat(self.scan([Role.SAME], end, new) for end in ("subject", "key"))
            for one, other in collect(rows.select("subject", "key")).iter_rows():
                same[one].add(other)
                same[other].add(one)
            new = same.keys() - asked
        groups: dict[str, list[str]] = {}
        for node in asked:
            if node not in groups:
                members, waiting = {node}, [node]
                while waiting:
                    waiting += (found := same[waiting.pop()] - members)
                    members |= found
                groups |= dict.fromkeys(members, sorted(members, key=_how_telling))
        return groups

    def subjects(self, nodes: Collection[str]) -> dict[str, Subject]:
        """What is known of these nodes, by each of their IRIs."""
        identities = self.identities(nodes)
        first = {members[0]: Subject(members) for members in identities.values()}
        subjects = {node: first[members[0]] for node, members in identities.items()}
        texts = self.texts(subjects, all_languages=False)
        for subject in first.values():
            self._name(subject, [text for node in subject.members for text in texts[node]])
        self._classify(subjects)
        self._count(subjects)
        return subjects

    def texts(self, nodes: Collection[str], all_languages: bool) -> dict[str, list[Text]]:
        """Each node's labels, aliases and descriptions."""
        rows = self.scan((Role.LABEL, Role.ALIAS, Role.DESCRIPTION), "subject", nodes)
        rows = rows if all_languages else rows.filter(self._readable())
        texts = defaultdict(list)
        columns = "subject", "role", "predicate", "object", "language", "base"
        for node, role, predicate, text, language, base in collect(
            rows.select(columns)
        ).iter_rows():
            texts[node].append(Text(role, standard(predicate), text, language, self._bases[base]))
        return texts

    def labels(self, nodes: Collection[str]) -> dict[str, str]:
        """The best label of each node that has one."""
        found = self.texts(nodes, all_languages=False)
        best = {node: self._best(texts, Role.LABEL) for node, texts in found.items()}
        return {node: label for node, label in best.items() if label}

    def _readable(self) -> pl.Expr:
        """Wikidata has names in hundreds of languages, most of which would only mislead."""
        language = pl.col("language").fill_null("").str.extract(r"^([^-]*)")
        return language.is_in(self._languages) | ~pl.col("subject").str.starts_with(WD)

    def _best(self, texts: list[Text], role: Role) -> str | None:
        def preference(text: Text) -> tuple[int, int, bool]:
            language, _, region = (text.language or "").partition("-")
            known = language in self._languages
            rank = self._languages.index(language) if known else len(self._languages)
            return rank, LABELS.index(text.predicate) if role is Role.LABEL else 0, bool(region)

        # Of equals the first stays, so a newsroom's own label comes before Wikidata's.
        best = min((text for text in texts if text.role == role), key=preference, default=None)
        return tidy(best.text) if best else None

    def _name(self, subject: Subject, texts: list[Text]) -> None:
        subject.label = self._best(texts, Role.LABEL) or self._best(texts, Role.ALIAS)
        subject.description = self._best(texts, Role.DESCRIPTION)
        names = {tidy(text.text) for text in texts if text.role != Role.DESCRIPTION}
        subject.bases = {text.base for text in texts}
        subject.aliases = sorted(name for name in names if name != subject.label)

    def _classify(self, subjects: dict[str, Subject]) -> None:
        rows = self.scan([Role.CLASS], "subject", subjects).filter(~pl.col("former"))
        classes = collect(rows.select("subject", "object"))
        labels = self.labels(set(classes["object"]))
        for node, iri in classes.iter_rows():
            subjects[node].classes.add(standard(iri))
            if iri in labels:
                subjects[node].class_labels.add(labels[iri])

    def _count(self, subjects: dict[str, Subject]) -> None:
        for end in "subject", "object":
            counts = self.scan([Role.LINK], end, subjects).group_by(end, "predicate").len()
            for node, predicate, count in counts.collect(engine="streaming").iter_rows():
                subject = subjects[node]
                side = subject.outgoing if end == "subject" else subject.incoming
                side[standard(predicate)] += count
        pages = self.scan([Role.VALUE], "subject", subjects).filter(predicate=SITELINKS)
        pages = pages.select("subject", pl.col("object").cast(pl.UInt32, strict=False)).drop_nulls()
        for node, count in collect(pages).iter_rows():
            subjects[node].sitelinks = max(subjects[node].sitelinks, count)


def open_knowledge(
    folder: Path, workspace_id: str | None = None, languages: Sequence[str] = ("en",)
) -> KnowledgeBaseIndex | None:
    """The bases in a folder, less what this workspace itself exported; None if there are none."""
    if not (bases := stored_bases(folder)):
        return None
    triples = pl.concat(scan(path).with_columns(base=number) for number, path in enumerate(bases))
    if workspace_id:
        own = pl.col("subject").str.starts_with(workspace_namespace(workspace_id))
        triples = triples.filter(~own)
    return KnowledgeBaseIndex(triples, list(bases.values()), languages)


def collect(rows: pl.LazyFrame) -> pl.DataFrame:
    """The distinct rows, in an order that does not depend on the files'."""
    return rows.unique().sort(pl.all()).collect(engine="streaming")


def among(column: str, values: Collection[str]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(values), dtype=pl.String).implode())


def _has_role(roles: Iterable[Role]) -> pl.Expr:
    # Equalities, which a Parquet file's statistics can answer for a whole row group.
    return pl.any_horizontal(pl.col("role") == role.value for role in roles)


def _tags(language: str) -> list[str]:
    primary = language.lower().replace("_", "-").partition("-")[0]
    return ["nb", "no", "nn"] if primary in ("nb", "no") else [primary]


def _how_telling(node: str) -> tuple[bool, bool, bool, bool, int, str]:
    """A newsroom's own IRI, then Wikidata's oldest, then those that we made up."""
    in_wikidata = bool(qid_of(node))
    return (
        node.startswith("_:"),
        node.startswith(NEWSKG),
        in_wikidata,
        not node.startswith(WD),
        len(node) if in_wikidata else 0,
        node,
    )
