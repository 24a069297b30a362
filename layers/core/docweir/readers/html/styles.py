"""Work out each element's style from the page's own <style> elements and from its attributes."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from docweir.markdown import colours, css, hiding
from docweir.markdown.css import Rule, Style
from docweir.readers.html import shadow, sheets

_Rank = tuple[bool, int, int, int, int, int]  # important, the source, three numbers of specificity, and the order
_ATTRIBUTE, _COMPONENT, _LAYER, _SHEET, _INLINE = range(5)  # the sources of a style, from the weakest
_Matcher = Callable[[str], list[LexborNode]]  # finds the elements that a selector matches
_Winners = dict[str, tuple[_Rank, str]]  # by property

# The properties that can hide text or change its meaning. Rules without one are not even matched.
_TELLING = re.compile(
    "--|-webkit-text-fill-color|"
    "display|(content-)?visibility|opacity|color|(-webkit-)?background|font-(size|family|variant-position)|position|"
    "clip|overflow|transform|text-(decoration|indent|shadow|transform|overflow)|vertical-align|mso-hide|"
    "(max-|min-)?(height|width)|line-height|white-space$|float|clear|column|(-webkit-)?line-clamp|resize|zoom|"
    "writing-mode|left|top|right|bottom|z-index|content$|mix-blend-mode|list-style|translate|scale|rotate|filter|"
    "margin|padding|animation|transition|(-webkit-)?user-select|border-.*-width|box-sizing|flex|grid|row-gap|order|"
    "align-|justify-|place-|(letter|word|border)-spacing|word-break|hyphens|all$|direction|aspect-ratio|offset-path|"
    "box-shadow|-webkit-text-stroke|contain$|border-collapse|table-layout|"
    "fill|stroke$|mask|-webkit-text-security|backface|perspective|isolation|will-change|contain-intrinsic-size"
)
# What a click, or the mouse, adds to an element that opens something.
_STATE = re.compile(
    r"(?<!not\()(?::(?:hover|focus(?:-within|-visible)?|checked|target|active)|\[open\]|\[aria-expanded=[\"']?true[\"']?\]"
    r"|\.(?:is-)?(?:active|open(?:ed)?|show[n]?|in|expanded|selected|current|visible))(?![\w-])"
)
_SHOWING = {"display", "visibility", "opacity", "height", "max-height", "width", "max-width", "overflow"}
_SHOWING |= {"position", "left", "right", "top", "margin-left", "clip", "clip-path", "transform"}
_SHOWING |= {"translate", "scale", "filter", "margin-top", "bottom", "z-index", "mask", "mask-image", "line-height"}
_NO_STYLE: Style = {}
_RANK_OF_HIDING_ATTRIBUTE: _Rank = False, _SHEET, 0, 1, 0, -1  # just below that of one class
_DRAWN_PART = re.compile(r"::?(?:before|after)$")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_WHERE = re.compile(r":where\((?:[^()]|\([^()]*\))*+\)")  # what it names does not count for a rule's rank
_NAME = re.compile(r"[.#][\w-]+(?![\w\\-])")
_ATTRIBUTES = {"color": "color", "text": "color", "bgcolor": "background-color", "background": "background-image"}
_ATTRIBUTES |= {"opacity": "opacity"}  # of SVG
_STYLED = "svg [opacity], [style], font[color], body[text], [bgcolor], [background]"
_PICTURES = "img, picture, svg, video, canvas, iframe, object, embed"
_BARE_HEX = re.compile(r"[0-9a-f]{6}")


class Styles:
    """The styles of one page. Making it also moves the content of web components into the tree."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self.styled_elements: list[LexborNode] = []
        self._styles: dict[int, Style] = {}
        self._winners: dict[int, _Winners] = defaultdict(dict)
        self._when_open: dict[int, _Winners] = defaultdict(dict)  # from rules that apply only at times
        self._with_backdrop: set[int] = set()
        self._rules_at_times: dict[str, Rule] = {}  # by their text, because components repeat their rules
        # The styles of ::before and ::after.
        self._drawn_parts: dict[int, dict[str, dict[str, str]]] = defaultdict(dict)
        self._with_changing_parts: set[int] = set()

        # Selectors refer to the tree as it was written. So they are matched before any component is put together.
        components = shadow.find_components(tree)
        self._scopes: list[LexborHTMLParser | LexborNode] = [tree, *(component.content for component in components)]
        self._apply_sheets(tree, tree.css)
        for component in components:
            self._apply_sheets(component.content, component.matches, _COMPONENT)
        for component in components:
            shadow.put_in_page(component)
        self._scopes = [tree]
        self.has_linked_sheet = sheets.has_linked_sheet(tree)
        for node in tree.css(_STYLED):
            self.styled_elements.append(node)
            self._apply_attributes(node)
        for node_id, winners in self._winners.items():
            self._styles[node_id] = _values(winners)
        if any("var(" in "".join(style.values()) for style in self._styles.values()):
            self._fill_in_variables()
        if any("position" in style for style in self._styles.values()):
            self._find_backdrops()

    @property
    def is_empty(self) -> bool:
        return not self._styles

    @cached_property
    def has_imported_sheet(self) -> bool:
        return sheets.has_imported_sheet(self._tree)

    @cached_property
    def has_script(self) -> bool:
        return self._tree.css_first("script:not([type*=json])") is not None

    def may_have_unknown_rules(self, node: LexborNode) -> bool:
        """Return whether a sheet or a script that is not read is likely to have rules for the element."""
        if self.has_linked_sheet and "class" in node.attrs:
            return True
        return "-" in (node.tag or "") and (self.has_linked_sheet or self.has_script)  # a custom element

    def may_be_scripted(self, node: LexborNode) -> bool:
        """Return whether a script is likely to change the element. It needs a name to find the element by."""
        return self.has_script and ("class" in node.attrs or "id" in node.attrs)

    @cached_property
    def is_all_white(self) -> bool:
        """Whether the page has no picture and no coloured box, so that text lies on white wherever it is moved."""
        if self.has_linked_sheet or self.has_imported_sheet or self._drawn_parts or self._tree.css_first(_PICTURES):
            return False
        at_times = [rule.style for rule in self._rules_at_times.values()]
        return all(map(_leaves_white, [*self._styles.values(), *at_times]))

    def of(self, node: LexborNode) -> Style:
        return self._styles.get(node.mem_id, _NO_STYLE)

    def is_revealed(self, node: LexborNode) -> bool:
        """Return whether a rule shows the element after a click, under the mouse, or on another size of screen."""
        offers = self._when_open.get(node.mem_id)
        if not offers:
            return False
        winners = dict(self._winners.get(node.mem_id, {}))
        if not _hides(self.of(node)):
            # An attribute or a framework's class hides it. A rule for every element of its tag is not meant for it.
            winners["display"] = _RANK_OF_HIDING_ATTRIBUTE, "none"
        for name, (rank, value) in offers.items():
            _offer(winners, name, value, rank)
        return not _hides(_values(winners))

    def at_any_time(self, node: LexborNode) -> Style:
        """Return the element's style. A value that a click or another size of screen changes reads "this or that"."""
        style = dict(self.of(node))
        for name, value in self._changes.get(node.mem_id, ()):
            if style.get(name) != value:
                style[name] = f"{style.get(name, 'unset')} or {value}"
        return style

    def changes_at_times(self, node: LexborNode) -> bool:
        return self.at_any_time(node) != self.of(node)

    @cached_property
    def _changes(self) -> dict[int, list[tuple[str, str]]]:
        changes: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for rule in self._rules_at_times.values():
            for node in self._matches(_without_state(rule.selector), self._tree.css):
                changes[node.mem_id] += rule.style.items()
        return changes

    def has_backdrop(self, node: LexborNode) -> bool:
        """Return whether a picture or a coloured box, besides its own background, may lie behind the element's text."""
        return node.mem_id in self._with_backdrop

    def drawn_parts(self, node: LexborNode) -> list[Style]:
        """Return the styles of the element's ::before and ::after, unless they change at times."""
        if node.mem_id in self._with_changing_parts:
            return []
        return [style for style in self._drawn_parts.get(node.mem_id, {}).values() if _has_content(style)]

    def _apply_sheets(self, scope: LexborHTMLParser | LexborNode, find: _Matcher, strongest: int = _SHEET) -> None:
        """Apply the sheets of the page, or of one component. `strongest` limits their rank as a source."""
        rules = sheets.rules_in(scope, self._may_match)
        for order, rule in enumerate(rules):
            style = {name: value for name, value in rule.style.items() if _is_telling(name)}
            if not style:
                continue
            targets: list[_Winners] = []
            if _DRAWN_PART.search(rule.selector):
                self._apply_to_drawn_part(rule, style, find)
                continue
            if not rule.is_conditional:
                matches = self._matches(rule.selector, find)
                self.styled_elements += [node for node in matches if node.mem_id not in self._winners]
                targets += [self._winners[node.mem_id] for node in matches]
            applies_at_times = rule.is_conditional or _STATE.search(rule.selector)
            if applies_at_times:
                self._rules_at_times[f"{rule.selector} {style}"] = rule._replace(style=style)
            if applies_at_times and _shows(style):
                opened = self._matches(_without_state(rule.selector), find)
                targets += [self._when_open[node.mem_id] for node in opened]
            source = min(_LAYER if rule.is_layered else _SHEET, strongest)
            specificity = _specificity(rule.selector) if targets else (0, 0, 0)
            for winners in targets:
                for name, value in style.items():
                    _offer(winners, name, value, (name in rule.important, source, *specificity, order))

    def _apply_to_drawn_part(self, rule: Rule, style: Style, find: _Matcher) -> None:
        part = rule.selector.rpartition(":")[2]
        selector = _DRAWN_PART.sub("", rule.selector)
        if rule.is_conditional or _STATE.search(selector):
            self._with_changing_parts.update(owner.mem_id for owner in self._matches(_without_state(selector), find))
        for owner in self._matches(selector, find):
            if _paints(style):
                self._with_backdrop.add(owner.mem_id)
            if not rule.is_conditional:
                self._drawn_parts[owner.mem_id].setdefault(part, {}).update(style)

    def _fill_in_variables(self) -> None:
        """Replace each `var(--name)` with the value that its element inherits. Parents come before their children."""
        inherited: dict[int, Style] = {}
        for node in self._tree.css("*"):
            variables = inherited.get(node.parent.mem_id, {}) if node.parent else {}
            if self.of(node):
                self._styles[node.mem_id], variables = css.with_variables(self.of(node), variables)
            inherited[node.mem_id] = variables

    def _find_backdrops(self) -> None:
        """Record the elements in which a picture or a coloured box lies behind the rest, as in a page's banner."""
        for node in self._tree.css("body *"):
            style = self.of(node)
            if style.get("position") not in ("absolute", "fixed") or not node.parent or hiding.hides_element(style):
                continue
            if _paints(style) or node.css_first(_PICTURES):
                self._with_backdrop.add(node.parent.mem_id)

    def _apply_attributes(self, node: LexborNode) -> None:
        attributes = node.attributes
        for attribute in _ATTRIBUTES.keys() & attributes.keys():
            value = (attributes[attribute] or "").strip().lower()
            value = f"#{value}" if _BARE_HEX.fullmatch(value) else value
            _offer(self._winners[node.mem_id], _ATTRIBUTES[attribute], value, (False, _ATTRIBUTE, 0, 0, 0, 0))
        text = attributes.get("style") or ""
        if node.mem_id not in self._winners and node.mem_id not in self._when_open:
            self._styles[node.mem_id] = css.inline_style(text)
            return
        for name, value in css.inline_style(text).items():
            _offer(
                self._winners[node.mem_id], name, value, (name in css.important_properties(text), _INLINE, 0, 0, 0, 0)
            )

    @cached_property
    def _names(self) -> set[str]:
        """The page's classes and ids, as selectors."""
        classes, ids = set(), set()
        for scope in self._scopes:
            for node in scope.css("[class], [id]"):
                attributes = node.attributes
                classes.add(attributes.get("class") or "")
                ids.add(f"#{attributes.get('id')}".lower())
        return ids | {f".{name}" for name in " ".join(classes).lower().split()}

    def _may_match(self, selector: str) -> bool:
        """Return whether the page has the classes and ids that a selector names, apart from states such as ".open"."""
        return self._has_names(_STATE.sub("", selector))

    def _has_names(self, selector: str) -> bool:
        return self._names.issuperset(_NAME.findall(_BRACKETS.sub("", selector.lower())))

    def _matches(self, selector: str, find: _Matcher) -> list[LexborNode]:
        if not selector or not self._has_names(selector):  # that saves a pass over the page
            return []
        try:
            return find(selector)
        except SelectolaxError:  # a browser also skips a selector that it does not know
            return []


@lru_cache(maxsize=1024)
def _is_telling(name: str) -> bool:
    return _TELLING.match(name) is not None


def _offer(winners: _Winners, name: str, value: str, rank: _Rank) -> None:
    if name not in winners or winners[name][0] <= rank:
        winners[name] = rank, value


def _values(winners: _Winners) -> Style:
    return {name: value for name, (_, value) in winners.items()}


def _specificity(selector: str) -> tuple[int, int, int]:
    selector = _WHERE.sub("", selector)
    elements = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))
    return selector.count("#"), selector.count(".") + selector.count("[") + selector.count(":"), elements


def _hides(style: Style) -> bool:
    return hiding.hides_element(style) or style.get("visibility") in ("hidden", "collapse")


def _shows(style: Style) -> bool:
    # A rule that sets a size of zero closes its element, even if another rule is what hides the overflow.
    return not _hides({"overflow": "hidden", **style}) and not _SHOWING.isdisjoint(style)


def _has_content(part: Style) -> bool:
    return part.get("content", "none") not in ("none", "normal")


def _leaves_white(style: Style) -> bool:
    if "background-image" in style or "box-shadow" in style:
        return False
    fill = style.get("background-color", "none")
    return fill in ("none", "transparent") or colours.solid_colour(fill) == colours.WHITE


def _paints(style: Style) -> bool:
    return "background-color" in style or "background-image" in style


def _without_state(selector: str) -> str:
    """Return the selector without states such as ":hover". Return "" if one of its ends was only a state."""
    rest = _STATE.sub("", selector).strip()
    return "" if rest.endswith((">", "+", "~")) else rest
