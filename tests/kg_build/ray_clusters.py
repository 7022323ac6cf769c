"""A real Ray cluster that stays on loopback, behind a token of its own."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import psutil
import pytest

if TYPE_CHECKING:
    from ray.cluster_utils import Cluster

GIB = 1 << 30
ENVIRONMENT = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray trades 127.0.0.1 for the address that routes to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # Ray would kill workers for the memory that other programs on this machine use.
    "RAY_memory_monitor_refresh_ms": "0",
}
NODE = {"node_ip_address": "127.0.0.1", "include_log_monitor": False, "memory": 2 * GIB}


@contextmanager
def ray_head(**options: object) -> Iterator["Cluster"]:
    """A head that takes no work itself. `add_node(**NODE)` adds a node with one CPU."""
    # pytest's folders are too long for the names of Ray's sockets.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        own = {"RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_TMPDIR": folder}
        for name, value in (ENVIRONMENT | own).items():
            patch.setenv(name, value)
        patch.delenv("RAY_ADDRESS", raising=False)
        from ray.cluster_utils import Cluster

        # With the dashboard and statistics off, this server still asks for cloud metadata.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        try:
            cluster.add_node(**NODE, num_cpus=0, no_monitor=True, **options)
            yield cluster
        finally:
            cluster.shutdown()


def busy_workers(node: object) -> list[psutil.Process]:
    """The processes of a node that are in the middle of a job, which Ray puts in their titles."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [child for child in raylet.children(recursive=True) if _title(child) == "ray::answer"]


def _title(process: psutil.Process) -> str:
    try:
        return "".join(process.cmdline()[:1]).strip().removesuffix("()")
    except psutil.NoSuchProcess:
        return ""
