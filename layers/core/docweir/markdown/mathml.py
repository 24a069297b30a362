"""Write MathML on one line, so that the parts of a fraction, a power or a root do not join into another number."""

import re

from docweir.model.marks import lowered, raised

ELEMENTS = {"math", "semantics", "mrow", "mi", "mn", "mo", "ms", "mtext", "mspace", "mstyle", "mpadded", "menclose"}
ELEMENTS |= {"mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder", "munderover", "mfenced"}
ELEMENTS |= {"mtable", "mtr", "mtd", "mmultiscripts", "mprescripts", "mphantom", "annotation", "annotation-xml"}

_ONE_TERM = re.compile(r"[\w.,]*|\([^()]*\)")
_INVISIBLE_OPERATORS = str.maketrans({"\u2061": "", "\u2062": " ", "\u2063": ",", "\u2064": " "})


def written(tag: str, parts: list[str]) -> str:
    """Return the text of an element, given the texts of its children."""
    first, second, third = (*parts, "", "", "")[:3]
    match tag:
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
        case "mspace" | "mprescripts":
            return " "
        case "mfrac":
            return f"{_grouped(first)}/{_grouped(second)}"
        case "msqrt":
            return f"√({_joined(parts)})"
        case "mroot":
            return f"({first}){raised(f'1/{second}')}"
        case "msup" | "mover":
            return _grouped(first) + raised(second)
        case "msub" | "munder":
            return _grouped(first) + lowered(second)
        case "msubsup" | "munderover":
            return _grouped(first) + lowered(second) + raised(third)
        case "mfenced":
            return f"({', '.join(parts)})"
        case "mtable":
            return f"[{'; '.join(parts)}]"
        case "mtr" | "mmultiscripts":
            return ", ".join(parts)
    return _joined(parts).translate(_INVISIBLE_OPERATORS)


def _grouped(text: str) -> str:
    return text if len(text) == 1 or _ONE_TERM.fullmatch(text) else f"({text})"


def _joined(parts: list[str]) -> str:
    """Join the parts. Add a space where two would read as one number, as in "2 1/2", or would change a fraction."""
    text = before = ""
    for part in filter(None, parts):
        numbers_meet = before[-1:].isdigit() and part[0].isdigit()
        follows_fraction = "/" in before and part[0].isalnum()
        text += f" {part}" if numbers_meet or follows_fraction else part
        before = part
    return text
