"""Read web components whose content is written in the page, as `<template shadowrootmode>`.

A browser shows that template in place of its parent's children. The children show only where it has a <slot> for them.
"""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.model import hidden

_TEMPLATES = "template[shadowrootmode=open i], template[shadowrootmode=closed i]"
_MAY_BE_HOST = re.compile(r"article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span|\w+-.*")
_HOST = re.compile(r":host(?:\((?P<condition>[^()]*)\))?(?P<inside>\s.*|>.*)?")
_SLOTTED = re.compile(r"(?:slot)?::slotted\((.*)\)")


class Component(NamedTuple):
    host: LexborNode
    template: LexborNode
    content: LexborNode  # of the template. The page's style rules do not reach it, and its own do not leave it

    def matches(self, selector: str) -> list[LexborNode]:
        """Return the elements that one of the component's own selectors matches."""
        slotted, host = _SLOTTED.fullmatch(selector), _HOST.fullmatch(selector)
        if slotted:
            matching = {node.mem_id for node in self.host.css(slotted[1])}
            return [child for child in self.host.iter() if child.mem_id in matching]
        if not host:
            return self.content.css(selector)
        if host["condition"] and not _is_match(self.host, host["condition"]):
            return []
        if not host["inside"]:
            return [self.host]
        inside = host["inside"].strip()
        return self.content.css(f"{inside[1:]}:not(* *)" if inside.startswith(">") else inside)


def find_components(tree: LexborHTMLParser) -> list[Component]:
    """Return the page's components, each before those inside it."""
    components: dict[int, Component] = {}  # by host, because only its first template counts
    templates = tree.css(_TEMPLATES)
    for template in templates:  # the list grows while it is read
        host = template.parent
        if host and _MAY_BE_HOST.fullmatch(host.tag or "") and host.mem_id not in components:
            content = template.template_fragments()[0]
            components[host.mem_id] = Component(host, template, content)
            templates += content.css(_TEMPLATES)
    return list(components.values())


def put_in_page(component: Component) -> None:
    """Move a component's content into the page, and its host's children into their slots."""
    host, template, content = component
    slots: dict[str, LexborNode] = {}
    for slot in content.css("slot"):
        slots.setdefault(slot.attributes.get("name") or "", slot)
    filled = set()
    for child in list(host.iter(include_text=True)):
        if child.mem_id == template.mem_id or child.is_comment_node:
            continue
        name = child.attributes.get("slot") or "" if child.is_element_node else ""
        if name not in slots:
            _leave_out(child)
            continue
        if name not in filled:
            filled.add(name)
            for fallback in list(slots[name].iter(include_text=True)):
                fallback.decompose(recursive=False)
        slots[name].insert_child(child, move=True)
    for child in list(content.iter(include_text=True)):
        template.insert_before(child, move=True)


def _is_match(node: LexborNode, selector: str) -> bool:
    first = node.css_first(selector)  # the search starts at the node itself
    return first is not None and first.mem_id == node.mem_id


def _leave_out(node: LexborNode) -> None:
    if node.tag in ("script", "style", "link") or hidden.current_choice() != "omit":
        return
    if node.text().strip() or (node.is_element_node and node.css_first("img[alt], input[value]")):
        hidden.leave_out("hidden element", "in a web component")
    node.decompose(recursive=False)
