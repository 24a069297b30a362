"""A word while it is being put together from fragments."""

from dataclasses import dataclass

from docweir.readers.pdf.content.fragments import (
    words_of,
)
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.geometry import Word


@dataclass(slots=True)
class WordDraft(Word):
    """A word that is being put together from fragments, or a whole phrase of plain words."""

    style: Style  # of its main part, not of a raised or lowered one
    first: Fragment
    last: Fragment
    letters: Letters
    script_left: float = -1e9  # where its latest raised or lowered part starts

    def split(self) -> list[Word]:
        if " " not in self.text or self.text != self.first.text:
            return [self]
        words = [Word(word.left, word.right, word.text) for word in words_of(self.first, self.letters)]
        words[-1].right = self.right
        return words
