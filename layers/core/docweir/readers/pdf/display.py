"""Handle decorative text that would break the lines of a page: drop capitals and watermarks."""

import re

from docweir.readers.pdf.geometry import DROP_CAPITAL_SCALE, LARGE, Page, Run
from docweir.readers.pdf.word_lists import is_english

_CAPITAL = re.compile(r"[\"“‘'«]?[^\W\d_]")
_ONE_LETTER_WORDS = "AIOÀÉEY"


def join_drop_capitals(page: Page) -> None:
    """Put a large first letter back at the start of the word that it begins."""
    for capital in [run for run in page.runs if len(run.text) < 3 and run.height > 18]:
        if not _CAPITAL.fullmatch(capital.text) or not capital.text.isupper():
            continue
        beside = sorted((run for run in page.runs if _stands_beside(run, capital)), key=lambda run: run.top)
        if not beside or not beside[0].text[0].isalpha() or beside[0].text.split()[0].istitle():
            continue
        first = beside[0]
        if len(beside) == 1 and not first.text[0].islower():
            continue
        start = capital.text + " " * _is_whole_word(capital, first, page)
        first.split_own_words()
        if first.own_words:
            first.own_words[0].left = capital.left
            first.own_words[0].text = start + first.own_words[0].text
        first.text = start + first.text
        for line in beside:
            line.left = capital.left  # these lines are not indented
        page.runs.remove(capital)


def _stands_beside(run: Run, capital: Run) -> bool:
    is_level = capital.top < run.y < capital.bottom
    return (
        is_level
        and run.height < capital.height / DROP_CAPITAL_SCALE
        and -3 < run.left - capital.right < 1.5 * run.height
    )


def _is_whole_word(capital: Run, line: Run, page: Page) -> bool:
    """Return whether a drop capital is a word by itself, as in "A long time", and not the start of one, as in "After".

    The other words of the page decide, or else an English word list.
    """
    if capital.text[-1] not in _ONE_LETTER_WORDS:
        return False
    words = re.findall(r"\w+", page.text().lower())
    rest = re.findall(r"\w+", line.text.lower())[0]
    joined = capital.text[-1].lower() + rest
    if joined in words:
        return False
    if "the" in words and is_english(rest) != is_english(joined):
        return is_english(rest)
    return words.count(rest) > 1


def lift_watermarks(page: Page) -> None:
    """Move large text that lies over other text from `page.runs` to `page.turned`, so that it breaks no lines."""
    for mark in [run for run in page.runs if run.bottom - run.top > LARGE]:
        small = (run for run in page.runs if run.height < mark.height / 2.5 and mark.top < run.y < mark.bottom)
        if any(min(run.right, mark.right) - max(run.left, mark.left) > mark.height / 2 for run in small):
            page.runs.remove(mark)
            page.turned.append(mark)
