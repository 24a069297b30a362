"""Finds a parser's fields by name, and tells whether two parsers agree on them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from docweir.model.blocks import Field, Part

# The groups are a sign before the currency, a sign after it, and the digits. A bracket counts as a minus sign.
_AMOUNT = re.compile(r"([-−(]?)\s*(?:[A-Z]{3}|[$€£¥])?\s*([-−]?)(\d[\d.,' ]*?)\s*(?:[A-Z]{3}|[$€£¥%])?\)?")
_DATE_FORMATS = ["%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y"]
_DATE_FORMATS += ["%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"]


def named(fields: Iterable[Field], name: str) -> list[Field]:
    """Return the fields with this name, whatever their case, punctuation and row number.

    So `lines.amount` finds every row's amount, and `invoice_number` finds a form's "Invoice Number:".
    """
    key = _key(name)
    return [field for field in fields if _key(field.name) == key]


def disagreements(parts: list[Part]) -> list[Field]:
    """Return BDA's fields for which Textract found only other values, under the same name on the same pages."""
    from_textract = _textract_fields(parts)
    disputed = []
    for part in parts:
        if part.parser != "bda":
            continue
        for field in part.fields:
            others = from_textract.get(_key(field.name), [])
            if part.pages:
                others = [other for other in others if other.page in part.pages]
            if field.value != "" and others and not any(same(field, other) for other in others):
                disputed.append(field)
    return disputed


def _textract_fields(parts: list[Part]) -> dict[str, list[Field]]:
    """Return the fields that Textract filled, grouped by `_key` of their names."""
    by_key: dict[str, list[Field]] = {}
    for part in parts:
        if part.parser != "textract":
            continue
        for field in part.fields:
            if field.value != "":
                by_key.setdefault(_key(field.name), []).append(field)
    return by_key


def _key(name: str) -> str:
    """Return a field's name in the form in which names are compared."""
    return letters(re.sub(r"\[\d+\]", "", name))


def letters(text: str) -> str:
    """Return only the letters and digits of the text, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def same(ours: Field, other: Field) -> bool:
    """Return whether two fields mean the same. `ours` may be typed, as from BDA. `other` is printed text."""
    value = str(ours.value)
    printed = str(other.value)
    if isinstance(ours.value, bool):
        return ours.value != (letters(printed) in ("false", "no"))
    if _dates(value) & _dates(printed):
        return True
    amounts = _amounts(printed)
    if not isinstance(ours.value, str):
        return ours.value in amounts
    # Plain digits may be an id, in which a leading zero counts. A sign or a separator shows that they are a number.
    if amounts and _amounts(value) and re.search("[-−(.,]", value + printed):
        return bool(amounts & _amounts(value))
    return letters(value) == letters(printed)


def _amounts(text: str) -> set[float]:
    """Return each number that a printed amount may mean. 1,250 is one number in London and another in Berlin."""
    match = _AMOUNT.fullmatch(text.strip())
    if not match:
        return set()
    sign = -1 if match[1] or match[2] else 1
    digits = match[3]
    meanings = set()
    for point, thousands in ((".", ","), (",", ".")):
        if re.fullmatch(rf"\d+([{thousands}' ]\d{{3}})*([{point}]\d*)?", digits):
            number = re.sub(f"[{thousands}' ]", "", digits).replace(point, ".")
            meanings.add(sign * float(number))
    return meanings


def _dates(text: str) -> set[datetime]:
    """Return each date that the text may mean. 01/02/2024 is in January or in February."""
    words = " ".join(re.findall(r"\w+", text))
    meanings = set()
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            meanings.add(datetime.strptime(words, form))
    return meanings
