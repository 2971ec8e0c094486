"""The Stop&Hop paper's claims, and the tests that decide them."""

from contime.study.papers.stop_and_hop.claims import ours, real, synthetic

CLAIMS = [*real.CLAIMS, *synthetic.CLAIMS, *ours.CLAIMS]
