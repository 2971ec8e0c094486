import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.node.words import placed_terms, terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Walk-in, 98.6 F. Can’t stand!", ["walk-in", "98.6", "f", "can't", "stand", "!"]),
        ("ÜBELKEIT, Straße", ["übelkeit", "strasse"]),
        ("fie\u0300vre fièvre", ["fièvre", "fièvre"]),
        ("Боль в груди", ["боль", "в", "груди"]),
        ("सीने में दर्द।", ["सीने", "में", "दर्द"]),
        ("胸痛CT检查。", ["胸", "痛", "ct", "检", "查"]),
    ],
)
def test_words_in_several_scripts(text, expected):
    assert words(text) == expected


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("aB1_ .-'!\n") | st.text("aİß’ 胸\u0301.1-😀"), st.integers(1, 3))
def test_placed_terms_are_the_terms_that_the_model_reads(text, ngrams):
    placed = list(placed_terms(text, ngrams))
    assert [term for *_, term in placed] == terms(text, ngrams)
    assert all(" ".join(words(text[start:end])) == term for start, end, term in placed)
