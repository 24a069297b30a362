"""Recognise the buttons and links that open a hidden element, as in tabs and accordions."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import css, hiding

_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [popovertarget], [onclick], a[href^='#']"
_CONTROL_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "popovertarget", "onclick")
_OPENER = re.compile(r"accordion|collaps|toggle|expand|disclosure|faq|question|spoiler|\btabs?\b", re.IGNORECASE)
_PANEL = re.compile(r"accordion|collaps|expand-content|tab-?(?:pane|content)|carousel", re.IGNORECASE)


def is_panel(node: LexborNode) -> bool:
    """Return whether an element is named like one that opens."""
    attributes = node.attributes
    return attributes.get("role") == "tabpanel" or _PANEL.search(attributes.get("class") or "") is not None


def opens_what_follows(element: LexborNode) -> bool:
    """Return whether a click on an element, or on a button in it, seems to open the element after it."""
    control = element.css_first("[aria-expanded], button, [onclick], a[href^='#']") or element
    if "aria-controls" in control.attributes:  # it opens something else
        return False
    if "aria-expanded" in control.attributes:
        return True
    is_clickable = control.tag in ("button", "a", "dt", "label", "h2", "h3", "h4") or "onclick" in control.attributes
    return is_clickable and (_is_named_like_opener(element) or _is_named_like_opener(control))


def _is_named_like_opener(node: LexborNode) -> bool:
    return any(_OPENER.search(node.attributes.get(name) or "") for name in ("class", "onclick"))


def controlled_ids(tree: LexborHTMLParser) -> set[str]:
    """Return the ids of the elements that a button or a link opens."""
    ids: set[str] = set()
    for control in tree.css(_CONTROLS):
        attributes = control.attributes
        if "hidden" in attributes or hiding.hides_element(css.inline_style(attributes.get("style") or "")):
            continue
        targets = [attributes.get(name) or "" for name in _CONTROL_ATTRIBUTES if name != "onclick"]
        targets += re.findall(r"""['"]#?([\w-]+)['"]""", attributes.get("onclick") or "")
        if {"data-toggle", "data-bs-toggle", "aria-expanded"} & attributes.keys() or attributes.get("role") == "tab":
            targets.append(attributes.get("href") or "")
        ids.update(name.removeprefix("#") for name in " ".join(targets).split())
    return ids
