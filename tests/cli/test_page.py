"""The explain page describes a path only where it draws one."""

from pathlib import Path

import torch

from contime import TextClassifier
from contime.node.page import explain_page

MODELS = Path(__file__).parent / "format-1"
NOTES = ["Chest pain. Pale and sweating.", "Alert. Walks unaided."]


def test_a_field_that_moves_no_note_is_said_to():
    fitted = TextClassifier.load(MODELS / "text-neural-ode.model", "cpu")
    assert "from the open circle" in explain_page(fitted, "ab", NOTES)
    with torch.no_grad():
        for weights in fitted.model_.network.field.parameters():
            weights *= 1e-5
    page = explain_page(fitted, "ab", NOTES)
    assert "each path is a dot" in page
    assert "from the open circle" not in page
