import json

import polars as pl
import pytest

from newsdata.errors import NewskgError
from recommend.text.sentence_embeddings import sentence_vectors


def test_a_sentence_encoders_folder_runs_no_code(tmp_path):
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: pass")
    with pytest.raises(NewskgError, match="executes third-party code"):
        sentence_vectors(pl.Series(["text"]), str(tmp_path), tmp_path / "cache", "cpu")
    assert not (tmp_path / "ran").exists()
