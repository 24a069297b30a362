"""Work out CSS's `calc()`, `min()`, `max()` and `clamp()`, where all their parts have the same unit."""

import re
from contextlib import suppress
from typing import NamedTuple

_HAS_CALCULATION = re.compile(r"\b(?:calc|min|max|clamp)\(")
_INNERMOST = re.compile(r"(?<![\w-])(calc|min|max|clamp|)\(([^()]*)\)")
_QUANTITY = re.compile(r"([-+]?\d*\.?\d+(?:e[-+]?\d\d?)?)([a-z%]*)")
_DEEPEST = 8  # brackets inside each other
_LARGEST = 1e9


class _Quantity(NamedTuple):
    number: float
    unit: str


def calculated(value: str) -> str:
    """Return a value with its calculations worked out. So "calc(-1 * 99px)" becomes "-99px"."""
    if "(" not in value or not _HAS_CALCULATION.search(value):
        return value
    for _ in range(_DEEPEST):
        value, before = _INNERMOST.sub(_result, value), value
        if value == before:
            break
    return value


def _result(call: re.Match[str]) -> str:
    """Return the result of one function or one pair of brackets, or else its text as it is."""
    with suppress(ValueError, ZeroDivisionError):
        arguments = [_sum(argument) for argument in call[2].split(",")]
        numbers = [argument.number for argument in arguments]
        if call[1] == "clamp":
            least, wanted, most = numbers
            number = max(least, min(wanted, most))
        else:
            number = min(numbers) if call[1] == "min" else max(numbers)
        if abs(number) < _LARGEST:
            return f"{number + 0:f}".rstrip("0").rstrip(".") + _shared_unit(arguments)
    return call[0]


def _sum(text: str) -> _Quantity:
    first, *rest = re.split(r"\s([-+])\s", text)
    terms = [_product(first)]
    for sign, term in zip(rest[::2], rest[1::2], strict=True):
        terms.append(_product(term if sign == "+" else f"-1 * {term}"))
    return _Quantity(sum(term.number for term in terms), _shared_unit(terms))


def _product(text: str) -> _Quantity:
    first, *rest = re.split(r"([*/])", text)
    number, unit = _quantity(first)
    for operator, operand in zip(rest[::2], rest[1::2], strict=True):
        factor = _quantity(operand)
        if factor.unit and (unit or operator == "/"):
            raise ValueError("The result is no length.")
        number = number * factor.number if operator == "*" else number / factor.number
        unit = unit or factor.unit
    return _Quantity(number, unit)


def _quantity(text: str) -> _Quantity:
    found = _QUANTITY.fullmatch(text.strip())
    if not found:
        raise ValueError("This is no number.")
    return _Quantity(float(found[1]), found[2])


def _shared_unit(quantities: list[_Quantity]) -> str:
    units = {quantity.unit for quantity in quantities if quantity.number}  # zero is the same in any unit
    if len(units) > 1:
        raise ValueError("The units differ.")
    return units.pop() if units else quantities[0].unit
