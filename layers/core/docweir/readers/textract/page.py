"""One page of Textract's blocks, and the links between them."""

from collections.abc import Iterable

from docweir.model.blocks import Word
from docweir.readers import replies
from docweir.readers.textract.shapes import SERVICE, Node


class Page:
    def __init__(self, number: int, nodes: dict[str, Node]) -> None:
        self.number = number
        self.nodes = nodes
        self.used: set[Node] = set()  # lines, cells and layout all point to the same words, and each is used once

    def words(self) -> list[Word]:
        """Return the words that have a confidence, for scoring the page."""
        return [Word(word.text, word.score, word.box) for word in self.all("WORD") if word.score is not None]

    def all(self, kind: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.kind == kind]

    def linked(self, node: Node, relation: str = "CHILD") -> list[Node]:
        """Return the blocks that this one points to. Raises Hold if one is missing."""
        ids = []
        for name, linked_ids in node.links:
            if name == relation:
                ids += linked_ids
        try:
            return [self.nodes[node_id] for node_id in ids]
        except KeyError:
            raise replies.not_a_reply(SERVICE, f"blocks of page {self.number} are missing") from None

    def children(self, nodes: Iterable[Node]) -> list[Node]:
        """Return the children of all these blocks, such as the words of some lines."""
        children = []
        for node in nodes:
            children += self.linked(node)
        return children

    def form_keys(self) -> list[Node]:
        return [node for node in self.all("KEY_VALUE_SET") if "KEY" in node.entities]

    def form_value(self, key: Node) -> list[Node]:
        """Return the words or the tick box that a form has for this key."""
        return self.children(self.linked(key, "VALUE"))

    def take(self, words: Iterable[Node]) -> str:
        """Return the text of the words that are not used yet, and mark them as used."""
        unused = [word for word in words if word not in self.used]
        self.used.update(unused)
        return text_of(unused)


def text_of(words: Iterable[Node]) -> str:
    return " ".join(word.text for word in words if word.text)
