"""Work out the simple calculations that the condition of a conditional format may have."""

from collections.abc import Callable
from operator import add, mod, mul, sub, truediv

from docweir.readers.office.sheets.sheet import Value

_LONGEST_TEXT = 32_768  # characters in a cell
_ON_TWO_NUMBERS: dict[str, Callable[[float, float], float]] = {"+": add, "-": sub, "*": mul, "/": truediv, "MOD": mod}


def calculate(name: str, values: list[Value]) -> Value:
    """Return the result of an operator or a function, or None if it is not known. The name of brackets is ""."""
    if None in values:
        return None
    numbers = [0.0 if value == "" else value for value in values]  # an empty cell counts as zero
    match name, numbers:
        case "", [_]:
            return values[0]
        case "ABS", [float(number)]:
            return abs(number)
        case "LEN", [_]:
            return float(len(as_text(values[0])))
        case "TRIM", [_]:
            return " ".join(as_text(values[0]).split())
        case "LEFT" | "RIGHT", [_, float(count)] if 1 <= count < _LONGEST_TEXT:
            text = as_text(values[0])
            return text[: int(count)] if name == "LEFT" else text[-int(count) :]
        case "/" | "MOD", [_, 0]:
            return None
        case _, [float(left), float(right)] if name in _ON_TWO_NUMBERS:
            return _ON_TWO_NUMBERS[name](left, right)
    return None


def as_text(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
