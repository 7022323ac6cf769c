"""The fuzzer's checks hold on its own seeds. Otherwise a run would stop before its first input."""

import pytest

from benchmarks.fuzz_targets import TARGETS


# `parameters` sets Django up in its own way, which this process must not do.
@pytest.mark.parametrize("name", [name for name in TARGETS if name != "parameters"])
def test_a_target_accepts_its_first_seed(name, tmp_path):
    check, seeds = TARGETS[name]
    check(tmp_path, seeds[0])
