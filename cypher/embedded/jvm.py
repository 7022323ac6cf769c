"""The options of the embedded engine's Java, and where its ahead-of-time (AOT) cache is."""

import hashlib
import os
import shlex
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from newsdata.files import user_cache

# ArcadeDB's own launcher is not used, because it adds an incubator module for vector indexes, with
# which Java ignores an AOT cache.
OPTIONS = (
    # Commands are too short to gain from the optimising compiler or a parallel collector.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Verifying the classes of our own dependency would take a sixth of a query's time.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    # The cache must hold no machine code, since machines with other CPUs may share a home folder.
    "-XX:-AOTAdapterCaching",
    # With a checksum, Java ignores a damaged cache instead of crashing.
    "-XX:+VerifySharedSpaces",
    "-Xms256m",
    "-Xmx4g",
    "-XX:+UseCompactObjectHeaders",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.nio.channels.spi=ALL-UNNAMED",
    "--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED",
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    "-Duser.country=US",
)
# Java refuses to start with one of these and an AOT cache.
SHARING_OPTIONS = "-Xshare", "-XX:Shared", "-XX:AOT"


def fixed_options() -> list[str]:
    return [
        *OPTIONS,
        f"-XX:ErrorFile={os.environ.get('ARCADEDB_JVM_ERROR_FILE') or os.devnull}",
        f"-Djava.util.logging.config.file={Path(__file__).with_name('logging.properties')}",
    ]


def options() -> list[str]:
    """All options of an ordinary engine. The user's come last, so that they win."""
    cached = []
    with suppress(OSError):
        if (file := aot_cache_file()) and file.stat().st_size:
            cached = [f"-XX:AOTCache={file}"]
    return [*fixed_options(), *cached, *shlex.split(os.environ.get("ARCADEDB_JVM_ARGS", ""))]


def aot_cache_file() -> Path | None:
    """Where this installation's cache belongs. None if the user's options rule a cache out.

    It is never in a workspace: Java runs what it holds, and a workspace may be someone else's.
    """
    theirs = " ".join(
        os.environ.get(name, "") for name in ("ARCADEDB_JVM_ARGS", "JAVA_TOOL_OPTIONS")
    )
    if any(option in theirs for option in SHARING_OPTIONS):
        return None
    # A cache is valid only for the same jars, at the same paths and with the same times.
    specs = filter(None, map(find_spec, ("arcadedb_embedded", "jpype")))
    installed = [(spec.origin, Path(str(spec.origin)).stat().st_mtime_ns) for spec in specs]
    name = hashlib.sha256(repr((installed, OPTIONS)).encode()).hexdigest()[:16]
    return user_cache("java") / f"{name}.aot"
