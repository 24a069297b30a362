"""Follow Word's fields through a text. A field has a code, which nobody sees, and then a result, which is shown."""

import re
from dataclasses import dataclass

from docweir.model import hidden
from docweir.model.marks import TICKED, UNTICKED, lowered, raised
from docweir.readers import limits
from docweir.readers.office.runs import Look, Run

_HYPERLINK = re.compile(r'(?i)\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]\S*))(?:.*\\l\s+"([^"]*)")?')
_SYMBOL = re.compile(r'(?i)\s*SYMBOL\s+(\d{1,3}|0x[0-9a-f]{1,3})\b(?:.*\\f\s+"([^"]*)")?')
_FRACTION = re.compile(r"(?i)\\f\s*\(([^(),;]*)[,;]([^(),;]*)\)")
_READING_AID = re.compile(
    r"(?i)\\o\s*(?:\\a[dclr]\s*)?\(\\s\\up ?\d+\([^()]*\)[,;]([^()\\]*)\)"
)  # over a Japanese word
_SHIFTED = re.compile(r"(?i)\\s\s*\\(up|do) ?\d*\s*\(([^()]*)\)")
_ROOT = re.compile(r"(?i)\\r\s*\((?:(\w*)[,;])?")
_SWITCH = re.compile(r'(?i)\\\* (?:"[^"]*"|\S+) ?|\\[a-z]{1,2}(?: ?\d+(?=\s*[(\\]))?')
_STORES_A_VALUE = re.compile(r"(?i)\s*(?:SET|ASK)\s")
_BUTTON = re.compile(r"(?is)\s*(?:MACROBUTTON|GOTOBUTTON)\s+\S+\s+(.*)")


@dataclass(slots=True)
class _Field:
    code: str = ""
    has_result: bool = False
    link: str = ""
    is_hidden: bool = False  # its result is a value for other fields, which Word never shows
    answer: str = ""  # of a tick box or a drop-down list
    is_shown: bool = False  # whether any of its result has been read


class Fields:
    """The fields that are open at one point of a text. They can lie inside each other."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    @property
    def is_in_code(self) -> bool:
        return not all(field.has_result for field in self._open)

    @property
    def code(self) -> str:
        """Return the code of the innermost field, as far as it has been read."""
        return self._open[-1].code if self._open else ""

    def begin(self) -> None:
        self._open.append(_Field())
        limits.check_nesting(len(self._open))

    def answer(self, text: str) -> None:
        """Store the value of the open form field, such as a tick box's state. `end` returns it later."""
        if self._open:
            self._open[-1].answer = text

    def separate(self) -> None:
        if self._open:
            field = self._open[-1]
            field.has_result = True
            field.link = link_of(field.code)
            field.is_hidden = bool(_STORES_A_VALUE.match(field.code))
            if field.code.lstrip().upper().startswith("EMBED "):  # its result is only a picture of the object
                hidden.mark_unread()

    def end(self, look: Look) -> list[Run]:
        """Close a field. Returns what it shows, if the file stores no result for it."""
        if not self._open:
            return []
        field = self._open.pop()
        if field.is_shown or self.is_in_code:
            return []
        if field.answer:
            return [Run(field.answer, look._replace(font=""))]
        return _drawn_from_code(field.code, look)

    def text(self, text: str, look: Look) -> list[Run]:
        """Return the text as a list of one run. Inside a field's code, add it to that code instead and return []."""
        for field in reversed(self._open):
            if not field.has_result:
                field.code += text
                return []
        for field in self._open:
            field.is_shown = field.is_shown or bool(text.strip())
            if field.link:
                look = look._replace(link=field.link)
            if field.is_hidden:
                look = look._replace(is_hidden=True)
        return [Run(text, look)]

    def check_closed(self) -> None:
        if self.is_in_code:
            raise limits.damaged("A field's code is never closed, so it would hide all the text after it.")


def link_of(code: str) -> str:
    """Return the address in a HYPERLINK field's code, or ""."""
    found = _HYPERLINK.match(code)
    if not found:
        return ""
    address = found[1] or found[2] or ""
    return f"{address}#{found[3]}" if address and found[3] else address


def tick_box(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def _drawn_from_code(code: str, look: Look) -> list[Run]:
    symbol = _SYMBOL.match(code)
    if symbol:
        number = int(symbol[1], 16 if "x" in symbol[1].lower() else 10)
        return [Run(chr(max(number, 32)), look._replace(font=symbol[2] or look.font))]
    button = _BUTTON.match(code)
    if button:
        return [Run(button[1].strip(), look)]
    if code.lstrip().upper().startswith("EQ "):
        return [Run(_equation(code.strip()[3:]), look)]
    return []


def _equation(code: str) -> str:
    """Return what the code of an EQ field draws."""
    text = _READING_AID.sub(r"\1", code)
    text = _SHIFTED.sub(lambda found: raised(found[2]) if found[1].lower() == "up" else lowered(found[2]), text)
    text = _FRACTION.sub(r"(\1)/(\2)", text)
    text = _ROOT.sub(lambda found: f"{raised(found[1] or '')}√(", text)
    return _SWITCH.sub("", text)
