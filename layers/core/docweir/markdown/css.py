"""Parse style sheets, `style` attributes and lengths. HTML pages and HTML inside Markdown both use it.

`hiding.py` and `ink.py` tell from the parsed styles whether text can be seen.
"""

import importlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from docweir.errors import Hold
from docweir.markdown.calculations import calculated
from docweir.markdown.shorthands import SHORTHAND, longhands
from docweir.model.holds import HoldCode

Style = Mapping[str, str]  # values by property name, all in lower case

USUAL_POINTS = 12.0  # a browser's usual font size

_LENGTH = re.compile(r"([-+]?\d*\.?\d+(?:e[-+]?\d\d?)?)([a-z%]*)")
_POINTS_PER_UNIT = {"pt": 1, "px": 0.75, "": 0.75, "rem": USUAL_POINTS, "in": 72, "cm": 28.35, "mm": 2.835, "vw": 10}
_POINTS_PER_UNIT |= {"vh": 8, "pc": 12, "ch": 6, "ex": 6, "vmin": 8, "vmax": 10, "dvw": 10, "dvh": 8, "q": 0.71}
_QUERIES = ("media", "container")
_GROUPING_RULES = (*_QUERIES, "layer", "supports")
_SCOPE_ROOT = re.compile(r"\(([^()]+)\)")
_DISPLAY = re.compile(
    r"none$|block|inline|flex|grid|table|flow|list-item|contents|ruby|-webkit-|in[hi]|unset|revert|var"
)
_FOR_ANY_PROPERTY = ("inherit", "initial", "unset", "revert")
# The colours that the parser does not know: those of the operating system, and hex digits without "#" in old pages.
_OTHER_COLOURS = (
    "(?:accent|active|app|background|button|canvas|caption|field|gray|highlight|inactive|info|link|mark|menu|"
    "scrollbar|selected|threed|visited|window).*|[a-f]{3}|[a-f]{6}"
)
# The properties in which an invalid value could seem to undo the hiding, each with the words that it knows.
_CHECKED = {
    "display": _DISPLAY,
    "visibility": re.compile("visible|hidden|collapse"),
    "opacity": re.compile(""),
    "font-size": re.compile("small(?:er)?|medium|larger?|math|caption|icon|menu"),
    "color": re.compile(_OTHER_COLOURS),
    "background-color": re.compile(f"none|{_OTHER_COLOURS}"),
}
_OTHER_MEDIA = re.compile(
    r"(?:only )?(?:print|speech|aural|braille|handheld|tty|tv|projection|amzn-)|not (?:screen|all)$"
)
_OTHER_NAMES = {f"-webkit-{name}": name for name in ("transform", "clip-path", "opacity", "background-clip")}
_OTHER_NAMES |= {f"-webkit-{name}": name for name in ("mask", "mask-image", "backface-visibility")}
_OTHER_NAMES |= {"inset-inline-start": "left", "inset-block-start": "top"}
_VARIABLE = re.compile(r"var\(\s*(?P<name>--[\w-]+)\s*(?:,(?P<fallback>(?:[^()]|\([^()]*\))*+))?\)")
_LONGEST_VARIABLE_CHAIN = 8  # variables may refer to each other in a circle
_LONGEST_VALUE = 1000  # characters: variables that use each other many times can grow without end
_LONGEST_SELECTOR = 100_000  # characters: nested rules multiply their selectors
_ANY_WIDTH = re.compile(r"\(\s*min-width\s*:\s*(?:0[a-z]*|[12]?\d?\dpx)\s*\)")  # no phone is under 300 pixels


class Rule(NamedTuple):
    selector: str
    style: Style
    important: frozenset[str]  # the properties that are marked !important
    is_conditional: bool  # it applies only on some screens, such as narrow ones
    is_layered: bool = False  # it stands in a @layer, and so yields to rules that do not


@lru_cache(maxsize=4096)
def inline_style(text: str) -> Style:
    """Parse the value of a `style` attribute."""
    if not text:
        return {}
    with failure_as_hold():
        return _declarations(text)[0]


@lru_cache(maxsize=4096)
def important_properties(text: str) -> frozenset[str]:
    """Return the properties that a `style` attribute marks as !important."""
    with failure_as_hold():
        return _declarations(text)[1] if "!" in text else frozenset()


def rules(sheet: str, is_conditional: bool = False, may_match: Callable[[str], bool] = bool) -> Iterator[Rule]:
    """Yield the rules of a style sheet that apply on a screen, one for each selector.

    `is_conditional` marks them all as applying only on some screens, as under a media query.
    `may_match` chooses the selectors. To skip the others is faster, and a page uses few rules of a large sheet.
    """
    with failure_as_hold():
        nodes = library().parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
        yield from _rules(nodes, is_conditional, may_match)


def is_for_no_screen(media: str) -> bool:
    """Return whether a media query is only for printers or other devices."""
    return all(_OTHER_MEDIA.match(query.strip()) for query in media.split(","))


def is_for_some_screens(media: str) -> bool:
    """Return whether a media query has a condition that a screen can fail."""
    return "(" in _ANY_WIDTH.sub("", media)


def with_variables(style: Style, inherited: Style) -> tuple[Style, Style]:
    """Return an element's style with each `var()` filled in, and the variables that its children inherit."""
    own = {name: value for name, value in style.items() if name.startswith("--")}
    variables = {**inherited, **own} if own else inherited
    return {name: _filled_in(value, variables) for name, value in style.items()}, variables


def is_struck(style: Style) -> bool:
    return "line-through" in style.get("text-decoration", "") or "line-through" in style.get("text-decoration-line", "")


def shift(style: Style) -> str:
    """Return "sup" or "sub" if the style raises or lowers running text, and "" if it does not."""
    align = style.get("vertical-align", "") or style.get("font-variant-position", "")
    if not align and "position" not in style:
        return ""
    if align in ("super", "sub"):
        return align[:3]
    height = points(align) or 0
    if style.get("position") == "relative":  # how Word and financial filings write it
        height += (points(style.get("bottom", "")) or 0) - (points(style.get("top", "")) or 0)
    if align in ("top", "text-top") and style.get("font-size", "").endswith(("%", "em", "smaller")):
        return "sup" if (points(style["font-size"]) or 0) < USUAL_POINTS else ""
    if abs(height) < 2:
        return ""
    return "sup" if height > 0 else "sub"


@lru_cache(maxsize=4096)
def points(length: str, font_points: float = USUAL_POINTS) -> float | None:
    """Convert a length such as "1.5em" to points. Return None for anything else."""
    found = _LENGTH.fullmatch(length)
    if not found:
        return None
    per_unit = {"em": font_points, "%": font_points / 100}.get(found[2], _POINTS_PER_UNIT.get(found[2]))
    return None if per_unit is None else round(float(found[1]) * per_unit, 2)


def fraction(amount: str) -> float | None:
    """Convert an amount such as "0.5" or "50%" to a number. Return None for anything else."""
    found = _LENGTH.fullmatch(amount)
    if not found:
        return None
    return float(found[1]) / (100 if found[2] == "%" else 1)


@contextmanager
def failure_as_hold() -> Iterator[None]:
    """Raise Hold if a style cannot be parsed inside this context. It is not ignored, because it may hide text."""
    try:
        yield
    except (ValueError, OverflowError, RecursionError):
        reason = "A style in the file has an endless number, or brackets that are nested too deeply."
        raise Hold(HoldCode.DAMAGED, reason, "Remove that style, and upload the file again.") from None


@lru_cache
def library(module: str = "tinycss2") -> Any:
    """Import and return a module of the CSS parser. The import is late, so that text without styles is read faster."""
    return importlib.import_module(module)


def _rules(nodes: list[Any], is_conditional: bool, may_match: Callable[[str], bool], outer: str = "") -> Iterator[Rule]:
    """`outer` lists the selectors of the rule that the nodes are nested in."""
    tinycss2 = library()
    for node in nodes:
        if node.type == "qualified-rule":
            selectors = [_nested_in(outer, selector) for selector in _selectors(node.prelude)]
            yield from _rules_of_block(node.content, selectors, is_conditional, may_match)
        elif node.type == "at-rule" and node.content and node.lower_at_keyword == "scope":
            root = _SCOPE_ROOT.fullmatch(tinycss2.serialize(node.prelude).strip())
            if root:
                content = tinycss2.parse_rule_list(node.content, skip_comments=True, skip_whitespace=True)
                yield from _rules(content, is_conditional, may_match, _nested_in(outer, root[1]))
        elif node.type == "at-rule" and node.content and node.lower_at_keyword in _GROUPING_RULES:
            prelude = tinycss2.serialize(node.prelude).strip().lower()
            media = prelude if node.lower_at_keyword in _QUERIES else ""
            is_for_old_browsers = node.lower_at_keyword == "supports" and prelude.startswith("not")
            if is_for_no_screen(media) or is_for_old_browsers:
                continue
            is_inner_conditional = is_conditional or is_for_some_screens(media)
            if outer:
                inner = _rules_of_block(node.content, [f":is({outer})"], is_inner_conditional, may_match)
            else:
                content = tinycss2.parse_rule_list(node.content, skip_comments=True, skip_whitespace=True)
                inner = _rules(content, is_inner_conditional, may_match)
            for rule in inner:
                yield rule._replace(is_layered=True) if node.lower_at_keyword == "layer" else rule


def _rules_of_block(
    content: list[Any], selectors: list[str], is_conditional: bool, may_match: Callable[[str], bool]
) -> Iterator[Rule]:
    chosen = list(filter(may_match, selectors))
    if chosen:
        style, important = _declarations(content)
        for selector in chosen:
            yield Rule(selector, style, important, is_conditional)
    if any(token.type == "{} block" for token in content):
        nested = library().parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
        yield from _rules(nested, is_conditional, may_match, ", ".join(selectors))


def _selectors(prelude: list[Any]) -> Iterator[str]:
    selector: list[Any] = []
    for token in [*prelude, None]:
        if token is None or (token.type == "literal" and token.value == ","):
            yield library().serialize(selector).strip()
            selector = []
        else:
            selector.append(token)


def _nested_in(outer: str, selector: str) -> str:
    if not outer:
        return selector
    selector = selector.replace(":scope", "&")
    if len(outer) * (selector.count("&") + 1) > _LONGEST_SELECTOR:
        raise OverflowError
    parent = f":is({outer})" if "," in outer else outer
    return selector.replace("&", parent) if "&" in selector else f"{parent} {selector}"


def _declarations(source: Any) -> tuple[Style, frozenset[str]]:
    tinycss2 = library()
    style: dict[str, str] = {}
    important = set()
    for node in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if node.type != "declaration":
            continue
        name = _OTHER_NAMES.get(node.lower_name, node.lower_name)
        tokens = [token for token in node.value if token.type != "comment"]
        values = {}
        if SHORTHAND.match(name):
            values = longhands(name, [token.serialize().lower() for token in tokens if token.type != "whitespace"])
        for each, value in (values or {name: tinycss2.serialize(tokens).strip().lower()}).items():
            if not value or (each in _CHECKED and _is_invalid(each, value)):
                continue  # a browser ignores it, so the value before it holds
            if node.important or each not in important:
                style[each] = calculated(value)
            if node.important:
                important.add(each)
    return style, frozenset(important)


@lru_cache(maxsize=1024)
def _is_invalid(name: str, value: str) -> bool:
    """Return whether a value is a word that the property does not know."""
    if name == "display":
        return not _DISPLAY.match(value)
    if not value.isalpha() or value in _FOR_ANY_PROPERTY or _CHECKED[name].fullmatch(value):
        return False
    return not name.endswith("color") or library("tinycss2.color4").parse_color(value) is None


def _filled_in(value: str, variables: Style) -> str:
    if "var(" not in value:
        return value

    def value_of(use: re.Match[str]) -> str:
        return (variables.get(use["name"]) or use["fallback"] or use[0]).strip()

    for _ in range(_LONGEST_VARIABLE_CHAIN):
        if "var(" not in value or len(value) > _LONGEST_VALUE:
            break
        value = _VARIABLE.sub(value_of, value)
    return calculated(value)
