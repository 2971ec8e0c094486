"""Joining what the notebooks wrote into one HTML file and one Markdown file."""

import base64
import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from contime.atomic import write_text
from contime.study.report import markup
from contime.study.report.markup import Block
from contime.study.report.notebooks import NOTEBOOKS, executed, run_notebook
from contime.study.verdicts import VERDICTS


def blocks_of(results: Path) -> list[Block]:
    notebooks = [json.loads(executed(results, name).read_bytes()) for name in NOTEBOOKS]
    return [
        output["data"][markup.MIME]
        for notebook in notebooks
        for cell in notebook["cells"]
        for output in cell.get("outputs", [])
        if markup.MIME in output.get("data", {})
    ]


def as_markdown(blocks: list[Block], figures: str) -> str:
    return "\n\n".join(markup.markdown(block, figures) for block in blocks) + "\n"


def as_html(blocks: list[Block], figures: Path) -> str:
    """A page that needs no other file, no script and no network."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")

    def image(name: str) -> str:
        encoded = base64.b64encode((figures / f"{name}.png").read_bytes())
        return f"data:image/png;base64,{encoded.decode()}"

    def verdict(cell: str) -> str:
        """The style of a cell that is a verdict or a link named so."""
        found = [
            v
            for v in (*VERDICTS, "met", "missed", "undecided")
            if cell == v or cell.startswith(f"[{v}](")
        ]
        return found[0].replace(" ", "-") if found else ""

    environment = Environment(
        loader=PackageLoader("contime.study.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "paragraphs": lambda text: Markup(parser.render(text)),
        "inline": lambda text: Markup(parser.renderInline(text)),
        "image": image,
        "verdict": verdict,
    }
    return environment.get_template("report.html").render(blocks=blocks)


def assemble(results: Path) -> Path:
    """Write report/index.html and report/README.md from the executed notebooks."""
    blocks = blocks_of(results)
    write_text(results / "report" / "README.md", as_markdown(blocks, "../figures"))
    write_text(page := results / "report" / "index.html", as_html(blocks, results / "figures"))
    return page


def build(results: Path, notebooks: Path) -> Path:
    """Figures, notebooks and the report in one go, outside Snakemake."""
    from contime.study.report.drawing import draw

    draw(results)
    for name in NOTEBOOKS:
        run_notebook(notebooks / f"{name}.py", results)
    return assemble(results)
