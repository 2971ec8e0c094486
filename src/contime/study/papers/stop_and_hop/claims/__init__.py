"""The Stop&Hop paper's claims, and the tests that decide them."""

from contime.study.papers.stop_and_hop.claims import ours, real, sensitivity, synthetic

CLAIMS = [*real.CLAIMS, *sensitivity.CLAIMS, *synthetic.CLAIMS, *ours.CLAIMS]
