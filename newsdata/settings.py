"""A workspace's `newskg.toml`. Unknown keys are refused; secrets come from the environment."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, IPvAnyAddress, ValidationError

from newsdata.errors import NewskgError, unknown
from newsdata.files import replacing
from newsdata.text import language_code

FILE_NAME = "newskg.toml"
FORMAT = 1


def _language(spelling: str) -> str:
    if code := language_code(spelling):
        return code
    raise ValueError(f"'{spelling}' is not a code such as en or da")


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, OSError, ValueError):
        raise ValueError(f"'{name}' is not a time zone such as Europe/Oslo") from None


def _origin(url: str) -> str:
    if re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", url.lower()):
        return url.lower().rstrip("/")
    raise ValueError("give a scheme and a host with no path, such as https://news.example.org")


Language = Annotated[str, AfterValidator(_language)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ExtractionSettings(Section):
    pipelines: dict[Language, str] = {}
    """The spaCy pipeline for a language, by name or folder, in place of the default one."""
    workers: int | None = Field(default=None, ge=1)
    """Processes that run spaCy. By default, one for each core."""
    encoder: str | None = None
    """A folder with a copy of the pretrained encoder, for a machine that cannot reach the hub."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the extraction model runs. By default, on a GPU if there is one."""
    rules: str = "rules.toml"
    """The file with your own names and relation types, relative to the workspace."""


class GraphSettings(Section):
    store: Literal["embedded", "private", "neo4j"] = "embedded"
    """`private` is the server of `newskg neo4j start`; `neo4j` is your own, at `uri`."""
    uri: str | None = None
    """Your own server's address. NEO4J_URI overrides both this and `store`."""
    username: str = "neo4j"
    """NEO4J_USERNAME overrides this. The password is read only from NEO4J_PASSWORD."""
    database: str | None = None
    """By default, the server's home database. NEO4J_DATABASE overrides this."""
    query_seconds: float = Field(default=30, gt=0)
    """A query that runs longer is stopped."""
    query_rows: int = Field(default=100_000, ge=1)
    """A query that returns more rows is refused."""
    query_megabytes: int = Field(default=1024, ge=64)
    """A query that takes more memory is stopped."""
    hub_articles: int = Field(default=2_000, ge=1)
    """For an entity in this many articles or more, `build` precomputes what `entity` shows."""
    builder_minutes: float = Field(default=240, ge=0)
    """How long after its last build a server keeps spaCy and Java loaded for the next."""


class ModelSettings(Section):
    default: str = "fusion"
    """The model that `recommend` uses when none is named."""
    sentence_encoder: str = "auto"
    """A hub name, a folder, `none`, or `auto` to choose by the articles' language."""


class ServingSettings(Section):
    name: str = "The Daily Graph"
    """The site's masthead."""
    notice: str | None = None
    """A line above every page of the site."""
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    """The zone in which the site shows times."""
    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    """The site's public address, if it differs from the address that newskg listens on."""
    proxy: IPvAnyAddress | Literal["*"] | None = None
    """The reverse proxy whose X-Forwarded-For header is trusted. `*` trusts any peer."""
    requests_per_minute: int = Field(default=120_000, ge=1)
    """The rate limit for each API key."""
    public_requests_per_minute: int = Field(default=600, ge=1)
    """The rate limit for each IP address, on requests with a public key."""
    retrain_hours: float = Field(default=24, ge=0, le=24 * 366)
    """The least time between two trainings of the default model. 0 turns retraining off."""
    retrain_clicks: int = Field(default=1_000, ge=1)
    """A training also waits for this many clicks after the model's newest version."""
    log_requests: bool = True
    """Whether each request gets a line in the log. No line names a reader."""


class Settings(Section):
    format: int = FORMAT
    """The version of the workspace's format. newskg sets it."""
    language: Language = "en"
    """The language of articles that do not state theirs."""
    extraction: ExtractionSettings = ExtractionSettings()
    graph: GraphSettings = GraphSettings()
    models: ModelSettings = ModelSettings()
    serving: ServingSettings = ServingSettings()


def read_settings(workspace: Path) -> Settings:
    """The settings of a workspace, or the defaults where it has no file yet."""
    path = workspace / FILE_NAME
    if not path.exists():
        return Settings()
    return _parsed(workspace, path.read_bytes())


# Cached, because a server reads the settings several times for each request.
@lru_cache(maxsize=8)
def _parsed(workspace: Path, content: bytes) -> Settings:
    path = workspace / FILE_NAME
    values = parse_toml(content, path)
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise NewskgError(
            f"{workspace} has format {values['format']}, and this newskg reads up to {FORMAT}. "
            "Upgrade newskg."
        )
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise NewskgError(f"{path}: {_first_problem(error)}") from None


def parse_toml(content: bytes, path: Path) -> dict[str, Any]:
    """The values in a user's TOML file. `path` is only for error messages."""
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except RecursionError:
        raise NewskgError(f"{path} is not valid TOML: it is nested too deeply.") from None
    except ValueError as error:
        raise NewskgError(f"{path} is not valid TOML: {error}") from None


def write_setting(workspace: Path, key: str, value: str | float) -> None:
    """Set one dotted key, and keep the user's comments and layout."""
    import tomlkit

    path = workspace / FILE_NAME
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    section, _, name = key.rpartition(".")
    (document.setdefault(section, {}) if section else document)[name] = value
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return str(unknown("setting", key, setting_names()))
    return f"{key}: {problem['msg']}."


def setting_names() -> list[str]:
    """Every valid key, dotted."""
    names = []
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, Section):
            names += [f"{name}.{key}" for key in type(field.default).model_fields]
        else:
            names.append(name)
    return names
