"""What can be said of a block without running it."""

import json
import re
import shlex
import tomllib
from contextlib import suppress

import pydantic
import typer

from kg_build.rules import Rules
from newsdata.errors import NewskgError
from newsdata.settings import Settings
from newskg.cli import _workspace_first
from newskg.cli.app import app
from recommend.config import make_config
from recommend.models import MODELS
from tests.newskg.manual.blocks import Block

RUN = ("sh", "console", "python", "cypher", "sparql")
CHECKED = ("toml", "json", "text")
WITH_DETAIL = ("not run", "file", "add to")
ALONE = ("", "prints", "on the demo")
# At a line's start, or after a pipe, `$(`, torchrun's `-m` or a folder; not as another's argument.
COMMAND = re.compile(
    r"(?:^(?:\$ )?(?:\w+=\S* +)*|[|;&(] *|bin/|-m +|--no-python +)newskg +(?!->)(.*)", re.MULTILINE
)


def check(block: Block) -> None:
    assert block.mark in (WITH_DETAIL if block.detail else ALONE), (
        f"A mark is one of {ALONE[1:]}, or one of {WITH_DETAIL} with a colon and more."
    )
    assert block.language, "Name the block's language."
    assert block.language in RUN + CHECKED or block.detail, (
        "Nothing runs this language. Say why above the block: <!-- not run: REASON -->"
    )
    if block.language == "text" and block.mark != "prints":
        assert not COMMAND.search(block.code), "Commands belong in an sh or a console block."
    elif block.language == "python" and block.mark != "add to":
        compile(block.code, block.place, "exec")
    elif block.language == "json":
        json.loads(block.code)
    elif block.language == "toml":
        _check_settings(tomllib.loads(block.code))
    elif block.language not in ("text", "python"):
        for line in COMMAND.findall(block.code.replace("\\\n", " ")):
            parse_command(line)


def parse_command(line: str) -> None:
    """Raise unless the real command line takes these options and arguments."""
    words = shlex.shlex(line.replace("$", ""), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    arguments = []
    for word in words:
        if word[:1] in tuple("|;&<>)") and not word.strip("|;&<>()"):
            if word == ">&":  # The number before it, as in 2>&1, is no argument.
                arguments.pop()
            break
        arguments.append(word)
    command, arguments = typer.main.get_command(app), _workspace_first(arguments)
    while hasattr(command, "commands"):
        parser = command.make_parser(command.context_class(command))
        given, arguments, _ = parser.parse_args(arguments)
        if given.keys() & {"help", "version"}:
            return
        assert arguments[0] in command.commands, f"`newskg {line}` names no command."
        command, arguments = command.commands[arguments[0]], arguments[1:]
    if "--help" not in arguments:
        command.make_context("newskg", arguments)


def _check_settings(values: dict) -> None:
    for kind in (Settings, Rules):
        with suppress(pydantic.ValidationError):
            kind.model_validate(values)
            return
    for model, kind in MODELS.items():
        with suppress(NewskgError):
            make_config(kind().Config, model, values)
            return
    raise AssertionError("It is valid neither as newskg.toml, nor as rules, nor as a --config.")
