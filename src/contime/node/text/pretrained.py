"""Download and load a pretrained transformer. Any failure raises `EncoderUnavailableError`."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from functools import cache
from pathlib import Path
from typing import Any

from contime.node.contract import EncoderUnavailableError

BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_FILES = ["*.json", "vocab.txt", "merges.txt", "*.model", "model*.safetensors"]


@contextmanager
def _obtaining(checkpoint: str | Path) -> Iterator[None]:
    try:
        yield
    except EncoderUnavailableError:
        raise
    except ImportError as error:
        raise EncoderUnavailableError(
            f"a pretrained encoder needs {error.name}: pip install 'contime[study]'"
        ) from None
    except Exception as error:  # the hub, its HTTP client and the loaders share no base class
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[0].rstrip(".")
        raise EncoderUnavailableError(
            f"the checkpoint {checkpoint} could not be had ({cause}); try again with a network, or "
            "set checkpoint to a folder that holds the model"
        ) from error


def folder(checkpoint: str | Path) -> Path:
    """Return the folder that holds a checkpoint's files, downloading them if need be."""
    with _obtaining(checkpoint):
        found = Path(checkpoint) if Path(checkpoint).is_dir() else _downloaded(str(checkpoint))
        if not any(found.glob("*.safetensors")):
            raise OSError("it holds no .safetensors weights")
        return found.resolve()


def pinned(checkpoint: str) -> str:
    """Turn a name on the hub into NAME@COMMIT, so that a model keeps the weights that it had."""
    if Path(checkpoint).is_dir():
        return checkpoint
    # The hub's cache names a snapshot's folder after its commit.
    return f"{checkpoint.partition('@')[0]}@{folder(checkpoint).name}"


def name_of(path: str) -> str:
    """Turn a folder of the hub's cache into NAME@COMMIT, which any machine can download."""
    cached = re.search(r"/models--([^/]+)/snapshots/(\w+)$", Path(path).as_posix())
    return f"{cached[1].replace('--', '/')}@{cached[2]}" if cached else path


@cache
def _downloaded(checkpoint: str) -> Path:
    from huggingface_hub import snapshot_download

    if checkpoint.startswith((".", "~")) or Path(checkpoint).is_absolute():
        raise OSError("there is no such folder")
    name, _, revision = checkpoint.partition("@")
    offline = os.environ.get("CONTIME_OFFLINE", "0") not in ("", "0")
    options: Any = {"allow_patterns": _FILES, "local_files_only": offline}
    try:
        return Path(snapshot_download(name, revision=revision or None, **options))
    except FileNotFoundError as error:
        raise OSError("CONTIME_OFFLINE forbids downloads") if offline else error from None


def load_tokenizer(checkpoint: str) -> Any:
    with _obtaining(checkpoint):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder(checkpoint), trust_remote_code=False)
        # Without its files, transformers builds a tokenizer that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise OSError("it holds no vocabulary")
    return tokenizer


def load_encoder(checkpoint: str) -> Any:
    with _obtaining(checkpoint):
        from transformers import AutoModel, logging

        # A model file names its checkpoint, so neither pickled weights nor a hub's code may load.
        safely: Any = {"use_safetensors": True, "trust_remote_code": False}
        found = folder(checkpoint)
        # It would print a table of the pretraining heads, which an encoder rightly leaves out.
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        try:
            with redirect_stderr(io.StringIO()):  # and a progress bar
                encoder, info = AutoModel.from_pretrained(found, output_loading_info=True, **safely)
        finally:
            logging.set_verbosity(verbosity)
        # transformers would draw them at random. The pooler is not used.
        if any("pooler" not in name for name in info["missing_keys"]):
            raise OSError("some of its weights are missing")
    return encoder
