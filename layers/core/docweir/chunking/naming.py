"""The prefix: the few words at the start of a chunk that say which document and section it is from.

Every word here makes a document's chunks more alike, and so harder to tell apart. That is why there are so few.
"""

from docweir.chunking.cutting import TOKEN, Ruler
from docweir.chunking.outline import Heading
from docweir.chunking.title import find_agreement, find_title, is_generic, opening_text
from docweir.model.blocks import Block

_WHOLE_TITLE = 21 * TOKEN  # a title up to this size is kept whole
_TITLE_START = 12 * TOKEN  # a longer one is cut to this size
_AGREEMENT = 90 * TOKEN
_HEADING = 40 * TOKEN


class Prefix:
    """Writes the lines before a chunk's body: the document's name, its attributes and the context.

    Each part is cut to its own share of the size limit, so that there is always room for the body.
    """

    def __init__(self, ruler: Ruler, blocks: list[Block], title: str | None, attributes: list[str]) -> None:
        self._ruler = ruler
        opening = opening_text(blocks)
        if not title or is_generic(title):
            title = find_title(blocks, opening)
        self._title = " ".join(title[:1000].split())
        self._name = self._document_name(opening)
        self._attributes = self._attribute_lines(attributes)
        self.size = ruler.size(self.text("", "-")) - ruler.size("-") + ruler.gap

    def _document_name(self, opening: str) -> str:
        ruler = self._ruler
        kind, parties = find_agreement(opening)
        if parties:
            # Two firms often have several agreements with each other, so the kind is named too if there is room.
            room = min(_AGREEMENT, ruler.most // 5)
            in_full = f"{kind} between {parties}"
            return in_full if kind and ruler.size(in_full) <= room else ruler.shorten(parties, room)
        if ruler.size(self._title) <= min(_WHOLE_TITLE, ruler.most // 6):
            return self._title
        return ruler.shorten(self._title, min(_TITLE_START, ruler.most // 6))

    def _attribute_lines(self, attributes: list[str]) -> str:
        ruler = self._ruler
        room = ruler.most // 5
        lines = ""
        # Short attributes go first, so that the room they do not need is left for the long ones.
        for done, attribute in enumerate(sorted(attributes, key=ruler.size)):
            line = ruler.shorten(attribute, room // (len(attributes) - done) - ruler.gap)
            room -= ruler.size(line) + ruler.gap
            if line:
                lines += f"{line}\n"
        return lines

    def heading(self, path: tuple[Heading, ...]) -> str:
        """Return the innermost heading of the path that is more than a number, shortened for the prefix.

        Return "" if there is none, or if it is the document's title. The whole path was measured, and did not help
        search.
        """
        title = next((heading.title for heading in reversed(path) if heading.is_titled), "")
        if title == self._title:
            return ""
        return self._ruler.shorten(title, min(_HEADING, self._ruler.most // 8))

    def text(self, context: str, body: str) -> str:
        """Return a chunk's whole text: the document's name, its attributes, the context and the body."""
        starts_with_name = body.startswith(self._name) or (self._title and body.startswith(self._title))
        name = "" if starts_with_name else f"{self._name}\n"
        if context:
            return f"{name}{self._attributes}{context}\n{body}"
        return f"{name}{self._attributes}{body}"
