"""Neo4j's official jars, fetched from Maven Central once for each user.

Neo4j is GPL-3.0, so it is fetched and run as a process of its own, and never shipped.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version, user_cache

DOWNLOADS_AT_ONCE = 8


def neo4j_jars(version: str) -> Path:
    """A folder with every jar of one release of Neo4j Community."""
    folder = user_cache(f"neo4j-{version}")
    with FileLock(folder / "lock"):
        if jars := current_version(folder):
            return jars
        # jgo takes a half-written file for a whole one, so its repository is never used twice.
        with new_version(folder) as jars, TemporaryDirectory(dir=folder) as repository:
            for jar in _download(version, Path(repository)):
                group = ".".join(jar.relative_to(repository).parts[:-3])
                jar.rename(jars / f"{group}.{jar.name}")
        return jars


def _download(version: str, repository: Path) -> list[Path]:
    # `jgo.build` would also fetch a whole JDK, to sort the jars into modules. Its resolver will do.
    from jgo.maven import MavenContext

    maven = MavenContext(repo_cache=repository, timeout=60)
    try:
        with progress.task(f"Listing the parts of Neo4j {version} (only this once)"):
            root = maven.create_dependency(f"org.neo4j:neo4j:{version}")
            direct, transitive = maven.resolver.resolve([root])
        artifacts = {
            str(part.artifact): part.artifact
            for part in direct + transitive
            if part.artifact.packaging == "jar"
        }
        jars = []
        with (
            progress.task("Fetching them", len(artifacts)) as advance,
            ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool,
        ):
            for jar in pool.map(lambda artifact: artifact.resolve(), artifacts.values()):
                jars.append(jar)
                advance(1)
        return jars
    except (OSError, RuntimeError, ValueError) as error:
        raise NewskgError(
            f"Could not fetch Neo4j {version} from Maven Central: {error}. "
            "Check the network, and run the command again."
        ) from None
