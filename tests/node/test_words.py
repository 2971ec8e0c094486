import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.node.text.words import ngrams_of, ngrams_with_offsets, words, words_with_offsets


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


@pytest.mark.parametrize(
    ("text", "signs", "rich"),
    [
        ("Trop +ve, BP<90", "trop +ve bp < 90", "trop +ve bp < 90"),
        ("trop-VE, BP ≥ 90", "trop -ve bp >= 90", "trop -ve bp >= 90"),
        ("HIV- O+ walk-in −5", "hiv - o + walk-in - 5", "hiv - o + walk-in - 5"),
        ("96YOM, 65-year-old, B12", "96yom 65-year-old b12", "96 yom 65 year-old b12"),
    ],
)
def test_signs_count_and_hyphens_do_not(text, signs, rich):
    assert (words(text, "signs"), words(text, "rich")) == (signs.split(), rich.split())


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.text("aB1_ .-'!\n+<=ve") | st.text("aİß’ 胸\u0301.1-😀≤−"),
    st.integers(1, 3),
    st.sampled_from(["plain", "signs", "rich"]),
)
def test_placed_terms_are_the_terms_that_the_model_reads(text, ngrams, terms):
    tokens = words_with_offsets(text, terms)
    assert [term for *_, term in ngrams_with_offsets(tokens, ngrams)] == ngrams_of(
        words(text, terms), ngrams
    )
    assert all(words(text[word.start : word.end], terms) == [word.text] for word in tokens)
