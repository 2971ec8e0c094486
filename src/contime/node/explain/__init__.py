"""Saliency of words and pixels, and tests of whether it is faithful."""
