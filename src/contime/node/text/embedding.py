"""Embed notes with a frozen pretrained transformer."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from contime.device import resolve
from contime.node.contract import Inputs
from contime.node.inputs import texts
from contime.node.networks.network import mixed_precision
from contime.node.text.pretrained import BERT, load_encoder, load_tokenizer

BATCH = 16


def word_pieces(tokenizer: Any, inputs: Inputs, max_tokens: int) -> list[list[int]]:
    limit = min(max_tokens, tokenizer.model_max_length)
    return tokenizer(texts(inputs), truncation=True, max_length=limit)["input_ids"]


def truncated(tokenizer: Any, notes: list[str], max_tokens: int) -> int:
    """Count the notes that have more word pieces than the encoder reads."""
    limit = min(max_tokens, tokenizer.model_max_length)
    pieces = tokenizer(notes, truncation=True, max_length=limit + 1)["input_ids"] if notes else []
    return sum(len(ids) > limit for ids in pieces)


def mean_state(states: Tensor, mask: Tensor) -> Tensor:
    """Average the last layer over each note's tokens: [n, tokens, hidden] → [n, hidden].

    Without fine-tuning, [CLS] is trained for next-sentence prediction and not to sum up a note.
    """
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


@torch.no_grad()
def embed(
    inputs: Inputs,
    checkpoint: str = BERT,
    max_tokens: int = 128,
    device: str = "auto",
    bfloat16: bool = False,
) -> np.ndarray:
    """Embed each note: [n, hidden]. Notes of like length share a batch, to spare padding."""
    where = resolve(device)
    tokenizer, encoder = load_tokenizer(checkpoint), load_encoder(checkpoint).eval().to(where)
    vectors = np.empty((len(inputs), encoder.config.hidden_size), dtype=np.float32)
    pieces = word_pieces(tokenizer, inputs, max_tokens) if len(inputs) else []
    order = np.argsort([len(ids) for ids in pieces], kind="stable")
    size = BATCH * (16 if where.type == "cuda" else 1)
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        batch = tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
        ids, mask = batch["input_ids"].to(where), batch["attention_mask"].to(where)
        with mixed_precision(where, bfloat16):
            states = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        vectors[rows] = mean_state(states.float(), mask).cpu().numpy()
    return vectors
