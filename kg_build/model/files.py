"""Where the model's files are: our weights, and the pretrained encoder's from the model hub."""

import logging
import warnings
from functools import cache
from hashlib import file_digest
from pathlib import Path

from newsdata.errors import NewskgError

log = logging.getLogger(__name__)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = Path(__file__).with_name("weights.safetensors")
PRETRAINED, TOKENIZER = "model.safetensors", "tokenizer.json"


@cache
def weights_digest() -> str:
    """It changes when the model is trained again, and with it the parse cache's keys."""
    with WEIGHTS.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:12]


def encoder_folder(folder: str | None = None) -> Path:
    """The pretrained encoder's folder: the user's copy, or the hub's, fetched on first use."""
    if folder:
        path = Path(folder).expanduser()
        if missing := [name for name in (PRETRAINED, TOKENIZER) if not (path / name).is_file()]:
            raise NewskgError(
                f"extraction.encoder: {path} has no {missing[0]}. It must be a copy of {ENCODER}."
            )
        return path

    # In a notebook without widgets, the hub's progress bars warn as they are imported.
    with warnings.catch_warnings(action="ignore"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(ENCODER, name) for name in (PRETRAINED, TOKENIZER)]
    if not all(isinstance(path, str) for path in paths):
        log.info("Fetching the encoder %s from the model hub, once.", ENCODER)
        try:
            paths = [hf_hub_download(ENCODER, name) for name in (PRETRAINED, TOKENIZER)]
        # The hub's client and its HTTP library each raise their own errors.
        except Exception as error:
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise NewskgError(
                f"Could not fetch the encoder {ENCODER} from the model hub: {cause}\nCheck the "
                f"connection, or copy its {PRETRAINED} and {TOKENIZER} to a folder, and name that "
                "as `encoder` under [extraction] in newskg.toml."
            ) from None
    return Path(str(paths[0])).parent
