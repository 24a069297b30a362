"""Bedrock's retrieval filters, and the limits that a knowledge base on S3 Vectors puts on a query."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Filter = dict[str, Any]
T = TypeVar("T")

MAX_MEMBERS = 5
MAX_RESULTS = 100
MAX_CONSTRAINTS = 100  # in a filter on S3 Vectors, where each value of a list counts as one
MAX_QUERY_CHARACTERS = 1000
MAX_KEY_CHARACTERS = 100
PROBE = "document"  # the query to send when the filter alone picks the chunks

GROUPS = ("andAll", "orAll")
_SCALAR = (str, int, float, bool)
_OPERANDS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("equals", "notEquals"), (_SCALAR, "a string, a number or a boolean")),
    **dict.fromkeys(("greaterThan", "greaterThanOrEquals", "lessThan", "lessThanOrEquals"), ((int, float), "a number")),
    **dict.fromkeys(("in", "notIn"), ((list,), "a list of strings")),
    "listContains": ((str,), "a string"),
}


def check(where: object, _depth: int = 0) -> None:
    """Raise ValueError, naming the cause, for a filter that Bedrock would refuse."""
    if not isinstance(where, dict) or len(where) != 1:
        raise ValueError('a filter is an object with one operator, as in {"equals": {"key": "year", "value": 2026}}')
    [(operator, operand)] = where.items()
    if operator in GROUPS:
        if _depth > 1:
            raise ValueError("the filter is too deep: Bedrock allows one level of groups inside a group")
        if not isinstance(operand, list) or not 2 <= len(operand) <= MAX_MEMBERS:
            raise ValueError(f"{operator} takes a list of 2 to {MAX_MEMBERS} filters")
        for member in operand:
            check(member, _depth + 1)
    elif operator in _OPERANDS:
        _check_comparison(operator, operand)
    else:
        raise ValueError(f"S3 Vectors has no operator {operator}; use one of {', '.join([*_OPERANDS, *GROUPS])}")


def _check_comparison(operator: str, operand: object) -> None:
    if not isinstance(operand, dict) or set(operand) != {"key", "value"}:
        raise ValueError(f'{operator} takes an object with "key" and "value"')
    key, value = operand["key"], operand["value"]
    if not isinstance(key, str) or not 1 <= len(key) <= MAX_KEY_CHARACTERS:
        raise ValueError(f"a filter's key is a string of 1 to {MAX_KEY_CHARACTERS} characters")
    types, wanted = _OPERANDS[operator]
    is_bad_list = isinstance(value, list) and set(map(type, value)) != {str}
    if type(value) not in types or is_bad_list:
        raise ValueError(f"the value of {operator} must be {wanted}")
    try:
        json.dumps([key, float(value) if type(value) is int else value], allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, OverflowError):
        raise ValueError(f"{operator} takes finite numbers and whole characters") from None


def equals(key: str, value: object) -> Filter:
    return {"equals": {"key": key, "value": value}}


def one_of(key: str, values: Sequence[str]) -> Filter:
    return {"in": {"key": key, "value": list(values)}}


def differs(key: str, value: object) -> Filter:
    """Return a `notEquals` filter. It also matches chunks that lack the key, so access must never depend on it."""
    return {"notEquals": {"key": key, "value": value}}


def between(key: str, least: int, most: int) -> list[Filter]:
    return [{"greaterThanOrEquals": {"key": key, "value": least}}, {"lessThanOrEquals": {"key": key, "value": most}}]


def narrowed(where: Filter, comparison: Filter) -> Filter | None:
    """Return a filter that requires both `where` and `comparison`, or None if it would exceed Bedrock's limits."""
    beside = all_of([where, comparison])
    inside_each_choice = any_of([all_of([choice, comparison]) for choice in where.get("orAll", ())])
    for shape in (beside, inside_each_choice):
        with suppress(ValueError):
            check(shape)
            if count_constraints(shape) <= MAX_CONSTRAINTS:
                return shape
    return None


def count_constraints(where: Filter) -> int:
    """Return a filter's size as S3 Vectors counts it: one for each comparison, and one for each value of a list."""
    [(operator, operand)] = where.items()
    if operator in GROUPS:
        return sum(map(count_constraints, operand))
    return len(operand["value"]) if isinstance(operand["value"], list) else 1


def any_of(members: Sequence[Filter]) -> Filter:
    return _group("orAll", members)


def all_of(members: Sequence[Filter]) -> Filter:
    """Return a filter that all members must pass, regrouped to stay within Bedrock's limits where it can."""
    terms = list(_terms(members))
    if len(terms) <= MAX_MEMBERS:
        return _group("andAll", terms)
    choices = [term for term in terms if "orAll" in term]
    comparisons = [term for term in terms if "orAll" not in term]
    subgroups = [_group("andAll", some) for some in batches(comparisons, MAX_MEMBERS)]
    return _group("andAll", [*choices, *subgroups])


def _terms(members: Sequence[Filter]) -> Iterator[Filter]:
    """Yield the members, with each `andAll` replaced by its own members."""
    for member in members:
        if "andAll" in member:
            yield from _terms(member["andAll"])
        else:
            yield member


def _group(operator: str, members: Sequence[Filter]) -> Filter:
    return members[0] if len(members) == 1 else {operator: list(members)}


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Yield the items in slices of at most this size."""
    return (items[start : start + size] for start in range(0, len(items), size))
