"""Embedding a source's subsampled notes with frozen BERT, once for all its tasks and splits."""

import numpy as np

from contime.data.store import load
from contime.node.embedding import embed
from contime.study.context import Context, Run
from contime.study.node.bert_weights import weights_folder
from contime.study.node.rows import subsample


def run(context: Context) -> list[Run]:
    """Embed one of `parts` interleaved shares of the notes."""
    folder = weights_folder(context.needs)
    if folder is None:
        return []
    notes: dict[str, str] = {}
    for name, size in context.params["subsamples"].items():
        dataset = load(name, context.data)
        units = dataset.units.iloc[subsample(dataset, size, context.params["seed"])]
        notes |= dict(zip(units["id"], units["text"], strict=True))
    ids = list(notes)[context.params["part"] :: context.params["parts"]]
    vectors = embed(
        [notes[name] for name in ids],
        checkpoint=folder,
        max_tokens=context.params["max_tokens"],
        device=context.device,
    )
    np.savez(context.out / "part.npz", ids=np.array(ids, str), vectors=vectors)
    return []


def join(context: Context) -> list[Run]:
    """Put the parts together. There are none if BERT's weights could not be had."""
    paths = [folder / "part.npz" for _, folder in sorted(context.needs.items())]
    parts = [dict(np.load(path)) for path in paths if path.exists()]
    if parts:
        ids, vectors = (np.concatenate([p[name] for p in parts]) for name in ("ids", "vectors"))
        np.savez(context.out / "embeddings.npz", ids=ids, vectors=vectors)
    return []
