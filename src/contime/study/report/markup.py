"""The blocks of a page as Markdown. Each block is JSON, so that a notebook can store it."""

import re
from typing import Any

Block = dict[str, Any]
MIME = "application/vnd.contime.block+json"

# A bracket or an ampersand matters only where it could close a link or open an entity.
_ACTIVE = re.compile(r"[\\`*_<>|~$#]|\](?=[(\[:])|&(?=\w+;)|^[-+=](?!\d)")


def escape(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(str(text).split()))


def link(text: str, anchor: str) -> str:
    return f"[{escape(text)}](#{anchor})" if anchor else escape(text)


def table(columns: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def markdown(block: Block, figures: str) -> str:
    """`figures` is the way from the Markdown file to the folder of figures."""
    anchor = f'<a id="{block["name"]}"></a>\n\n' if block.get("name") else ""
    return anchor + _body(block, figures)


def _body(block: Block, figures: str) -> str:
    match block["kind"]:
        case "heading":
            return f"{'#' * block['level']} {block['text']}"
        case "note":
            return f"> {block['text']}"
        case "table":
            return f"{block['caption']}\n\n{table(block['columns'], block['rows'])}"
        case "figure":
            image = f"![{block['name']}]({figures}/{block['name']}.png)"
            return f"{image}\n\n{block['caption']} <sub>{block['source']}</sub>"
        case "claim":
            facts = "".join(f"\n> - **{name}:** {text}" for name, text in block["facts"])
            return f"> **{block['title']}: {block['verdict']}**\n>{facts}"
        case "highlighted":
            return f"{block['caption']}\n\n> {_emphasised(block['pieces'])}"
        case "row":
            return "\n\n".join(markdown(part, figures) for part in block["blocks"])
    return block["text"]


def _emphasised(pieces: list[tuple[str, float]]) -> str:
    """Code hosts drop colours, so strong words are bold if for and italic if against."""

    def marked(text: str, weight: float) -> str:
        inert = "".join(
            " " if part.isspace() else escape(part) for part in re.split(r"(\s+)", text)
        )
        tag = "b" if weight > 0 else "i"
        return f"<{tag}>{inert}</{tag}>" if abs(weight) >= 0.25 else inert

    return "".join(marked(*piece) for piece in pieces)
