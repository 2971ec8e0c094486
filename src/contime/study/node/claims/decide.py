"""Deciding every claim, whatever part of the study was run."""

from contime.study.node.claims import accuracy, appendix, explanations, images
from contime.study.node.evidence import Evidence, NotRun
from contime.study.verdicts import Claim

TESTS = sorted(
    (*accuracy.TESTS, *explanations.TESTS, *images.TESTS, *appendix.TESTS),
    key=lambda pair: int(pair[0].id[1:]),
)


def decide(evidence: Evidence) -> list[Claim]:
    claims = []
    for claim, test in TESTS:
        try:
            claims.append(test(claim, evidence))
        except NotRun as why:
            claims.append(claim.not_run(str(why)))
    return claims
