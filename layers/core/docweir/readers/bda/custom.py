"""Reads BDA's custom output: the fields that a blueprint found in one segment."""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter

from docweir.model.blocks import Field, Part
from docweir.readers import replies
from docweir.readers.bda import shapes

_CUSTOM = TypeAdapter(shapes.Custom)
_LEAF = TypeAdapter(shapes.Leaf)


def read_custom_output(reply: object) -> Part:
    custom = replies.checked(_CUSTOM, reply, shapes.SERVICE)
    fields = {field.name: field for field in _plain_fields(custom.inference_result, "")}
    # explainability_info repeats the values, with confidence and place. Images and audio do not have it.
    for tree in custom.explainability_info:
        for field in _explained_fields(tree, ""):
            fields[field.name] = field
    for index, chapter in enumerate(custom.chapters):
        for field in _chapter_fields(chapter, index):
            fields[field.name] = field
    blueprint = custom.matched_blueprint
    return Part("bda", blueprint.name, blueprint.confidence, custom.split_document.pages, list(fields.values()))


def _chapter_fields(chapter: shapes.CustomChapter, index: int) -> Iterator[Field]:
    """Yield the fields of one of a video's chapters. They are numbered like a table's rows, as in "topic[2]"."""
    labels: dict[str, list[str]] = {}
    for frame in chapter.frames:
        for name, entities in frame.inference_result.items():
            labels.setdefault(name, []).extend(entity.label for entity in entities)
    distinct = {name: list(dict.fromkeys(found)) for name, found in labels.items()}
    for name, value in (chapter.inference_result | distinct).items():
        yield from _plain_fields(value, f"{name}[{index}]")


def _plain_fields(node: Any, name: str) -> Iterator[Field]:
    """Yield a field for each value in a tree of `inference_result`. `name` is the path to `node`."""
    if not isinstance(node, dict | list):
        yield Field(name, "" if node is None else node)
    for child_name, child in _children(node, name):
        yield from _plain_fields(child, child_name)


def _explained_fields(node: Any, name: str) -> Iterator[Field]:
    """Yield a field with its confidence for each value in `explainability_info`. `name` is the path to `node`."""
    # A field may itself be named "confidence", but then it is an object, not a number.
    if isinstance(node, dict) and isinstance(node.get("confidence"), int | float):
        yield _explained_field(replies.checked(_LEAF, node, shapes.SERVICE), name)
        return
    for child_name, child in _children(node, name):
        yield from _explained_fields(child, child_name)


def _explained_field(leaf: shapes.Leaf, name: str) -> Field:
    for place in leaf.geometry:
        if place.page > 0:
            box = place.boundingBox.box if place.boundingBox else None
            return Field(name, leaf.value, leaf.confidence, place.page, box)
    return Field(name, leaf.value, leaf.confidence)


def _children(node: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each child of an object or a list, with its path, as in "lines[2].amount"."""
    if isinstance(node, dict):
        for key, child in node.items():
            yield f"{name}.{key}" if name else key, child
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield f"{name}[{index}]", child
