"""Read Jupyter notebooks: their text, their code, and the outputs that are text or tables."""

import json
import re
from collections import Counter
from typing import Any

from docweir import markdown
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import unread_notes
from docweir.readers import limits
from docweir.readers.html import read_html
from docweir.readers.html.styled_markdown import read_styled_markdown
from docweir.readers.records import broken_json
from docweir.readers.text import needs_page_tree

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_OBJECT_NAME = re.compile(
    r"\[?<(?:Figure|Axes|matplotlib|.* at 0x|.* object>).*"
)  # what Python prints for a figure or a widget
_WIDGET = "application/vnd.jupyter.widget-view+json"
_OLD_NAMES = {"html": "text/html", "text": "text/plain", "png": "image/png", "jpeg": "image/jpeg"}  # of format 3


def read_notebook(text: str) -> Extraction:
    unread = Counter[str]()
    blocks = []
    try:
        notebook = json.loads(text, strict=False)
        language = _language(notebook.get("metadata") or {})
        for sheet in notebook.get("worksheets") or [notebook]:
            for cell in sheet["cells"]:
                blocks += _cell_blocks(cell, language, unread)
    except json.JSONDecodeError as error:
        raise broken_json(error) from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise limits.damaged("The file is JSON, but does not have the form of a notebook.") from None
    return Extraction(blocks, notes=unread_notes(unread))


def _language(metadata: Any) -> str:
    name = (metadata.get("kernelspec") or {}).get("language") or (metadata.get("language_info") or {}).get("name")
    return _text(name).lower() or "python"


def _cell_blocks(cell: Any, language: str, unread: Counter[str]) -> list[Block]:
    source = _text(cell.get("source") or cell.get("input"))
    if cell["cell_type"] == "markdown":
        unread["picture"] += len(cell.get("attachments") or ())
        return _read_markdown(source)
    if cell["cell_type"] == "heading":
        return markdown.parse(f"{'#' * min(cell.get('level', 1), 6)} {source}")
    blocks = _code(source, language if cell["cell_type"] == "code" else None)
    for output in cell.get("outputs") or ():
        blocks += _output_blocks(output, unread)
    return blocks


def _output_blocks(output: Any, unread: Counter[str]) -> list[Block]:
    if "ename" in output:
        return _code(f"{_text(output['ename'])}: {_text(output.get('evalue'))}")
    forms = output.get("data") or {_OLD_NAMES.get(name, name): value for name, value in output.items()}
    if "text/latex" in forms and "text/html" not in forms:  # a formula, which may also come as a picture
        return _code(_text(forms["text/latex"]), "latex")
    if any(name.startswith("image/") for name in forms):
        unread["picture"] += 1
        return []
    if "text/markdown" in forms:
        return _read_markdown(_text(forms["text/markdown"]))
    if "text/html" in forms:
        page = read_html(_text(forms["text/html"]))
        unread["interactive output"] += not page.blocks
        return page.blocks
    if "application/json" in forms:
        return _code(_text(json.dumps(forms["application/json"], ensure_ascii=False)), "json")
    if _WIDGET in forms:
        unread["interactive output"] += 1
        return []
    text = _COLOUR_CODE.sub("", _text(forms.get("text/plain")))
    if output.get("output_type") != "stream" and _OBJECT_NAME.fullmatch(text.strip()):
        return []
    # A progress bar writes its line again and again, and only the last state stays on the screen.
    return _code("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")))


def _code(text: str, language: str | None = None) -> list[Block]:
    return [Block("code", text.strip("\n").rstrip(), language=language)] if text.strip() else []


def _text(value: Any) -> str:
    """Return a notebook's text, which is stored as one string or as a list of lines. Invalid characters become "?"."""
    return "".join(value or "").replace("\r\n", "\n").encode(errors="replace").decode()


def _read_markdown(text: str) -> list[Block]:
    return read_styled_markdown(text) if needs_page_tree(text) else markdown.parse(text)
