"""Decides which hard pages are worth a parser's price. A hard page is one that our own reader reads badly."""

from collections.abc import Iterable
from typing import Literal

from docweir.model.blocks import HardPage


def pages_for_parser(hard_pages: Iterable[HardPage], parser: Literal["auto", "economy"]) -> list[int]:
    """Return the pages for a parser: all of these under `auto`, and under `economy` those with no usable text."""
    return sorted({hard.page for hard in hard_pages if parser == "auto" or not hard.has_usable_text})
