"""Remove the cells that a conditional format hides, and mark those that it crosses out.

A rule hides a cell by its colour, by a number format that shows nothing, or by showing only a bar or an icon.
If a rule would hide a cell and its condition cannot be worked out, the cell is left out too, with a note of its own.
Holding the file would lose all its other cells as well.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from docweir.model import hidden
from docweir.readers.office.colours import UNKNOWN, WHITE, blends
from docweir.readers.office.runs import Run
from docweir.readers.office.sheets.conditions import ERROR, Condition, is_about_repeats
from docweir.readers.office.sheets.number_formats import displayed, displayed_text
from docweir.readers.office.sheets.sheet import Effect, Place, Sheet, Value, column_letters, is_white_format

_Step = tuple[Effect, bool | None, bool]  # a rule's effect, whether it applies, and whether it stops later rules


def apply_rules(sheet: Sheet) -> None:
    if not sheet.rules or not any(_suspects(sheet)):
        return
    sheet.rules.sort(key=lambda rule: rule.priority)
    keeps_hidden = hidden.current_choice() == "index"
    values = {place: value for place, value, _ in sheet.stored}
    condition = cache(lambda index: Condition(sheet.rules[index], values))
    spans = cache(lambda column: _spans(sheet, column))
    shown: dict[int, set[Value]] = defaultdict(set)  # by column
    for (row, column), own in _suspects(sheet):
        value = values[row, column]
        indexes = dict.fromkeys(index for top, bottom, index in spans(column) if top <= row <= bottom)
        rules = [sheet.rules[index] for index in indexes]
        answers = [condition(index).holds(row, column) for index in indexes]
        steps = tuple((rule.effect, answer, rule.stops) for rule, answer in zip(rules, answers, strict=True))
        own = _on_its_background(own, sheet, row, column)
        looks = _looks(own, steps)
        if all(look.is_struck for look in looks):
            _cross_out(sheet, row, column)
        outcomes = {_hides(look, value) for look in looks}
        # A rule may be all that shows white text. That is text on a background that cannot be known.
        is_shown = not rules or True not in outcomes or (False in outcomes and _hides(own, value))
        is_repeat = value in shown[column] and any(map(is_about_repeats, rules))
        if is_shown or is_repeat or keeps_hidden:
            shown[column].add(value)
        else:
            _drop(sheet, (row, column), value, is_certain=False not in outcomes)


def _suspects(sheet: Sheet) -> Iterator[tuple[Place, Effect]]:
    """Yield the cells, with their own look, that the sheet's rules could hide or cross out. Most sheets have none."""
    effects = {rule.effect for rule in sheet.rules}
    colours, fills = {each.colour for each in effects}, {each.fill for each in effects}
    could_change_any = any(each.code or each.is_struck for each in effects)

    @cache
    def could_hide(colour: str, fill: str) -> bool:
        return could_change_any or any(blends(a, b) for a in {colour, *colours} for b in {fill or WHITE, *fills})

    for place, _, style in sheet.stored:
        if could_hide(style.look.colour, style.look.fill):
            yield place, Effect(style.look.colour, style.look.fill)


def _spans(sheet: Sheet, column: int) -> list[tuple[int, int, int]]:
    """Return the first and the last row of each rule's areas in a column, with the rule's index."""
    areas = ((area, index) for index, rule in enumerate(sheet.rules) for area in rule.areas)
    return [(area.top, area.bottom, index) for area, index in areas if area.left <= column <= area.right]


def _on_its_background(own: Effect, sheet: Sheet, row: int, column: int) -> Effect:
    if own.fill:
        return own
    return own._replace(fill=UNKNOWN if any(area.holds(row, column) for area in sheet.painted) else WHITE)


@lru_cache(maxsize=1024)
def _looks(own: Effect, steps: tuple[_Step, ...]) -> set[Effect]:
    """Return each look that a cell may have. Of two rules that set the same property, the earlier wins."""
    ongoing = {Effect()}
    finished: set[Effect] = set()
    for effect, holds, stops in steps:
        if holds is not False:
            changed = {_over(each, effect) for each in ongoing}
            ongoing = set() if holds else ongoing
            (finished if stops else ongoing).update(changed)
    return {_over(each, own) for each in ongoing | finished}


def _over(upper: Effect, lower: Effect) -> Effect:
    is_struck = upper.is_struck or lower.is_struck
    return Effect(upper.colour or lower.colour, upper.fill or lower.fill, upper.code or lower.code, is_struck)


def _hides(look: Effect, value: Value) -> bool:
    if blends(WHITE if is_white_format(look.code) else look.colour, look.fill):
        return True
    if isinstance(value, float):
        return bool(look.code) and not displayed(repr(value), look.code).strip()
    return bool(look.code) and not displayed_text(value or "?", look.code).strip()


def _cross_out(sheet: Sheet, row: int, column: int) -> None:
    if column in sheet.cells.get(row, ()):
        runs, fill = sheet.formatted.get((row, column)) or ([Run(sheet.cells[row][column])], UNKNOWN)
        sheet.formatted[row, column] = [Run(text, look._replace(is_struck=True)) for text, look in runs], fill


def _drop(sheet: Sheet, place: Place, value: Value, is_certain: bool) -> None:
    row, column = place
    is_harmless = value in (0, "") or ERROR.fullmatch(str(value))  # authors hide these for tidiness
    if column not in sheet.cells.get(row, ()) or (is_harmless and not is_certain):
        return
    if not is_harmless:
        kind = "cells that a conditional format " + ("hides" if is_certain else "may hide")
        hidden.leave_out(kind, f"{sheet.place}, cell {column_letters(column)}{row}")
    del sheet.cells[row][column]
    sheet.formatted.pop(place, None)
