"""Obtaining BERT's weights: the one job of this study that uses the network."""

from pathlib import Path

from contime.study.context import Context, Run

WEIGHTS = "embed/bert-weights"  # the key of that job
MISSING = "missing.txt"
FILES = ["*.json", "vocab.txt", "model.safetensors"]


def fetch(context: Context) -> list[Run]:
    """Write where the weights are, or why they are missing; the study goes on either way."""
    from huggingface_hub import snapshot_download

    checkpoint = context.params["checkpoint"]
    try:
        local = Path(checkpoint).is_dir()
        folder = checkpoint if local else snapshot_download(checkpoint, allow_patterns=FILES)
    except OSError as error:
        reason = (
            f"{checkpoint} could not be downloaded ({type(error).__name__}). Run again with a "
            "network, or set node.bert.checkpoint to a folder that holds the model."
        )
        (context.out / MISSING).write_text(reason, encoding="utf-8")
    else:
        (context.out / "folder.txt").write_text(str(Path(folder).resolve()), encoding="utf-8")
    return []


def weights_folder(needs: dict[str, Path]) -> str | None:
    """Where the weights job left the model. A local folder is read without any request."""
    path = needs[WEIGHTS] / "folder.txt"
    return path.read_text(encoding="utf-8") if path.exists() else None
