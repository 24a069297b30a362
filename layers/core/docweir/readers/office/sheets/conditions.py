"""Work out whether the condition of a conditional format holds for a cell, if that needs no formula engine."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN
from docweir.readers.office.sheets.calculations import as_text, calculate
from docweir.readers.office.sheets.sheet import Area, Effect, Place, Rule, Value, column_number, wrapped

_Operand = Callable[[int, int], Value]  # by the row and the column of the cell that is being formatted
Test = Callable[[int, int], bool | None]  # None if the answer cannot be known

THIS = "THIS"  # in a condition, the value of the cell that is being formatted
ERROR = re.compile(r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|Err:\d+")

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {"<>": ne, "<=": le, ">=": ge, "<": lt, ">": gt, "=": eq}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {"CONTAINS": str.__contains__, "BEGINS": str.startswith}
_TEXT_TESTS |= {"ENDS": str.endswith}
_KINDS: dict[str, Callable[[Value], bool]] = {
    "ISERROR": lambda value: bool(ERROR.fullmatch(str(value))),
    "ISERR": lambda value: bool(ERROR.fullmatch(str(value))) and value != "#N/A",
    "ISNA": lambda value: value == "#N/A",
    "ISBLANK": lambda value: value == "",
    "ISNUMBER": lambda value: isinstance(value, float),
    "ISTEXT": lambda value: isinstance(value, str) and value != "" and not ERROR.fullmatch(value),
}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:E[-+]?\d+)?", re.IGNORECASE)
_TEXT = re.compile(r'"((?:[^"]|"")*+)"')
_CELL = re.compile(r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})")
_CALL = re.compile(r"([A-Z]*)\((.*)\)", re.DOTALL)
_TOKEN = re.compile(r'"[^"]*"|<>|<=|>=|[(),<>=+*/-]')
# The formulas that Excel writes for the rules of its menu, each with a simpler form that says the same.
_WHOLE, _PART = r"(?P<whole>[$\w]+)", r'(?P<part>"(?:[^"]|"")*+"|[$\w]+)'
_SIMPLER = {
    rf"LEN\(TRIM\({_WHOLE}\)\)=0": r"ISBLANK(\g<whole>)",
    rf"LEN\(TRIM\({_WHOLE}\)\)>0": r"NOT(ISBLANK(\g<whole>))",
    rf"ISERROR\(SEARCH\({_PART},{_WHOLE}\)\)": r"NOT(CONTAINS(\g<whole>,\g<part>))",
    rf"ISNUMBER\(SEARCH\({_PART},{_WHOLE}\)\)": r"CONTAINS(\g<whole>,\g<part>)",
    rf"LEFT\({_WHOLE},LEN\({_PART}\)\)=(?P=part)": r"BEGINS(\g<whole>,\g<part>)",
    rf"RIGHT\({_WHOLE},LEN\({_PART}\)\)=(?P=part)": r"ENDS(\g<whole>,\g<part>)",
}
# As in COUNTIF(A$2:A2,A2)>1: the column has had this value before.
_SEEN_BEFORE = re.compile(r"COUNTIF\(\$?([A-Z]+)\$(\d{1,7}):\$?\1(\d+),(\$?\1\3)\)>1")
_SAME_AS_ABOVE = re.compile(r"(?:THIS|\$?[A-Z]{1,3}\d+)=\$?[A-Z]{1,3}\d+")
_LONGEST = 500  # characters, which also limits how deep a condition is nested


def drawing_rule(areas: tuple[Area, ...], is_icon: bool, hides_value: bool, priority: int = 0) -> Rule:
    """Return the rule for a colour scale, a data bar or icons. A bar or an icon may be shown in place of its number."""
    effect = Effect(fill=NO_COLOUR if is_icon else UNKNOWN, code=";;;@" if hides_value else "")
    return Rule(areas, (1, 1), f"ISNUMBER({THIS})", effect, priority=priority)


def is_about_repeats(rule: Rule) -> bool:
    """Return whether the condition has the form with which authors show a repeated value only once."""
    return bool(_SAME_AS_ABOVE.search(rule.condition) or _SEEN_BEFORE.fullmatch(rule.condition))


class Condition:
    """One rule's condition, on the values of one sheet. An empty cell is not among the values."""

    def __init__(self, rule: Rule, values: Mapping[Place, Value]) -> None:
        self._rule = rule
        self._values = values
        self.holds: Test = self._test(_in_capitals(rule.condition)) if len(rule.condition) <= _LONGEST else _unknown

    def _test(self, formula: str) -> Test:
        formula = formula.strip()
        for pattern, simpler in _SIMPLER.items():
            if found := re.fullmatch(pattern, formula):
                return self._test(found.expand(simpler))
        if seen := _SEEN_BEFORE.fullmatch(formula):
            return self._seen_before(int(seen[2]), seen[4])
        match _split(formula, *_COMPARISONS):
            case [left, sign, right]:
                is_ranked = self._rule.ranks_text or left != THIS
                return _on(lambda a, b: compare(a, sign, b, is_ranked), self._operand(left), self._operand(right))
            case [_] if (call := _CALL.fullmatch(formula)) and (arguments := _split(call[2], ",")):
                return self._call(call[1], arguments[::2])
        return _on(lambda value: value not in (0, "", "FALSE"), self._operand(formula))

    def _call(self, name: str, arguments: list[str]) -> Test:
        match name, arguments:
            case "" | "AND" | "OR", _:
                tests = [self._test(each) for each in arguments]
                return lambda row, column: _joined({test(row, column) for test in tests}, name == "OR")
            case "NOT", [inner]:
                test = self._test(inner)
                return lambda row, column: None if (answer := test(row, column)) is None else not answer
            case "DUPLICATE", _:
                return _on(lambda value: self._counts[_folded(value)] > 1, self._operand(THIS))
            case _, [only] if name in _KINDS:
                return _on(_KINDS[name], self._operand(only))
            case _, [whole, part] if name in _TEXT_TESTS and not {"*", "?"} & set(part):  # these are wildcards
                passes = _TEXT_TESTS[name]
                return _on(
                    lambda a, b: passes(as_text(a).lower(), as_text(b).lower()),
                    self._operand(whole),
                    self._operand(part),
                )
        return _unknown

    def _seen_before(self, top: int, reference: str) -> Test:
        first_rows: dict[tuple[int, Value], int] = {}
        for (row, column), value in sorted(self._values.items(), reverse=True):
            if row >= top:
                first_rows[column, _folded(value)] = row

        def test(row: int, column: int) -> bool:
            row, column = self._place(reference, row, column)
            return first_rows.get((column, _folded(self._values.get((row, column), ""))), row) < row

        return test

    @cached_property
    def _counts(self) -> Counter[Value]:
        areas = self._rule.areas
        inside = (value for place, value in self._values.items() if any(area.holds(*place) for area in areas))
        return Counter(map(_folded, inside))

    def _operand(self, formula: str) -> _Operand:
        formula = formula.strip()
        if formula == THIS:
            return lambda row, column: self._values.get((row, column), "")
        if _CELL.fullmatch(formula):
            return lambda row, column: self._values.get(self._place(formula, row, column), "")
        if formula in ("ROW()", "COLUMN()"):
            return lambda row, column: float(row if formula == "ROW()" else column)
        if not _NUMBER.fullmatch(formula) and (step := _last_step(formula)):
            name, arguments = step
            operands = [self._operand(each) for each in arguments]
            return lambda row, column: calculate(name, [operand(row, column) for operand in operands])
        constant: Value = None
        if _NUMBER.fullmatch(formula):
            constant = float(formula)
        elif text := _TEXT.fullmatch(formula):
            constant = text[1].replace('""', '"')
        elif formula in ("TRUE", "FALSE"):
            constant = formula
        return lambda row, column: constant

    def _place(self, reference: str, row: int, column: int) -> Place:
        """Return the cell that a reference means at this place. A part without `$` moves with the place."""
        fixed_column, letters, fixed_row, digits = _CELL.findall(reference)[0]
        top, left = self._rule.origin
        down = 0 if fixed_row else row - top
        across = 0 if fixed_column else column - left
        return wrapped(int(digits) + down, column_number(letters) + across)


def _unknown(row: int, column: int) -> None:
    return None


def _on(check: Callable[..., bool], *operands: _Operand) -> Test:
    def test(row: int, column: int) -> bool | None:
        values = [operand(row, column) for operand in operands]
        return None if None in values else check(*values)

    return test


def _joined(answers: set[bool | None], decisive: bool) -> bool | None:
    """Join answers as OR does if `decisive` is true, and as AND does if it is false."""
    if decisive in answers:
        return decisive
    return None if None in answers else not decisive


def compare(left: Value, sign: str, right: Value, is_ranked: bool) -> bool:
    """Compare as a spreadsheet does. `is_ranked` says that any text is greater than any number."""
    if isinstance(left, float) and isinstance(right, float):
        return _COMPARISONS[sign](left, right)
    if any(ERROR.fullmatch(str(value)) for value in (left, right)):
        return False
    if isinstance(left, str) != isinstance(right, str):
        left, right = left or 0.0, right or 0.0  # an empty cell counts as zero
    if isinstance(left, str) != isinstance(right, str) and not is_ranked:
        return sign == "<>"
    return _COMPARISONS[sign]((isinstance(left, str), _folded(left)), (isinstance(right, str), _folded(right)))


def _folded(value: Value) -> Value:
    return value.lower() if isinstance(value, str) else value


def _in_capitals(formula: str) -> str:
    """Return the formula in capitals, except for its texts. Some programs save it as it was typed."""
    return '"'.join(part if index % 2 else part.upper() for index, part in enumerate(formula.split('"')))


def _last_step(formula: str) -> tuple[str, list[str]] | None:
    """Return the operator or the function that is worked out last, with its arguments."""
    for signs in ("+-", "*/"):
        parts = _split(formula, *signs)
        if len(parts) > 1:
            return parts[-2], ["".join(parts[:-2]), parts[-1]]
    call = _CALL.fullmatch(formula)
    arguments = _split(call[2], ",") if call else []
    return (call[1], arguments[::2]) if call and arguments else None


def _split(formula: str, *signs: str) -> list[str]:
    """Split at the signs outside brackets and quotes, and keep the signs. Return [] if brackets do not pair."""
    parts = []
    start = depth = 0
    for token in _TOKEN.finditer(formula):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0:
            return []
        if not depth and token[0] in signs:
            parts += [formula[start : token.start()], token[0]]
            start = token.end()
    return [*parts, formula[start:]]


def between(limits: str, is_inside: bool = True) -> str:
    """Return the condition that the cell's value lies between two limits, given as "1,5" in either order."""
    match _split(limits, ","):
        case [one, _, other]:
            inside = f"OR(AND({THIS}>={one},{THIS}<={other}),AND({THIS}>={other},{THIS}<={one}))"
            return inside if is_inside else f"NOT({inside})"
    return ""
