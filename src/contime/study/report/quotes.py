"""The blocks of the README and of the methods' pages that are written from the snapshot."""

import os
import re
from pathlib import Path

from contime.atomic import write_text
from contime.errors import InputError
from contime.study.early.chapter.pages import PAGES as EARLY_PAGES
from contime.study.node.pages import PAGES as NODE_PAGES
from contime.study.report import markup, readme
from contime.study.report.markup import Block
from contime.study.report.page import Page
from contime.study.report.results import Results

PAGES = EARLY_PAGES | NODE_PAGES
DOCUMENTS = {"summary": "README.md"} | {name: f"docs/methods/{name}.md" for name in PAGES}
START, END = "<!-- results:{} -->", "<!-- /results -->"


def _around(document: Path, name: str) -> tuple[str, str]:
    """The document's text up to its block, and from there on, each with its marker."""
    start = START.format(name)
    text = document.read_text(encoding="utf-8") if document.is_file() else ""
    if not (match := re.match(f"(.*?{start}).*?({END}.*)", text, re.DOTALL)):
        raise InputError(f"{document}: needs the lines {start} and {END}")
    return match[1], match[2]


def _quote(name: str, snapshot: Path, document: Path) -> str:
    way = Path(os.path.relpath(snapshot, document.parent)).as_posix()
    if name not in PAGES:
        return readme.summary(Results(snapshot), way)
    blocks: list[Block] = []
    PAGES[name](Page(snapshot, blocks.append))
    parts = [markup.markdown(block | {"name": ""}, f"{way}/figures") for block in blocks]
    return "\n\n".join([*parts, f"[The report](<{way}/README.md>) has the figures and the tests."])


def check(root: Path) -> None:
    """Refuse a repository in which a document lacks its block."""
    for name, document in DOCUMENTS.items():
        _around(root / document, name)


def outdated(root: Path, snapshot: Path) -> dict[Path, str]:
    """The documents that disagree with the snapshot, each with the text that it should have."""
    texts = {}
    for name, document in DOCUMENTS.items():
        before, after = _around(path := root / document, name)
        texts[path] = "\n\n".join([before, _quote(name, snapshot, path), after])
    return {path: text for path, text in texts.items() if text != path.read_text(encoding="utf-8")}


def refresh(root: Path, snapshot: Path) -> list[Path]:
    """Rewrite the outdated documents, and return them."""
    texts = outdated(root, snapshot)
    for path, text in texts.items():
        write_text(path, text)
    return list(texts)
