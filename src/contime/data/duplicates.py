"""Finding copies of one text, which a split must keep on one side."""

import re

import numpy as np
import pandas as pd


def text_groups(texts: pd.Series) -> np.ndarray:
    """[texts] one number for all texts that differ only in case, spacing or punctuation."""
    keys = [" ".join(re.findall(r"\w+", text.casefold())) for text in texts]
    return pd.factorize(np.array(keys, object))[0]
