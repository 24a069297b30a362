"""Match the rules of a <style> element in Markdown, where there is no tree, but only the open elements.

A selector may name tags, classes, ids and attributes, of an element and of those around it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from docweir.markdown import css
from docweir.markdown.css import Rule

_TEST = re.compile(r"""[.#]?[\w-]++|\*|\[[\w-]++(?:=["']?[\w-]*+["']?)?\]""")
_STEP = re.compile(rf"(?:{_TEST.pattern})++")
_ROOTS = ("html", "body", ":root")


class _Selector(NamedTuple):
    """A parsed CSS selector. Each step has the simple selectors that one element must match, outermost first."""

    steps: list[frozenset[str]]
    needs_parent: list[bool]  # for each step, whether ">" joins it to the one before
    rank: tuple[int, int, int, int]  # its ids, its classes and attributes, its tags, and the rule's order
    rule: Rule


def marks_of(tag: str, attributes: dict[str, str]) -> frozenset[str]:
    """Return every simple selector that matches an element, such as "p", ".note" and "[lang=en]"."""
    marks = {"*", tag, f"#{attributes.get('id', '')}"}
    marks.update(f".{name}" for name in attributes.get("class", "").split())
    for name, value in attributes.items():
        marks.update((f"[{name}]", f"[{name}={value}]"))
    return frozenset(map(str.lower, marks))


@dataclass
class StyleSheet:
    root_variables: dict[str, str] = field(default_factory=dict)
    selectors: dict[str, list[_Selector]] = field(default_factory=dict)  # by one mark of the styled element
    _count: int = 0

    def add(self, sheet: str) -> None:
        for rule in css.rules(sheet):
            if rule.is_conditional:
                continue
            if rule.selector.lower() in _ROOTS:
                self.root_variables.update(rule.style)
                continue
            self._count += 1
            selector = _parse(rule, self._count)
            if selector:
                self.selectors.setdefault(min(selector.steps[-1]), []).append(selector)

    def style(self, path: Sequence[frozenset[str]], inline: css.Style) -> dict[str, str]:
        """Return the style of the last element in `path`, from the sheet's rules and its `inline` style.

        `path` has the result of `marks_of` for each open element, outermost first.
        """
        matching = []
        for mark in path[-1]:
            matching += [selector for selector in self.selectors.get(mark, ()) if _matches(selector, path)]
        usual: dict[str, str] = {}
        important: dict[str, str] = {}
        for selector in sorted(matching, key=lambda each: each.rank):
            usual.update(selector.rule.style)
            important.update({name: selector.rule.style[name] for name in selector.rule.important})
        return {**usual, **inline, **important}


def _parse(rule: Rule, order: int) -> _Selector | None:
    """Parse a rule's selector. `order` is the rule's position in the sheet.

    Return None for a selector that needs more than the open elements, such as "p:first-child".
    """
    steps: list[frozenset[str]] = []
    needs_parent: list[bool] = []
    follows_arrow = False
    for word in rule.selector.lower().replace(">", " > ").split():
        if word == ">":
            follows_arrow = bool(steps)
        elif word in _ROOTS and not steps:
            continue  # everything is inside it
        elif _STEP.fullmatch(word):
            steps.append(frozenset(re.sub("[\"']", "", test) for test in _TEST.findall(word)))
            needs_parent.append(follows_arrow)
            follows_arrow = False
        else:
            return None
    if not steps:
        return None
    starts = "".join(mark[0] for mark in chain(*steps))
    rank = starts.count("#"), starts.count(".") + starts.count("["), sum(map(str.isalpha, starts)), order
    return _Selector(steps, needs_parent, rank, rule)


def _matches(selector: _Selector, path: Sequence[frozenset[str]]) -> bool:
    places = [-1]  # in the path, where the step before has matched
    for step, needs_parent in zip(selector.steps, selector.needs_parent, strict=True):
        candidates = [place + 1 for place in places] if needs_parent else range(places[0] + 1, len(path))
        places = [place for place in candidates if place < len(path) and step <= path[place]]
        if not places:
            return False
    return places[-1] == len(path) - 1
