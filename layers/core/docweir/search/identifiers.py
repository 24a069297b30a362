"""Finds identifiers in a question, such as 14.3, PX-4012 or max_retries, which count only when matched as typed."""

import re
from dataclasses import dataclass
from functools import cached_property

# Words that say that the number after them is a place in a document.
_LABELS = (
    r"(?i:sub-?)?(?i:sections?|sec|clauses?|articles?|art|paragraphs?|para|items?|rule|chapter|part|annex|appendix"
    r"|schedule|exhibit|table|figure|fig|note|step|slide|abschnitt|artikel|ziffer|absatz|kapitel|chapitre|art[ií]culo"
    r"|cl[aá]usula|secci[oó]n|articolo|artigo)"
)
_TOKEN = re.compile(
    rf"(?:(?P<label>\b{_LABELS}\b\.?|[§¶]+) ?)?"
    r"(?P<name>[A-Za-z0-9_]+(?:(?:[-./+]|::?|,(?=\d{3}\b))[A-Za-z0-9_]+)*|(?=\(\w{1,4}\)))"
    r"(?P<brackets>(?:\([-\w]{0,4}\))*)"
)
_PLACE = re.compile(r"\d{1,4}[A-Za-z]?(?:[.-]\d{1,4}[A-Za-z]?)*|[IVX]{1,6}|[A-Z](?:\.\d+)*|")
_DOTTED_NUMBER = re.compile(r"\d+(?:\.\d+)+")
_ORDINARY = re.compile(r"\d+(?:st|nd|rd|th|s)?|[A-Za-z]+(?:[-/][A-Za-z]+)*|(?:[A-Za-z]\.)+[A-Za-z]")
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
# max_retries, NoSuchKey, ResNet50, PX-4012 and 737-31-1860, but not iPhone, 401k or COVID-19.
_CODE = re.compile(r"_|[a-z][A-Z].*(?:[a-z][A-Z]|\d)|^[A-Za-z](?:\D*\d){3}|\d{3}-\w*\d\d")
_DATES = re.compile(r"(?:19|20)\d\d-(?:(?:19|20)\d\d|\d\d-\d\d)|\d+00-\d+00")
# 14.3 is not in 14.30, 114.3 or 2.14.3. It is in "14.3." and in "14.3(b)".
_START = r"(?<![a-z0-9_])(?!(?<=\d[.,])\d)"
_END = r"(?![a-z0-9_]|(?<=\d)[.,]\d)"


@dataclass(frozen=True)
class Identifier:
    text: str  # in lower case
    typed: str  # with its label, as it stands in the question
    label: str = ""  # "section" in "section 14.3"
    is_place: bool = False  # whether it can be the number of a section

    @property
    def is_required(self) -> bool:
        """Return whether a passage without it cannot be the answer. An amount, a date or a brand can be reworded."""
        if self.is_place:
            return bool(self.label) and "." in self.text
        return _CODE.search(self.typed) is not None and not _DATES.fullmatch(self.typed)

    def is_in(self, folded: str) -> bool:
        return self._first_part in folded and self._anywhere.search(folded) is not None

    @property
    def keywords(self) -> list[str]:
        """Return the phrases that a keyword search should look for."""
        return [self.text, f"{self.label} {self.text}"] if self.label.isalpha() else [self.text]

    def definition_strength(self, headings: str, text: str) -> float:
        """Return how surely a chunk defines the identifier: 1 or more if a heading starts with it, 0.5 if a line does.

        Otherwise return 0. `headings` has the chunk's section path, with one heading on each line.
        """
        if not self._starts_a_line(headings):
            return 0.5 if self._starts_a_line(text) else 0.0
        has_same_label = self.label.isalpha() and f"\n{self.label} {self.text}" in f"\n{headings}"
        return 1.5 if has_same_label else 1.0  # "Item 2" fits the question better than "2." does

    def _starts_a_line(self, folded: str) -> bool:
        return self._first_part in folded and self._at_line_start.search(folded) is not None

    @cached_property
    def _first_part(self) -> str:
        """Return the identifier up to its first underscore. Looking for that string first is quicker than a pattern."""
        return self.text.strip("_").partition("_")[0]

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        return re.compile(self._pattern)

    @cached_property
    def _at_line_start(self) -> re.Pattern[str]:
        label = rf"(?:(?:{_LABELS}\.?|§+) ?)?" if self.is_place else ""
        return re.compile(rf"(?m)^[-*\"'` ]*{label}{self._pattern}")

    @property
    def _pattern(self) -> str:
        start = "" if self.text.startswith("(") else _START
        end = "" if self.text.endswith(")") else _END
        # Some PDFs draw an underscore as a line, so that their text has a space in its place.
        return start + re.sub(r"(?<=\w)_(?=\w)", "[_ ]", re.escape(self.text)) + end


def find_identifiers(question: str) -> list[Identifier]:
    """Return the question's identifiers, each once."""
    found: dict[str, Identifier] = {}
    for token in _TOKEN.finditer(question):
        name, brackets = token["name"], token["brackets"]
        label = (token["label"] or "").rstrip(".").lower()
        if (label and _PLACE.fullmatch(name)) or _DOTTED_NUMBER.fullmatch(name):
            # In "14.4(b)", the heading has "14.4" and the item has "(b)".
            for part in filter(None, [name, *re.findall(r"\(\w+\)", brackets)]):
                found.setdefault(part.lower(), Identifier(part.lower(), token[0], label, is_place=True))
        elif name and (brackets not in ("", "(s)") or _CAMEL_CASE.search(name) or not _ORDINARY.fullmatch(name)):
            text = (name + brackets.replace("()", "")).lower()
            found.setdefault(text, Identifier(text, name + brackets))
    return list(found.values())
