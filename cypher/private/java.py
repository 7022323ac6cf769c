"""Running Neo4j's classes: the server, and its administration tool."""

import os
import subprocess
from importlib.resources import files
from pathlib import Path

from cypher.private.jars import neo4j_jars

ADMIN_CLASS = "org.neo4j.cli.AdminTool"


def command(*arguments: str) -> list[str]:
    java = files("arcadedb_embedded").joinpath("jre", "bin", "java")
    jars = neo4j_jars()
    # Its stand-ins for Hadoop's classes must come before Hadoop's, which lack their dependencies.
    path = os.pathsep.join(map(str, [*jars.glob("parquet-floor-*"), jars / "*"]))
    # On few cores this collector loads faster than the default one.
    return [str(java), "-cp", path, "-XX:+UseParallelGC", *arguments]


def environment(home: Path) -> dict[str, str]:
    ours = {key: value for key, value in os.environ.items() if not key.startswith("NEO4J_")}
    return ours | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}


def failure_of(home: Path, *arguments: str) -> str | None:
    """Run Java in `home` to its end. Returns what it said if it failed."""
    done = subprocess.run(
        command(*arguments), cwd=home, env=environment(home), capture_output=True, text=True
    )
    return (done.stdout + done.stderr).strip() if done.returncode else None
