"""Stop an install, before any download, on a system for which a dependency has no wheel.

`make` runs this as a script, and pip or uv runs it as a hook of the build. It must run on any
Python 3.
"""

import platform
import sys

PYTHONS = ((3, 11), (3, 12), (3, 13))  # gensim has no wheel for 3.14.
OLDEST_GLIBC = (2, 34)  # arcadedb-embedded
OLDEST_MACOS = (14,)  # torch
SUPPORTED = (
    "newskg needs Python 3.11 to 3.13, on Linux with glibc 2.34 or later (Debian 12, Ubuntu 22.04, "
    "RHEL 9) on x86-64 or ARM64, or on macOS 14 or later on Apple silicon."
)


def problem(python, system, machine, version):
    # type: (tuple[int, ...], str, str, str) -> str | None
    """Why newskg cannot be installed here. `version` is that of glibc or of macOS."""
    numbers = tuple(int(part) for part in version.split(".") if part.isdigit())
    if python not in PYTHONS:
        found = ".".join(map(str, python))
        return f"This is Python {found}. Name another, as in `make PYTHON=python3.12`."
    if system == "Linux" and machine in ("x86_64", "aarch64"):
        if numbers >= OLDEST_GLIBC:
            return None
        found = f"glibc {version}" if version else "no glibc"
        return f"This Linux has {found}. Use a newer one, or a container such as python:3.12."
    if system == "Darwin" and machine == "arm64":
        return None if numbers >= OLDEST_MACOS else f"This is macOS {version}."
    if system == "Windows" and machine == "AMD64":
        return None  # It has every wheel, though newskg is not tested there.
    found = "an Intel Mac, or an Intel Python" if system == "Darwin" else f"{system} on {machine}"
    return f"This is {found}. Use a Linux container such as python:3.12."


def check():
    # type: () -> None
    version = platform.mac_ver()[0] or platform.libc_ver()[1]
    cause = problem(sys.version_info[:2], platform.system(), platform.machine(), version)
    if cause:
        sys.exit(f"{SUPPORTED}\n{cause}")


def get_metadata_hook():
    # type: () -> type
    """Hatchling looks for a function of this name."""
    from hatchling.metadata.plugin.interface import MetadataHookInterface

    class PlatformCheck(MetadataHookInterface):
        def update(self, metadata):
            # type: (dict) -> None
            check()

    return PlatformCheck


if __name__ == "__main__":
    check()
