"""Which spaCy pipeline reads a language, where it comes from, and how it is loaded.

Only `load_pipeline` imports spaCy, so a build with nothing to parse never pays for that.
"""

import asyncio
import json
import logging
import re
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import blake2b, file_digest
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from kg_build.rules import Rules
from newsdata.errors import NewskgError, unknown
from newsdata.files import user_cache
from newsdata.settings import ExtractionSettings

if TYPE_CHECKING:
    from spacy.language import Language

log = logging.getLogger(__name__)

CHANNEL = "conda-forge"
VERSION = "3.8.0"
_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
DEFAULTS = {
    "en": "en_core_web_md",
    "zh": "zh_core_web_md",
    "no": "nb_core_news_md",
    **{language: f"{language}_core_news_md" for language in _NEWS_LANGUAGES.split()},
}
WITH_SPEEDUPS = ("en_core_web_sm", "en_core_web_md", "en_core_web_lg")
OFFICIAL_NAME = re.compile(r"[a-z]{2,3}_(core|ent)_(web|news|wiki)_(sm|md|lg|trf)")

# By a pipeline's name: a module that it imports, and the packages that provide it.
FURTHER_PACKAGES = {
    r"zh_.*": ("spacy_pkuseg", "spacy-pkuseg"),
    r"ja_.*": ("sudachipy", "sudachipy sudachidict-core"),
    r"ru_.*": ("pymorphy3", "pymorphy3"),
    r"uk_.*": ("pymorphy3_dicts_uk", "pymorphy3 pymorphy3-dicts-uk"),
    r".*_trf": ("spacy_curated_transformers", "'spacy-curated-transformers<0.4'"),
}


@dataclass(frozen=True)
class Pipeline:
    """A trained spaCy pipeline, which may not have been fetched yet."""

    name: str
    version: str
    folder: Path
    own: bool = False
    """Whether the user named its folder. Its version then ends in the time of its last change."""

    def identity(self) -> str:
        """A description that is the same for a copy of the pipeline on another machine."""
        if not self.own:
            return f"{self.name} {self.version}"
        contents = []
        for path in filter(Path.is_file, self.folder.rglob("*")):
            with path.open("rb") as file:
                contents.append(file_digest(file, "blake2b").digest())
        digest = blake2b(b"".join(sorted(contents)), digest_size=4).hexdigest()
        return f"{self.name}, contents {digest}"

    def make_ready(self) -> None:
        """Check that it can run here, and fetch it if need be."""
        for pattern, (module, packages) in FURTHER_PACKAGES.items():
            if re.fullmatch(pattern, self.name) and not find_spec(module):
                raise NewskgError(
                    f"The spaCy pipeline {self.name} needs more than newskg installs. "
                    f"Run: pip install {packages}"
                )
        if not self.folder.exists():
            _fetch(self)


def find_pipeline(language: str, settings: ExtractionSettings) -> Pipeline | None:
    """The pipeline of a language: a folder, an installed package, or a place in the cache."""
    name = settings.pipelines.get(language) or DEFAULTS.get(language)
    if name is None:
        return None
    if language in settings.pipelines and (folder := _data_folder(Path(name).expanduser())):
        # Someone who trains a pipeline again seldom gives it a new version.
        written = max(path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file())
        return _pipeline_in(folder, f"+{written}")
    spec = find_spec(name) if name.isidentifier() else None
    if spec and spec.origin and (folder := _data_folder(Path(spec.origin).parent)):
        return _pipeline_in(folder)
    if OFFICIAL_NAME.fullmatch(name):
        return Pipeline(name, VERSION, user_cache("pipelines") / f"{name}-{VERSION}")
    stem = DEFAULTS.get(language, DEFAULTS["en"]).removesuffix("md")
    choices = [stem + size for size in ("sm", "md", "lg", "trf")]
    raise NewskgError(
        f"extraction.pipelines.{language}: {unknown('spaCy pipeline', name, choices)} "
        "An installed pipeline, or a folder that holds a config.cfg, works too."
    )


def no_pipeline(language: str) -> str:
    """What to tell someone whose articles are in a language that has no pipeline."""
    return (
        f"There is no spaCy pipeline for the language '{language}'. Name one in newskg.toml, "
        f'under [extraction.pipelines]: {language} = "NAME OR FOLDER"'
    )


def load_pipeline(language: str, settings: ExtractionSettings, rules: Rules) -> "Language":
    """The pipeline of a language, with the components for mentions, facts, events and quotes."""
    from kg_build.events.component import NAME as EVENTS
    from kg_build.model.component import NAME as MODEL
    from kg_build.quotes.component import NAME as QUOTES
    from kg_build.relations.component import NAME

    nlp = load_mention_pipeline(language, settings, rules)
    if nlp.lang == "en":
        nlp.add_pipe(MODEL, config={"encoder": settings.encoder, "device": settings.device})
    nlp.add_pipe(NAME, config={"relations": rules.for_parsing()})
    if nlp.lang == "en":
        nlp.add_pipe(EVENTS)
    nlp.add_pipe(QUOTES)
    return nlp


def load_mention_pipeline(language: str, settings: ExtractionSettings, rules: Rules) -> "Language":
    """The pipeline of a language, as far as the candidate names."""
    pipeline = find_pipeline(language, settings)
    if pipeline is None:
        raise NewskgError(no_pipeline(language))
    pipeline.make_ready()

    import spacy

    from kg_build.mentions import add_mention_steps
    from kg_build.spacy_speedups import speed_up

    known = pipeline.name in WITH_SPEEDUPS and pipeline.version == VERSION
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            # Reading the string store takes half of the loading time, and these English pipelines
            # need only their labels from it. Other languages' lemmatizers need more.
            nlp = spacy.load(pipeline.folder, exclude=["strings"] if known else [])
    except (OSError, ValueError, ImportError) as error:
        raise NewskgError(
            f"spaCy cannot load the pipeline in {pipeline.folder}: {str(error).strip()}"
        ) from None
    if known:
        for label in chain.from_iterable(nlp.pipe_labels.values()):
            nlp.vocab.strings.add(label)
        speed_up(nlp)
    assigned = {key for name in nlp.pipe_names for key in nlp.get_pipe_meta(name).assigns}
    if "token.is_sent_start" not in assigned:
        nlp.add_pipe("sentencizer", first=True)
    add_mention_steps(nlp, rules.names)
    return nlp


def _data_folder(folder: Path) -> Path | None:
    """The folder itself if it holds a pipeline, or the one inside a pipeline's package."""
    if (folder / "config.cfg").is_file() and (folder / "meta.json").is_file():
        return folder.resolve()
    inside = sorted(folder.glob(f"{folder.name}-*/config.cfg")) if folder.name else []
    return inside[-1].parent.resolve() if inside else None


def _pipeline_in(folder: Path, suffix: str = "") -> Pipeline:
    meta = json.loads((folder / "meta.json").read_bytes())
    name = f"{meta['lang']}_{meta['name']}"
    return Pipeline(name, meta["version"] + suffix, folder, own=bool(suffix))


def _fetch(pipeline: Pipeline) -> None:
    folder = pipeline.folder
    draft = folder.with_name(f"{folder.name}.draft")
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if folder.exists():
            return
        log.info("Fetching the spaCy pipeline %s from conda-forge, once.", pipeline.name)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            # A thread of its own, because a notebook's thread already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download(pipeline, draft)).result()
            next(draft.rglob("config.cfg")).parent.rename(folder)
        # rattler's errors have no common base class.
        except Exception as error:
            raise NewskgError(
                f"Could not fetch the spaCy pipeline {pipeline.name} from conda-forge: {error}. "
                f"Check the connection, or run `python -m spacy download {pipeline.name}`, or "
                "copy the pipeline here and name its folder under [extraction.pipelines] in "
                "newskg.toml."
            ) from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)


async def _download(pipeline: Pipeline, draft: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    client = Client.default_client()
    spec = f"spacy-model-{pipeline.name} =={pipeline.version}"
    gateway = Gateway(cache_dir=user_cache("repodata"), client=client)
    found = await gateway.query([CHANNEL], ["noarch"], [spec], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"it has no version {pipeline.version}")
    record = max(records, key=lambda record: record.build_number)
    digest, _ = await download_and_extract(client, record.url, draft)
    if digest != record.sha256:
        raise ValueError("the download does not match its SHA-256 digest")
