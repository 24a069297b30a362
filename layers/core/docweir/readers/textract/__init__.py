"""Turns Textract's replies into an extraction."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from docweir.errors import Hold
from docweir.model import gate
from docweir.model.blocks import Extraction, Field, HardPage, Part
from docweir.model.holds import HoldCode
from docweir.readers import replies
from docweir.readers.textract.fields import expense_part, page_fields
from docweir.readers.textract.layout import page_blocks
from docweir.readers.textract.page import Page
from docweir.readers.textract.shapes import SERVICE, Node, RawBlock, Response

_RESPONSE = TypeAdapter(Response)
_Pages = dict[int, dict[str, Node]]  # by page number, and then by id


def read_textract(responses: Iterable[object]) -> Extraction:
    """Read one job, from the parsed JSON of all its responses, in order. Pass a generator to keep memory low."""
    extraction = Extraction([], parser="textract")
    nodes, failed = _collect(responses, extraction)

    fields: list[Field] = []
    headers_and_footers: set[str] = set()
    for number in sorted(nodes):
        page = Page(number, nodes[number])
        extraction.blocks += page_blocks(page, headers_and_footers)
        fields += page_fields(page)
        words = page.words()
        if words:
            extraction.scores.append(gate.score_words("textract", words, number))
    gate.stamp(extraction.blocks, extraction.scores)

    extraction.pages = max([extraction.pages or 0, *nodes])
    all_pages = range(1, extraction.pages + 1)
    lost = [number for number in all_pages if number in failed or number not in nodes]
    extraction.hard_pages = [HardPage(number, "lost-text") for number in lost]
    if lost:
        extraction.notes.append(f"Textract failed on {len(lost)} of {extraction.pages} pages.")
    if fields:
        extraction.parts.append(Part("textract", pages=list(all_pages), fields=fields))
    titles = (block.text for block in extraction.blocks if (block.kind, block.level, block.page) == ("heading", 1, 1))
    extraction.title = next(titles, None)
    return extraction


def read_expenses(responses: Iterable[object]) -> Extraction:
    """Read only the fields of an expense analysis. A page with no invoice or receipt has no result, and is not lost."""
    extraction = Extraction([], parser="textract")
    _, failed = _collect(responses, extraction)
    if failed:
        extraction.notes.append(f"Textract's expense analysis failed on {len(failed)} of {extraction.pages} pages.")
    elif not extraction.parts:
        extraction.notes.append("Textract's expense analysis found no invoice or receipt.")
    return extraction


def read_textract_reply(path: Path) -> Extraction:
    """Read a saved response, or a JSON list of a job's responses."""
    reply = replies.load(path, SERVICE)
    return read_textract(reply if isinstance(reply, list) and reply else [reply])


def _collect(responses: Iterable[object], extraction: Extraction) -> tuple[_Pages, set[int]]:
    """Return every page's blocks, and the pages that failed. The page count and the expenses go into `extraction`.

    A response can end in the middle of a page, so no page is read before all responses are in.
    """
    nodes: _Pages = defaultdict(dict)
    failed: set[int] = set()
    response = Response()
    number = 0
    for reply in responses:
        response = _finished_response(reply)
        for block in _raw_blocks(response):
            if block.page:
                number = block.page
            elif block.block_type == "PAGE" or not number:  # synchronous replies have no page numbers
                number += 1
            nodes[number][block.id] = block.node()
        for warning in response.warnings or []:
            failed.update(warning.pages or [])
        if response.document_metadata and response.document_metadata.pages:
            extraction.pages = response.document_metadata.pages
        extraction.parts += map(expense_part, response.expense_documents or [])
    if response.next_token:
        reason = "The reply has a NextToken, so the rest of its results is missing."
        raise Hold(HoldCode.BAD_REPLY, reason, "Save every page of results, as one JSON list.")
    return nodes, failed


def _raw_blocks(response: Response) -> list[RawBlock]:
    blocks = list(response.blocks or [])
    for expense in response.expense_documents or []:
        blocks += expense.blocks or []
    return blocks


def _finished_response(reply: object) -> Response:
    """Validate a response. Raises Hold unless it has the results of a finished job."""
    response = replies.checked(_RESPONSE, reply, SERVICE)
    if response.job_status in ("FAILED", "IN_PROGRESS"):
        reason = f"Textract's job is {response.job_status}."
        raise Hold(HoldCode.BAD_REPLY, reason, "Use the reply of a job that succeeded.")
    if response.blocks is None and response.expense_documents is None:
        raise replies.not_a_reply(SERVICE, "it has neither Blocks nor ExpenseDocuments")
    return response
