"""The knowledge bases stored in a workspace, and an index that searches all of them as one.

Each base is one Parquet file of triples, with its description in the file's metadata. A base can be
larger than memory, so each lookup scans the files and loads only the rows that it needs.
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
    TripleRole,
    canonical_iri,
    qid_of,
    workspace_namespace,
)
from kg_build.resolution.names import name_key
from newsdata.errors import NewskgError

METADATA_KEY = "newskg.base"

# The columns of a stored base.
# - `object` is a literal if `datatype` is set.
# - `predicate` is null in a "same as" row that the import derived, and that was not in the file.
# - `since` and `until` are ISO dates, as exact as the source is. Older files lack these columns.
# - `role` is a `TripleRole`.
# - `key` is a name's `lookup_key`, or in a "same as" row the IRI of the other thing.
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

# Wikidata's tag for a name that is the same in all languages.
ANY_LANGUAGE = "mul"

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")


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
    """How many subjects have a label."""
    statements: int
    """How many triples have the role LINK."""

    def as_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(asdict(self))}


class SubjectText(NamedTuple):
    """A label, alias or description."""

    role: str
    predicate: str
    text: str
    language: str | None
    base: KnowledgeBase


@dataclass(eq=False)
class Subject:
    """An entry of the knowledge bases. IRIs that are declared to be the same make one subject."""

    iris: list[str]
    """Its IRIs, the preferred one first."""
    label: str | None = None
    description: str | None = None
    aliases: list[str] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)
    class_labels: set[str] = field(default_factory=set)
    outgoing: Counter[str] = field(default_factory=Counter)
    """How many statements it is the subject of, by property."""
    incoming: Counter[str] = field(default_factory=Counter)
    """How many statements it is the object of, by property."""
    sitelinks: int = 0
    """How many Wikimedia sites have a page about it."""
    bases: set[KnowledgeBase] = field(default_factory=set)
    """The bases that give it a name or a description."""

    @property
    def iri(self) -> str:
        return self.iris[0]

    @property
    def qid(self) -> str | None:
        return next(filter(None, map(qid_of, self.iris)), None)

    @property
    def only_in_wikidata(self) -> bool:
        return all(map(qid_of, self.iris))


def open_knowledge(
    folder: Path, workspace_id: str | None = None, languages: Sequence[str] = ("en",)
) -> "KnowledgeBaseIndex | None":
    """An index of the bases in a folder, or None if there are none.

    It leaves out the triples that this workspace exported, so that a rejected fact cannot return.
    """
    if not (bases := stored_bases(folder)):
        return None
    triples = pl.concat(
        scan_triples(path).with_columns(base=number) for number, path in enumerate(bases)
    )
    if workspace_id:
        own = pl.col("subject").str.starts_with(workspace_namespace(workspace_id))
        triples = triples.filter(~own)
    return KnowledgeBaseIndex(triples, list(bases.values()), languages)


class KnowledgeBaseIndex:
    """Lookups over all the imported bases. A node is an IRI or a blank node."""

    def __init__(
        self, triples: pl.LazyFrame, bases: list[KnowledgeBase], languages: Sequence[str]
    ) -> None:
        """The `base` column of `triples` is a position in `bases`. Earlier `languages` win."""
        self._triples, self._bases = triples, bases
        wanted = [tag for language in languages for tag in _language_tags(language)]
        self._languages = list(dict.fromkeys([*wanted, ANY_LANGUAGE, "", "en"]))

    def triples(
        self, roles: Iterable[TripleRole], column: str, values: Collection[str]
    ) -> pl.LazyFrame:
        """The triples that have one of `roles`, and one of `values` in `column`."""
        return self._triples.filter(_has_role(roles), is_one_of(column, values))

    def find_names(
        self, keys: Collection[str], variants: list[pl.Expr], max_labels: int | None
    ) -> pl.DataFrame:
        """The `key`, `subject`, `role` and `object` of the stored names that match one of `keys`.

        Each of `variants` derives the key to compare from a stored name's key, for example by
        taking its last word. A key that matches more than `max_labels` labels is left out.
        """
        names = self._triples.filter(_has_role(NAME_ROLES), self._in_wanted_language()).select(
            pl.concat_list(variants).alias("key"), "subject", "role", "object"
        )
        rows = names.explode("key").filter(is_one_of("key", keys))
        if max_labels:
            label_counts = rows.filter(_has_role([TripleRole.LABEL])).group_by("key").len()
            rows = rows.join(label_counts.filter(pl.col("len") <= max_labels), on="key", how="semi")
        return distinct_rows(rows)

    def same_as(self, nodes: Collection[str]) -> dict[str, list[str]]:
        """For each node, all the nodes that are the same thing, with the preferred IRI first.

        "Same as" is followed transitively, and the nodes that it reaches are keys too.
        """
        same: dict[str, set[str]] = defaultdict(set)
        seen: set[str] = set()
        new = set(nodes)
        while new:
            seen |= new
            rows = pl.concat(
                self.triples([TripleRole.SAME], end, new) for end in ("subject", "key")
            )
            for one, other in distinct_rows(rows.select("subject", "key")).iter_rows():
                same[one].add(other)
                same[other].add(one)
            new = same.keys() - seen
        groups: dict[str, list[str]] = {}
        for node in seen:
            if node not in groups:
                iris, waiting = {node}, [node]
                while waiting:
                    waiting += (found := same[waiting.pop()] - iris)
                    iris |= found
                groups |= dict.fromkeys(iris, sorted(iris, key=_iri_preference))
        return groups

    def subjects(self, nodes: Collection[str]) -> dict[str, Subject]:
        """The subjects of these nodes. Each IRI of a subject is a key."""
        identities = self.same_as(nodes)
        first = {iris[0]: Subject(iris) for iris in identities.values()}
        subjects = {node: first[iris[0]] for node, iris in identities.items()}
        texts = self.texts(subjects, all_languages=False)
        for subject in first.values():
            self._set_names(subject, [text for node in subject.iris for text in texts[node]])
        self._set_classes(subjects)
        self._set_counts(subjects)
        return subjects

    def texts(self, nodes: Collection[str], all_languages: bool) -> dict[str, list[SubjectText]]:
        """Each node's labels, aliases and descriptions."""
        roles = TripleRole.LABEL, TripleRole.ALIAS, TripleRole.DESCRIPTION
        rows = self.triples(roles, "subject", nodes)
        rows = rows if all_languages else rows.filter(self._in_wanted_language())
        texts = defaultdict(list)
        rows = rows.select("subject", "role", "predicate", "object", "language", "base")
        for node, role, iri, text, language, base in distinct_rows(rows).iter_rows():
            found = SubjectText(role, canonical_iri(iri), text, language, self._bases[base])
            texts[node].append(found)
        return texts

    def labels(self, nodes: Collection[str]) -> dict[str, str]:
        """The best label of each node that has one."""
        found = self.texts(nodes, all_languages=False)
        best = {node: self._best_text(texts, TripleRole.LABEL) for node, texts in found.items()}
        return {node: label for node, label in best.items() if label}

    def _in_wanted_language(self) -> pl.Expr:
        """Keeps Wikidata's texts in the wanted languages, and other bases' texts in any language.

        Wikidata has names in hundreds of languages, and most of them would cause false matches.
        """
        language = pl.col("language").fill_null("").str.extract(r"^([^-]*)")
        return language.is_in(self._languages) | ~pl.col("subject").str.starts_with(WD)

    def _best_text(self, texts: list[SubjectText], role: TripleRole) -> str | None:
        def preference(text: SubjectText) -> tuple[int, int, bool]:
            language, _, region = (text.language or "").partition("-")
            known = language in self._languages
            rank = self._languages.index(language) if known else len(self._languages)
            by_property = LABELS.index(text.predicate) if role is TripleRole.LABEL else 0
            return rank, by_property, bool(region)

        # The first text wins a tie, so a newsroom's own label is preferred to Wikidata's.
        best = min((text for text in texts if text.role == role), key=preference, default=None)
        return clean_name(best.text) if best else None

    def _set_names(self, subject: Subject, texts: list[SubjectText]) -> None:
        label = self._best_text(texts, TripleRole.LABEL)
        subject.label = label or self._best_text(texts, TripleRole.ALIAS)
        subject.description = self._best_text(texts, TripleRole.DESCRIPTION)
        names = {clean_name(text.text) for text in texts if text.role != TripleRole.DESCRIPTION}
        subject.bases = {text.base for text in texts}
        subject.aliases = sorted(name for name in names if name != subject.label)

    def _set_classes(self, subjects: dict[str, Subject]) -> None:
        rows = self.triples([TripleRole.CLASS], "subject", subjects).filter(~pl.col("former"))
        classes = distinct_rows(rows.select("subject", "object"))
        labels = self.labels(set(classes["object"]))
        for node, iri in classes.iter_rows():
            subjects[node].classes.add(canonical_iri(iri))
            if iri in labels:
                subjects[node].class_labels.add(labels[iri])

    def _set_counts(self, subjects: dict[str, Subject]) -> None:
        for end in "subject", "object":
            counts = self.triples([TripleRole.LINK], end, subjects).group_by(end, "predicate").len()
            for node, predicate, count in counts.collect(engine="streaming").iter_rows():
                subject = subjects[node]
                side = subject.outgoing if end == "subject" else subject.incoming
                side[canonical_iri(predicate)] += count
        pages = self.triples([TripleRole.VALUE], "subject", subjects).filter(predicate=SITELINKS)
        pages = pages.select("subject", pl.col("object").cast(pl.UInt32, strict=False)).drop_nulls()
        for node, count in distinct_rows(pages).iter_rows():
            subjects[node].sitelinks = max(subjects[node].sitelinks, count)


def stored_bases(folder: Path) -> dict[Path, KnowledgeBase]:
    """Each base by the file that holds it. Reads only the files' footers."""
    return {path: _read_metadata(path) for path in sorted(folder.glob("*.parquet"))}


def list_bases(folder: Path) -> list[KnowledgeBase]:
    return list(stored_bases(folder).values())


def fingerprint(folder: Path) -> str:
    """A digest of the contents of all the bases in a folder. Empty if there are none."""
    digests = sorted(base.digest for base in list_bases(folder))
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16] if digests else ""


def scan_triples(files: Path | list[Path]) -> pl.LazyFrame:
    """Scan stored triples. A `*` or `=` in a workspace's path has no special meaning."""
    return pl.scan_parquet(
        files, glob=False, hive_partitioning=False, schema=TRIPLES, missing_columns="insert"
    )


def distinct_rows(rows: pl.LazyFrame) -> pl.DataFrame:
    """Collect the distinct rows, sorted so that the order of the files does not matter."""
    return rows.unique().sort(pl.all()).collect(engine="streaming")


def is_one_of(column: str, values: Collection[str]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(values), dtype=pl.String).implode())


def clean_name(name: str) -> str:
    """A name fit to show. A base that was escaped twice has the six characters \\u0161 for `š`."""
    if "\\u" in name:
        name = _ESCAPES.sub(_unescape, name)
    return " ".join(name.split())


def unqualified(name: str) -> str:
    """A name as the news would write it: `Mercury (planet)` gives `Mercury`."""
    return _QUALIFIER.sub("", clean_name(name))


def lookup_key(name: str) -> str:
    """The normalised form by which a name is looked up. Entity resolution uses the same form."""
    return name_key(unqualified(name))


def _read_metadata(path: Path) -> KnowledgeBase:
    try:
        with path.open("rb") as file:
            return KnowledgeBase(**json.loads(pl.read_parquet_metadata(file)[METADATA_KEY]))
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise NewskgError(
            f"{path} is damaged, or was not written by `newskg import-kb`. "
            "Move it away, and import the knowledge base again."
        ) from error


def _has_role(roles: Iterable[TripleRole]) -> pl.Expr:
    # Written as equalities, so that Parquet's statistics let the scan skip whole row groups.
    return pl.any_horizontal(pl.col("role") == role.value for role in roles)


def _language_tags(language: str) -> list[str]:
    primary = language.lower().replace("_", "-").partition("-")[0]
    return ["nb", "no", "nn"] if primary in ("nb", "no") else [primary]


def _iri_preference(node: str) -> tuple[bool, bool, bool, bool, int, str]:
    """Sorts a newsroom's own IRIs first, then Wikidata's (oldest first), newskg's, blank nodes."""
    in_wikidata = bool(qid_of(node))
    return (
        node.startswith("_:"),
        node.startswith(NEWSKG),
        in_wikidata,
        not node.startswith(WD),
        len(node) if in_wikidata else 0,
        node,
    )


def _unescape(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
