"""Turn executed notebooks into the report's pages, as Markdown and as HTML."""

import base64
import html
import mimetypes
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from nbconvert import MarkdownExporter
from traitlets.config import Config

from contime.atomic import atomic_path, write_text
from contime.study.report.markdown import HIDDEN, SHOWN
from contime.study.report.notebooks import executed
from contime.study.report.registry import page_files

TEMPLATES = Path(__file__).with_name("templates")
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SHOWN_AS = [
    *("text/markdown", "image/png", "image/jpeg", "image/svg+xml"),
    *("text/html", "text/latex", "text/plain"),
]


def render(folder: Path, names: Sequence[str]) -> Path:
    """Write each notebook's two pages into folder/report, and return the first HTML page."""
    (folder / "report" / "plots").mkdir(parents=True, exist_ok=True)
    write_markdown(folder, names, folder / "report", figures="../figures")
    return write_html(folder / "report", names, folder)


def write_html(texts: Path, names: Sequence[str], folder: Path) -> Path:
    """Turn the Markdown pages in `texts` into pages of folder/report that need no other file."""

    def inlined(match: re.Match[str]) -> str:
        if not (path := texts / unquote(html.unescape(match[2]))).is_file():
            return match[0]
        kind, content = mimetypes.guess_type(path)[0], base64.b64encode(path.read_bytes())
        return f'{match[1]}="data:{kind};base64,{content.decode()}"'

    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    template = environment.get_template("report.html")
    files = {name: Path(page_files(name)[0]).name for name in names}
    for name in names:
        body = _html((texts / markdown_file(name)).read_text(encoding="utf-8"))
        for other, file in files.items():
            body = body.replace(f'href="{quote(markdown_file(other))}#', f'href="{quote(file)}#')
        body = re.sub(r'\b(src|srcset)="((?:\.\./)?(?:figures|plots)/[^"]+)"', inlined, body)
        page = template.render(name=name, files=files, body=body)
        write_text(folder / "report" / files[name], page)
    return folder / "report" / files[names[0]]


def markdown_file(notebook: str) -> str:
    return Path(page_files(notebook)[1]).name


def write_markdown(folder: Path, names: Sequence[str], out: Path, figures: str) -> None:
    """Write each notebook as Markdown into `out`, from where `figures` leads to the figures."""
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
    # A link to `#anchor` leads to the page that has it, so a cell may move between notebooks.
    anchors = {name: set(re.findall(r' id="([\w-]+)"', _html(texts[name]))) for name in names}
    for name, text in texts.items():
        for other in names:
            for anchor in anchors[other] - anchors[name]:
                target = f"]({quote(markdown_file(other))}#{anchor})"
                text = re.sub(rf"(?<!\\)\]\(#{anchor}\)", target, text)
        write_text(out / markdown_file(name), text)


def _html(text: str) -> str:
    """Render Markdown, with anchors on headings as code hosts have them, and titles on cells."""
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
    return _PARSER.renderer.render(tokens, _PARSER.options, {})
