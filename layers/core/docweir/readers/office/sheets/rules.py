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
from docweir.readers.office.sheets.area_index import AreaIndex
from docweir.readers.office.sheets.conditions import ERROR, Condition, is_about_repeats
from docweir.readers.office.sheets.number_formats import colour_of, displayed, displayed_text
from docweir.readers.office.sheets.sheet import Area, Effect, Place, Sheet, Value, column_letters

_Step = tuple[Effect, bool | None, bool]  # a rule's effect, whether it applies, and whether it stops later rules


def apply_rules(sheet: Sheet) -> None:
    """Work out the look of each cell that a rule could change. Then remove the cell, cross it out, or leave it."""
    if not sheet.rules or not any(_suspects(sheet)):
        return
    sheet.rules.sort(key=lambda rule: rule.priority)
    keeps_hidden = hidden.current_choice() == "index"
    values = {place: value for place, value, _ in sheet.stored}
    condition = cache(lambda index: Condition(sheet.rules[index], values))
    indexes_by_area = _indexes_by_area(sheet)
    areas = AreaIndex(indexes_by_area)
    shown: dict[int, set[Value]] = defaultdict(set)  # by column
    for (row, column), own in _suspects(sheet):
        value = values[row, column]
        indexes = sorted({index for area in areas.at(row, column) for index in indexes_by_area[area]})
        rules = [sheet.rules[index] for index in indexes]
        answers = [condition(index).holds(row, column) for index in indexes]
        steps = tuple((rule.effect, answer, rule.stops) for rule, answer in zip(rules, answers, strict=True))
        own = _on_its_background(own, sheet, row, column)
        looks = _looks(own, steps)
        if all(look.is_struck for look in looks):
            _cross_out(sheet, row, column)
        hiding = [look for look in looks if _hides(look, value)]
        is_certain = len(hiding) == len(looks)
        # White text may be meant for the dark fill of a rule. It stays if that rule may apply.
        may_need_a_rule = not is_certain and _hides(own, value)
        is_repeat = value in shown[column] and any(map(is_about_repeats, rules))
        if not rules or not hiding or may_need_a_rule or is_repeat or keeps_hidden:
            shown[column].add(value)
        else:
            _drop(sheet, (row, column), value, is_certain)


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


def _indexes_by_area(sheet: Sheet) -> dict[Area, list[int]]:
    """Return the indexes of the rules that each area has."""
    indexes: dict[Area, list[int]] = defaultdict(list)
    for index, rule in enumerate(sheet.rules):
        for area in rule.areas:
            indexes[area].append(index)
    return indexes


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
    if blends(colour_of(value, look.code) or look.colour, look.fill):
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
