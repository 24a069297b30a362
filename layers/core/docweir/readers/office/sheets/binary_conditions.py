"""Read the condition of a conditional format in an XLS or an XLSB, which use the same codes for it."""

from collections.abc import Sequence

from docweir.readers.office.sheets.conditions import THIS, between
from docweir.readers.office.sheets.formulas import formula_text
from docweir.readers.office.sheets.sheet import Area, top_left

_COMPARISON, _FORMULA = 1, 2  # the kinds of rule
COLOUR_SCALE, DATA_BAR, ICONS = 3, 4, 6
_BETWEEN, _NOT_BETWEEN = 1, 2
_SIGNS = {3: "=", 4: "<>", 5: ">", 6: "<", 7: ">=", 8: "<="}
# By the entry of Excel's menu that made the rule. The other entries have a formula that says the same.
OF_TEMPLATES = {7: "NOT(DUPLICATE())", 27: "DUPLICATE()"}


def condition_of(kind: int, operator: int, formulas: Sequence[bytes], areas: tuple[Area, ...], is_xlsb: bool) -> str:
    """Return a rule's condition in Excel's syntax, or "" if it is of a kind that is not read."""
    texts = [formula_text(tokens, top_left(areas), is_xlsb) for tokens in formulas] or [""]
    if kind == _FORMULA:
        return texts[0]
    if kind == _COMPARISON and operator in (_BETWEEN, _NOT_BETWEEN):
        return between(",".join(texts), is_inside=operator == _BETWEEN)
    if kind == _COMPARISON and operator in _SIGNS:
        return THIS + _SIGNS[operator] + texts[0]
    return ""
