"""The job that embeds a source's notes with frozen BERT, once for all its tasks and splits."""

import pandas as pd

from contime.data.store import load
from contime.node.text.embedding import embed
from contime.study.train.context import Context
from contime.study.train.rows import subsample


def embed_part(context: Context) -> None:
    """Embed one of `parts` interleaved shares of the notes."""
    params = context.params
    if "bert" not in context.encoders:
        return
    notes: dict[str, str] = {}
    for name, size in params["samples"]:
        dataset = load(name, context.data)
        units = dataset.units.iloc[subsample(dataset, size, params["seed"])]
        notes |= dict(zip(units["id"], units["text"], strict=True))
    ids = list(notes)[params["part"] :: params["parts"]]
    texts = [notes[name] for name in ids]
    checkpoint, limit = context.encoders["bert"], params["max_tokens"]
    vectors = embed(texts, checkpoint, limit, context.device, params["bfloat16"])
    pd.DataFrame(vectors, ids).rename(columns=str).to_parquet(context.out / "vectors.parquet")
