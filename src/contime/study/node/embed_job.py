"""Embedding a source's subsampled notes with frozen BERT, once for all its tasks and splits."""

import json
import time

import numpy as np

from contime.data.store import load
from contime.node.embedding import embed
from contime.study.context import Context, Run
from contime.study.node.bert_weights import weights_folder
from contime.study.node.rows import subsample


def run(context: Context) -> list[Run]:
    folder = weights_folder(context.needs)
    if folder is None:
        return []
    notes: dict[str, str] = {}
    for name, size in context.params["subsamples"].items():
        dataset = load(name, context.data)
        units = dataset.units.iloc[subsample(dataset, size, context.params["seed"])]
        notes |= dict(zip(units["id"], units["text"], strict=True))
    start = time.process_time()
    vectors = embed(
        list(notes.values()),
        checkpoint=folder,
        max_tokens=context.params["max_tokens"],
        device=context.device,
    )
    np.savez(context.out / "embeddings.npz", ids=np.array(list(notes)), vectors=vectors)
    facts = {"notes": len(notes), "seconds": time.process_time() - start}
    (context.out / "embedding.json").write_text(json.dumps(facts), encoding="utf-8")
    return []
