"""Turn executed notebooks into the report's pages, as Markdown and as HTML."""

import base64
import html
import mimetypes
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from nbconvert import MarkdownExporter
from traitlets.config import Config

from contime.atomic import atomic_path, write_text
from contime.errors import InputError
from contime.study.report.markdown import HIDDEN, SHOWN
from contime.study.report.notebooks import executed
from contime.study.report.registry import PAPER, page_files

TEMPLATES = Path(__file__).with_name("templates")
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SHOWN_AS = [
    *("text/markdown", "image/png", "image/jpeg", "image/svg+xml"),
    *("text/html", "text/latex", "text/plain"),
]


def render(folder: Path, names: Sequence[str]) -> Path:
    """Write each notebook's two pages into folder/report, and return the first HTML page."""
    report = folder / "report"
    (report / "plots").mkdir(parents=True, exist_ok=True)
    texts = write_markdown(folder, names, report, figures="../figures")
    return _write_html(_linked(texts, _html_files(names)), report)


def render_published(snapshot: Path) -> Path:
    """Turn a snapshot's Markdown into HTML pages as it stands, without running any notebook."""
    paths = {PAPER if path.stem == "README" else path.stem: path for path in snapshot.glob("*.md")}
    if PAPER not in paths:
        raise InputError(
            f"{snapshot}: its report needs a new run; this one is of an earlier release"
        )
    texts = {}
    for name in sorted(paths, key=lambda name: name != PAPER):
        text = paths[name].read_text(encoding="utf-8").replace('="figures/', '="../figures/')
        for other, file in _html_files(paths).items():
            text = text.replace(f"]({paths[other].name}#", f"]({file}#")
        texts[name] = text
    return _write_html(texts, snapshot / "report")


def _html_files(names: Iterable[str]) -> dict[str, str]:
    return {name: Path(page_files(name)[0]).name for name in names}


def _write_html(texts: dict[str, str], report: Path) -> Path:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    report.mkdir(exist_ok=True)
    files, template = _html_files(texts), environment.get_template("report.html")
    for name, text in texts.items():
        write_text(
            report / files[name], template.render(name=name, files=files, body=_html(text, report))
        )
    return report / next(iter(files.values()))


def write_markdown(folder: Path, names: Sequence[str], out: Path, figures: str) -> dict[str, str]:
    """`figures` leads from `out` to the figures. Plots that a notebook draws go to out/plots."""
    exporter = MarkdownExporter(
        template_file=str(TEMPLATES / "report.md.j2"),
        exclude_input=True,
        config=Config(NbConvertBase={"display_data_priority": _SHOWN_AS}),
    )
    texts = {}
    for name in names:
        given = {"figures": figures, "output_files_dir": "plots", "unique_key": name}
        text, resources = exporter.from_filename(str(executed(folder, name)), given)
        text = re.sub(rf"{HIDDEN}.*?(?:{SHOWN}|\Z)|{SHOWN}", "", text, flags=re.DOTALL)
        texts[name] = re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
        for file, content in resources["outputs"].items():
            if quote(file) in text:  # a registered figure is shown from figures/
                with atomic_path(out / file) as scratch:
                    scratch.write_bytes(content)
    files = {name: Path(page_files(name)[1]).name for name in names}
    for name, text in _linked(texts, files).items():
        write_text(out / files[name], text)
    return texts


def _linked(texts: dict[str, str], files: dict[str, str]) -> dict[str, str]:
    """A link to `#anchor` leads to the page that has it, so a cell may move between notebooks."""
    anchors = {
        name: set(
            re.findall(
                r' id="([\w-]+)"', _PARSER.renderer.render(_tokens(text), _PARSER.options, {})
            )
        )
        for name, text in texts.items()
    }
    for name, text in (texts := dict(texts)).items():
        for other in (other for other in texts if other != name):
            for anchor in anchors[other] - anchors[name]:
                text = re.sub(
                    rf"(?<!\\)\]\(#{anchor}\)", f"]({quote(files[other])}#{anchor})", text
                )
        texts[name] = text
    return texts


def _tokens(text: str) -> list[Token]:
    """Headings get the anchors that code hosts give them, and cells their column's title."""
    tokens = _PARSER.parse(text)
    titles: list[str] = []
    column = 0
    for token, inside in pairwise(tokens):
        words = "".join(child.content for child in inside.children or [])
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
        elif token.type == "table_open":
            titles, column = [], 0
        elif token.type == "th_open":
            titles.append(words)
        elif token.type == "td_open":
            token.attrSet("data-title", titles[column % len(titles)])
            column += 1
    return tokens


def _html(text: str, report: Path) -> str:
    """With its pictures inside, so that a page needs no other file."""

    def inlined(match: re.Match[str]) -> str:
        if not (path := report / unquote(html.unescape(match[2]))).is_file():
            return match[0]
        kind, content = mimetypes.guess_type(path)[0], base64.b64encode(path.read_bytes())
        return f'{match[1]}="data:{kind};base64,{content.decode()}"'

    body = _PARSER.renderer.render(_tokens(text), _PARSER.options, {})
    return re.sub(r'\b(src|srcset)="((?:\.\./figures|plots)/[^"]+)"', inlined, body)
