"""Making Java's ahead-of-time (AOT) cache, which holds ArcadeDB's classes loaded and linked.

Java records which classes a training run uses. That run queries a made-up graph, so the cache holds
nothing from any workspace, and all workspaces share it.
"""

from contextlib import suppress
from pathlib import Path

from cypher.embedded import DATABASE, jvm
from cypher.embedded.process import Engine
from cypher.named import named_queries
from cypher.statements import statement
from newsdata.errors import NewskgError
from newsdata.files import replacing

# Each installation of newskg has its own file. The oldest ones are deleted.
MAX_FILES = 4
# For each required parameter of a shipped query, a value that `training_graph` has.
TRAINING_VALUES = {"to": "b"}
ANY_ID = "a"


def ensure_aot_cache() -> None:
    """Make the cache if there is none. Queries work without it, so a failure is no error."""
    with suppress(OSError, NewskgError):
        file = jvm.aot_cache_file()
        if file is None or file.exists():
            return
        with replacing(file) as draft:
            _train(draft)
            # If Java wrote nothing, an empty file keeps later builds from training in vain.
            draft.touch()
        newest_first = sorted(file.parent.glob("*.aot"), key=lambda one: -one.stat().st_mtime)
        for old in newest_first[MAX_FILES:]:
            old.unlink()


def _train(output: Path) -> None:
    database = str(output.with_name(DATABASE))
    engine = Engine([*jvm.fixed_options(), f"-XX:AOTCacheOutput={output}"])
    try:
        engine.call("open", database, True)
        for text in statement("embedded_schema").split(";"):
            engine.call("define", text)
        engine.call("write", statement("training_graph"), "[]", {})
        engine.call("open", database, False)
        for query in named_queries().values():
            required = [parameter.name for parameter in query.parameters if parameter.required]
            values = query.bind({name: TRAINING_VALUES.get(name, ANY_ID) for name in required})
            engine.call("rows", query.text, values, 100)
        engine.call("close")
        engine.exit()
    finally:
        engine.kill()
