"""A small simulated dataset, whose readers each follow one topic."""

from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from newsdata.tables import ARTICLES, CLICKS, IMPRESSIONS, Log
from recommend import registry
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.protocols import Question
from recommend.behaviour.trends import Trends
from recommend.dataset import Corpus, Dataset
from recommend.graph import CO_OCCURRENCES, EDGES, ENTITIES, FACTS, MENTIONS, GraphFrames
from recommend.models import MODELS

START = datetime(2024, 3, 1, tzinfo=UTC)
SMALL = {"width": 16, "entity_width": 8, "filters": 8, "hidden": 8, "epochs": 2}
TOPICS = {
    "sport": ("goal match league coach season final striker cup", "Ada Quill", "Halden Rovers"),
    "money": ("shares profit bank market rates bond merger tax", "Tom Reyes", "Norvik"),
    "health": ("clinic vaccine nurse trial diet virus ward dose", "Ines Varga", "Brightwell"),
    "space": ("rocket orbit launch moon probe comet crew lander", "Omar Lind", "Skyreach"),
}
ARTICLE_COUNT = 120
NETWORKS = ("ancnn", "fusion", "pad-mpfn", "sub-attention", "nrms", "naml", "dkn")


def small(model):
    """The smallest sizes at which a model still learns."""
    sizes = SMALL | {"heads": 2, "head_width": 8, "filters": 32 if model in ("naml", "dkn") else 8}
    sizes |= {"click_epochs": 2}
    return {f.name: sizes[f.name] for f in fields(MODELS[model]().Config) if f.name in sizes}


def at(hours):
    return START + timedelta(hours=hours)


def articles_of(*rows):
    usual = {"language": "en", "ingested_at": START, "published_at": START}
    return pl.DataFrame([usual | row for row in rows], ARTICLES)


def impressions_of(name, *rows):
    """From rows of (reader, hours, history, shown, clicked or None), the last three as text."""
    records = [
        (
            *(str(number), reader, at(hours), history.split(), shown.split()),
            None if clicked is None else [id in clicked.split() for id in shown.split()],
        )
        for number, (reader, hours, history, shown, clicked) in enumerate(rows, 1)
    ]
    return Log(name, impressions=pl.DataFrame(records, IMPRESSIONS, orient="row"))


def clicks_of(name, *rows):
    """From rows of (reader, article, hours)."""
    records = [(reader, article, at(hours)) for reader, article, hours in rows]
    return Log(name, clicks=pl.DataFrame(records, CLICKS, orient="row"))


def graph_of(mentions, edges=(), together=(), stated=()):
    """From {article: names} and rows of (subject, relation, object[, overrides]); ids are names.

    `stated` has rows of (article, subject, relation, object).
    """
    names = {name for listed in mentions.values() for name in listed}
    names |= {name for edge in edges for name in (edge[0], edge[2])}
    usual = {"predicate": None, "confidence": 0.9, "origin": "extracted", "former": False}
    return GraphFrames(
        pl.DataFrame(
            [(name, name, "Concept", None) for name in sorted(names)], ENTITIES, orient="row"
        ),
        pl.DataFrame(
            [
                usual | {"subject_id": one, "relation": relation, "object_id": other} | dict(*more)
                for one, relation, other, *more in edges
            ],
            EDGES,
        ),
        pl.DataFrame([(*pair, 2) for pair in together], CO_OCCURRENCES, orient="row"),
        pl.DataFrame(
            [(id, name, 2, 0.5, [name]) for id, listed in mentions.items() for name in listed],
            MENTIONS,
            orient="row",
        ),
        facts=pl.DataFrame(
            [(f"fact of {row[0]}", *row, f"So says {row[0]}.", 0.9, False) for row in stated],
            FACTS,
            orient="row",
        ),
    )


def dataset_of(folder, articles, logs=(), graph=None):
    frames = graph or GraphFrames()
    return Dataset(articles, logs, lambda: frames, folder / "models", folder / "cache", "none")


def topic_of(article):
    return int(article[1:]) % len(TOPICS)


def simulate(folder):
    """With the logs `train` (three days) and `dev` (the fourth)."""
    draws, rows, mentions = np.random.default_rng(0), [], {}
    for number in range(ARTICLE_COUNT):
        category, (words, *names) = list(TOPICS.items())[number % len(TOPICS)]
        name = names[draws.integers(2)]
        title = " ".join([name, *draws.choice(words.split(), 5), f"no{number}"])
        rows.append({"id": f"a{number}", "title": title, "category": category})
        mentions[f"a{number}"] = [name]
    edges = [(person, "LEADS", firm) for _, person, firm in TOPICS.values()]

    def log(name, count, first, last):
        made = []
        for hours in np.sort(draws.uniform(first, last, count)):
            reader = int(draws.integers(40))
            own = np.arange(reader % 4, ARTICLE_COUNT, 4)
            click, *read = draws.choice(own, 1 + draws.integers(9), replace=False)
            others = draws.choice(np.setdiff1d(np.arange(ARTICLE_COUNT), own), 5, replace=False)
            history, shown = (
                " ".join(f"a{n}" for n in part)
                for part in (read, draws.permutation([click, *others]))
            )
            made.append((f"u{reader}", hours, history, shown, f"a{click}"))
        return impressions_of(name, *made)

    logs = [log("train", 300, 0, 72), log("dev", 60, 72, 96)]
    graph = graph_of(mentions, edges, [("Norvik", "Skyreach")])
    return dataset_of(folder, articles_of(*rows), logs, graph)


def with_dev(dataset, log):
    return replace(dataset, logs=[dataset.logs[0], log])


def question_of(dataset, log="dev", protocol="frozen"):
    activity = Activity(Corpus(dataset), dataset.logs)
    impressions, trends = activity.impressions(named(dataset.logs, log)), Trends(activity)
    if protocol == "live":
        return Question.live(trends, impressions)
    return Question.frozen(trends, impressions, impressions.times.min())


def scores_of(dataset, name, protocol="frozen", device="cpu"):
    """Of the log `dev`, a row for each impression."""
    question = question_of(dataset, "dev", protocol)
    scores = registry.load(dataset.models, name, device).score(question)
    return question.impressions.shown.with_values(scores)
