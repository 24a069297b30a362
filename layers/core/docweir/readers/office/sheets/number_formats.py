"""Write a cell's value as Excel shows it under its format code, with English separators and month names."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from math import isfinite
from operator import eq, ge, gt, le, lt, ne

from docweir.readers.office.colours import BLACK, UNKNOWN, WHITE

Tokens = tuple[str, ...]  # one section of a format code

# Codes that a file names by number only. Those that follow the reader's locale become ISO dates.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    5: "$#,##0;($#,##0)",
    6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)",
    8: "$#,##0.00;($#,##0.00)",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    32: "h:mm",
    33: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    **dict.fromkeys((14, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    48: "##0.0E+0",
}
_TOKEN = re.compile(r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|g+e+|a{3,4}|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.')
_CONDITION = re.compile(r"\[(<>|<=|>=|<|>|=)(-?\d+\.?\d*)\]")
_TESTS: dict[str, Callable[[Decimal, Decimal], bool]] = {"<>": ne, "<=": le, ">=": ge, "<": lt, ">": gt, "=": eq}
_TIME = re.compile(r"(?i)y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]")
_JAPANESE = {"aaa": "ddd", "aaaa": "dddd"}
_JAPANESE |= dict.fromkeys(("ge", "gee", "gge", "ggee", "ggge", "gggee"), "yyyy")
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EXCEL, _EXACT = Context(prec=15, rounding=ROUND_HALF_UP), Context(prec=400, rounding=ROUND_HALF_UP)
_GENERAL = (None, "General", "@", "")
_NOTHING = '""'  # a token that shows nothing
_FIRST_DAY, _LAST_DAY = -693_000, 2_957_000  # about the years 1 and 9999
_FRACTION = re.compile(r"([0#?] +)?[0#?]+/([0#?]+|\d+)(?!\d)")
_COLOUR = re.compile(r"(?i)\[(black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]")
_COLOURS = {"black": BLACK, "color1": BLACK, "white": WHITE, "color2": WHITE}  # those that are used to hide a value
_THOUSANDS = re.compile(r"(?<=\d)(?=(\d{3})+$)")


def displayed(stored: str, code: str | None, from_1904: bool = False) -> str:
    """Return a number as Excel shows it under the format `code`. `stored` is the number as the file spells it.

    `from_1904` says that the workbook counts dates from 1904, and not from 1900.
    """
    is_general = code in _GENERAL
    if is_general and stored.isdecimal():
        return stored
    try:
        number = _EXCEL.create_decimal(stored)
    except InvalidOperation:
        return stored
    if not number.is_finite() or abs(number.adjusted()) > 308:
        return stored
    if is_general:
        return _general(number)
    tokens, sign = _section_for(number, code or "")
    if _is_moment(tokens):
        return _any_moment(number, tokens, from_1904)
    text = " ".join(_number(abs(number), tokens).split())
    return sign + text if re.search("[1-9]", text) else text


def displayed_text(text: str, code: str | None) -> str:
    """Return text as it is shown. A format's fourth section may add words to it, or show nothing of it."""
    if code is None or code in _GENERAL or not text:
        return text
    sections = _sections(code)
    if len(sections) < 4 and "@" not in sections[-1]:
        return text
    return "".join(text if token in ("@", "General") else _literal(token) for token in sections[-1]).strip()


def colour_of(value: float | str | None, code: str) -> str:
    """Return the colour that a format gives to a value in place of the font's, or "" if it gives none."""
    if isinstance(value, float) and isfinite(value):
        tokens, _ = _section_for(Decimal(value), code)
    else:
        sections = _sections(code) or [()]
        tokens = sections[-1] if len(sections) in (1, 4) or "@" in sections[-1] else ()
    named = next(filter(None, map(_COLOUR.fullmatch, tokens)), None)
    return _COLOURS.get(named[1].lower().replace(" ", ""), UNKNOWN) if named else ""


def _general(number: Decimal) -> str:
    return format(number.normalize(), "f" if -10 < number.adjusted() < 21 else "E")


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[Tokens]:
    """Split a code into its sections: for positive numbers, negative numbers, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(_JAPANESE.get(token.lower(), token))
    return [tuple(section) for section in sections]


@lru_cache(maxsize=1024)
def _number_sections(code: str) -> list[tuple[Tokens, re.Match[str] | None]]:
    """Return each section for numbers, with its condition if it has one."""
    sections = [section for section in _sections(code)[:3] if "@" not in section] or [("General",)]
    return [(section, next(filter(None, map(_CONDITION.fullmatch, section)), None)) for section in sections]


def _section_for(number: Decimal, code: str) -> tuple[Tokens, str]:
    """Return the section that applies, and a minus sign if the number needs one and the section has none."""
    sections = _number_sections(code)
    minus = "-" if number < 0 else ""
    if any(condition for _, condition in sections):
        for tokens, condition in sections:
            if not condition or _TESTS[condition[1]](number, Decimal(condition[2])):
                has_own_sign = any(_literal(token)[:1] in ("-", "(") for token in tokens[:3])
                return tokens, "" if has_own_sign else minus
        return ("General",), minus
    if number < 0 and len(sections) > 1:
        tokens = sections[1][0]
        # With "0;[Red]0", only the colour says that a number is negative, and plain text has no colour.
        is_as_positive = list(filter(None, map(_literal, tokens))) == list(filter(None, map(_literal, sections[0][0])))
        return tokens, minus if is_as_positive and tokens != sections[0][0] else ""
    return sections[2 if number == 0 and len(sections) > 2 else 0][0], minus


@lru_cache(maxsize=1024)
def _is_moment(tokens: Tokens) -> bool:
    return any(map(_TIME.fullmatch, tokens))


def _literal(token: str) -> str:
    """Return the fixed text that a token of a format code shows. The caller deals with digit placeholders."""
    match token[0]:
        case '"':
            return token[1:-1]
        case "\\":
            return token[1:]
        case "[":  # a currency with its locale, a colour or a condition
            return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
        case "_" | "*":  # padding
            return ""
    return token


def _number(number: Decimal, tokens: Tokens) -> str:
    number *= 100 ** tokens.count("%")
    slots = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not slots:
        return "".join(_general(number) if token.lower() == "general" else _literal(token) for token in tokens)
    fraction = _FRACTION.search("".join(map(_literal, tokens))) if "/" in tokens else None
    if fraction:
        return fraction.string.replace(fraction[0], _fraction(number, fraction[2], is_mixed=bool(fraction[1])))
    for index, token in enumerate(tokens):
        if token in ("E+", "E-", "e+", "e-"):
            before, after = map(_literal, tokens[: slots[0]]), map(_literal, tokens[slots[-1] + 1 :])
            return "".join([*before, _scientific(number, tokens[:index], tokens[index + 1 :]), *after])
    return _fixed(number, list(tokens), slots)


def _scientific(number: Decimal, mantissa: Tokens, exponent: Tokens) -> str:
    """Return a number such as 1.25E+04. With "##0.0E+0", the power is a multiple of three, as in 12.5E+3."""
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    step = max(sum(token in _DIGITS for token in mantissa[:point]), 1)
    last_place = Decimal(1).scaleb(-sum(token in _DIGITS for token in mantissa[point:]))
    power = number.adjusted() // step * step if number else 0
    if _EXACT.quantize(number.scaleb(-power), last_place) >= 10**step:  # as when 9.99 rounds to 10.0
        power += step
    digits = _EXACT.quantize(number.scaleb(-power), last_place)
    return f"{digits:f}E{power:+0{exponent.count('0') + 1}}"


def _fixed(number: Decimal, tokens: list[str], slots: list[int]) -> str:
    """Return the number written in a format such as "#,##0.00" or "(000) 000-0000".

    `slots` has the indexes of the digit placeholders in `tokens`. The commas among them are blanked in `tokens`.
    """
    point = tokens.index(".") if "." in tokens[: slots[-1] + 2] else slots[-1] + 1
    whole = [index for index in slots if index < point]
    decimals = [index for index in slots if index > point]
    is_grouped = False
    for index, token in enumerate(tokens):
        if token == "," and index > slots[0] and tokens[index - 1] in (*_DIGITS, _NOTHING):
            tokens[index] = _NOTHING
            if whole and index < whole[-1]:
                is_grouped = True
            else:
                number /= 1000  # a comma after the digits means thousands

    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(decimals)))
    left, _, right = f"{rounded:f}".partition(".")
    left = left.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole))
    right = right.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimals), "0")
    if is_grouped:
        left = _THOUSANDS.sub(",", left)

    pieces = list(map(_literal, tokens))
    for rank, index in enumerate(decimals):
        pieces[index] = right[rank : rank + 1]
    for index in reversed(whole[1:]):  # from the right, around any literals, as in a telephone number
        pieces[index], left = left[-1:], left[:-1]
    if whole:
        pieces[whole[0]], left = left, ""
    if decimals:
        pieces[point] = left + ("." if right else "")
    return "".join(pieces)


def _fraction(number: Decimal, denominator: str, is_mixed: bool) -> str:
    if denominator[0] in _DIGITS:
        top, bottom = Fraction(number).limit_denominator(10 ** len(denominator) - 1).as_integer_ratio()
    else:
        top, bottom = round(number * int(denominator)), int(denominator)
    whole, top = divmod(top, bottom) if is_mixed else (0, top)
    return f"{whole or ''} {top}/{bottom}".strip() if top else str(whole)


def _any_moment(days: Decimal, tokens: Tokens, from_1904: bool) -> str:
    """Return a date or a time. Excel has none below zero, but other programs show them."""
    has_date = any(token[0] in "yYdD" for token in tokens)
    if not _FIRST_DAY < days < _LAST_DAY:
        return _general(days)
    if days < 0 and not has_date:
        return "-" + _moment(-days, tokens, from_1904)
    return _moment(days, tokens, from_1904)


def _moment(days: Decimal, tokens: Tokens, from_1904: bool) -> str:
    """Return a number of days as a date, a time or a duration, in the format that the tokens give."""
    places = tokens.count("0") if "." in tokens else 0
    seconds = _EXACT.quantize(days * 86400, Decimal(1).scaleb(-places))
    # Excel believes in 29 February 1900, so its earlier days are one off.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 <= days < 61 else 30)
    moment = epoch + timedelta(seconds=int(seconds))
    codes = [token.lower() for token in tokens]
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes or "a/p" in codes else moment.hour
    decimals = iter(f"{seconds:f}".partition(".")[2])
    minutes = _minute_tokens(tokens)
    pieces = []
    for index, code in enumerate(codes):
        if code in ("am/pm", "a/p"):
            pieces.append(code.upper().split("/")[moment.hour > 11])
        elif code == "0":
            pieces.append(next(decimals, "0"))
        elif not _TIME.fullmatch(code):
            pieces.append(_literal(tokens[index]))
        elif code[0] == "[":  # a duration, which does not wrap around
            pieces.append(str(int(seconds) // {"h": 3600, "m": 60, "s": 1}[code[1]]).zfill(len(code) - 2))
        else:
            pieces.append(_part_of(moment, hour, code, is_minute=index in minutes))
    return "".join(pieces).strip()


@lru_cache(maxsize=1024)
def _minute_tokens(tokens: Tokens) -> set[int]:
    """Return where "m" means minutes and not months: after the hours, or before the seconds."""
    indexes = [index for index, token in enumerate(tokens) if _TIME.fullmatch(token)]
    units = ["", *(tokens[index].strip("[")[0].lower() for index in indexes), ""]
    return {index for rank, index in enumerate(indexes) if units[rank] == "h" or units[rank + 2] == "s"}


def _part_of(moment: datetime, hour: int, code: str, is_minute: bool) -> str:
    unit, size = code[0], len(code)
    if unit == "y":
        return str(moment.year)[-4 if size > 2 else -2 :]
    if unit in "md" and size > 2:
        name = _MONTHS.split()[moment.month - 1] if unit == "m" else _DAYS.split()[moment.weekday()]
        return name[:3] if size == 3 else name
    parts = {"d": moment.day, "h": hour, "s": moment.second, "m": moment.minute if is_minute else moment.month}
    return str(parts[unit]).zfill(min(size, 2))
