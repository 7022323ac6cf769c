import asyncio
import hashlib
import json
import tarfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import spacy

from kg_build import spacy_pipelines
from kg_build.rules import Rules
from kg_build.spacy_pipelines import Pipeline, find_pipeline, load_pipeline
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings
from tests.kg_build.sample_articles import articles_of, extract

NAME = "xx_ent_wiki_sm"


class Channel:
    """A conda channel on this machine, with one small pipeline in it."""

    def __init__(self, folder: Path) -> None:
        self.requests: list[str] = []
        self.folder = folder / "noarch"
        self.folder.mkdir(parents=True)
        spacy.blank("xx").to_disk(folder / "pipeline")
        self.archive = self.folder / f"spacy-model-{NAME}-{spacy_pipelines.VERSION}-0.tar.bz2"
        with tarfile.open(self.archive, "w:bz2") as archive:
            archive.add(
                folder / "pipeline", f"site-packages/{NAME}/{NAME}-{spacy_pipelines.VERSION}"
            )
        self.publish(self.archive.read_bytes())

    def publish(self, content: bytes) -> None:
        record = {
            "name": f"spacy-model-{NAME}",
            "version": spacy_pipelines.VERSION,
            "build": "0",
            "build_number": 0,
            "sha256": hashlib.sha256(content).hexdigest(),
        }
        index = {"info": {"subdir": "noarch"}, "packages": {self.archive.name: record}}
        (self.folder / "repodata.json").write_text(json.dumps(index), encoding="utf-8")


@pytest.fixture
def channel(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Channel]:
    channel = Channel(tmp_path / "channel")

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            channel.requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(
        spacy_pipelines, "CHANNEL", f"http://127.0.0.1:{server.server_port}/channel"
    )
    monkeypatch.setenv("NEWSKG_CACHE", str(tmp_path / "cache"))
    yield channel
    server.shutdown()
    server.server_close()


def small_pipeline() -> Pipeline:
    pipeline = find_pipeline("xx", ExtractionSettings(pipelines={"xx": NAME}))
    assert pipeline is not None
    return pipeline


def test_a_pipeline_is_fetched_once_however_many_ask(channel: Channel) -> None:
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: small_pipeline().make_ready(), range(2)))
    assert (small_pipeline().folder / "config.cfg").is_file()
    assert sum(path.endswith(channel.archive.name) for path in channel.requests) == 1


@pytest.mark.usefixtures("channel")
def test_a_pipeline_is_fetched_inside_an_event_loop() -> None:
    async def as_in_a_notebook() -> None:
        small_pipeline().make_ready()

    asyncio.run(as_in_a_notebook())
    assert small_pipeline().folder.is_dir()


def test_a_download_with_the_wrong_digest_is_not_kept(channel: Channel) -> None:
    channel.publish(b"something else")
    with pytest.raises(NewskgError, match="SHA-256"):
        small_pipeline().make_ready()
    assert not list(small_pipeline().folder.parent.rglob("config.cfg"))


def test_a_failed_download_names_the_ways_around_it(channel: Channel) -> None:
    channel.archive.unlink()
    with pytest.raises(NewskgError, match=f"python -m spacy download {NAME}"):
        small_pipeline().make_ready()


@pytest.mark.usefixtures("channel")
def test_only_the_main_language_stops_a_build(
    tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    spacy.blank("xx").to_disk(tmp_path / "own")
    settings = ExtractionSettings(pipelines={"cy": str(tmp_path / "own")})
    welsh, danish = {"body": "Bore da", "language": "cy"}, {"body": "Godmorgen", "language": "da"}
    result = extract(articles_of(welsh, welsh, danish), tmp_path / "c", settings, Rules())
    assert result.unparsed == {"da": 1}
    assert "Could not fetch the spaCy pipeline da_core_news_md" in caplog.text
    with pytest.raises(NewskgError, match="da_core_news_md"):
        extract(articles_of(danish), tmp_path / "c", settings, Rules())


def test_a_missing_package_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(spacy_pipelines, "find_spec", lambda name: None)
    with pytest.raises(NewskgError, match="pip install spacy-pkuseg"):
        load_pipeline("zh", ExtractionSettings(), Rules())


def test_a_mistyped_pipeline_gets_a_suggestion() -> None:
    with pytest.raises(NewskgError, match="Did you mean 'en_core_web_trf'"):
        find_pipeline("en", ExtractionSettings(pipelines={"en": "en_core_web_tfr"}))


def test_a_folder_without_a_parser_gives_the_users_names(tmp_path: Path) -> None:
    spacy.blank("xx").to_disk(tmp_path / "own")
    settings = ExtractionSettings(pipelines={"cy": str(tmp_path / "own")})
    articles = articles_of({"body": "Bore da. Mae Norvik yma.", "language": "cy"})
    result = extract(articles, tmp_path / "c", settings, Rules(names={"Norvik": "Organization"}))
    assert result.mentions.select("text", "type", "sentence").rows() == [
        ("Norvik", "Organization", 1)
    ]


def test_an_installed_pipeline_is_used(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    package = tmp_path / "cy_news"
    package.mkdir()
    (package / "__init__.py").touch()
    spacy.blank("xx").to_disk(package / "cy_news-1.0.0")
    monkeypatch.syspath_prepend(tmp_path)
    pipeline = find_pipeline("cy", ExtractionSettings(pipelines={"cy": "cy_news"}))
    assert pipeline is not None
    assert pipeline.folder == package / "cy_news-1.0.0"


def test_norwegian_goes_to_its_own_pipeline_and_asserts_only_plain_statements(
    tmp_path: Path,
) -> None:
    texts = [
        "Telenor saksøker Telia.",
        "Telenor saksøker ikke Telia.",
        "Telenor kan saksøke Telia.",
    ]
    articles = articles_of(*({"body": text, "language": "nb"} for text in texts))
    result = extract(articles, tmp_path, ExtractionSettings(), Rules())
    assert result.mentions["text"].to_list() == ["Telenor", "Telia"] * 3
    assert result.facts.select("article_id", "relation", "predicate").rows() == [
        ("a0", "RELATED_TO", "saksøker")
    ]
