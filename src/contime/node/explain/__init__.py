"""Saliency of words and pixels, and the phrases that it is shown in."""
