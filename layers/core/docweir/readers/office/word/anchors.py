"""Tie each shape to the text that it lies on. Word may anchor it in a later paragraph, or in a cell further left."""

from docweir.readers.office.word.content import Cell, Graphic, Node, Paragraph
from docweir.readers.office.word.covers import LINE_HEIGHT, height_of, is_black_box


def move_up(nodes: list[Node]) -> None:
    """Move each black box that starts above its paragraph to the paragraph where it starts."""
    for index, paragraph in enumerate(nodes):
        for box in _black_boxes(paragraph):
            target = index
            while box.top is not None and box.top < -LINE_HEIGHT / 2 and target:
                above = nodes[target - 1]
                if not isinstance(above, Paragraph):
                    break
                box.top += height_of(above)
                target -= 1
            _move(box, paragraph, nodes[target])


def move_right(cells: list[Cell]) -> None:
    """Move each black box that starts right of its cell to the cell where it starts."""
    for index, cell in enumerate(cells):
        for paragraph in cell.content:
            for box in _black_boxes(paragraph):
                target = index
                while box.left is not None and 0 < cells[target].points <= box.left and target + 1 < len(cells):
                    box.left -= cells[target].points
                    target += 1
                if target != index and cells[target].content:
                    _move(box, paragraph, cells[target].content[0])


def _black_boxes(node: Node) -> list[Graphic]:
    items = node.items if isinstance(node, Paragraph) else []
    return [item for item in items if isinstance(item, Graphic) and is_black_box(item)]


def _move(box: Graphic, source: Node, target: Node) -> None:
    if source is not target and isinstance(source, Paragraph) and isinstance(target, Paragraph):
        source.items = [item for item in source.items if item is not box]
        target.items.append(box)
