"""Open the zip of XML parts that Office and OpenDocument files share."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile, ZipInfo

from docweir.readers import limits

_OFF = ("0", "false", "off")


class _Relationship(NamedTuple):
    kind: str
    part: str  # empty for a target outside the file
    address: str  # empty for a target inside it


_NO_RELATIONSHIP = _Relationship("", "", "")


class Package:
    """The parts of one file, by their lower-case paths."""

    def __init__(self, archive: ZipFile) -> None:
        self.unread = Counter[str]()  # pictures and other things that give no text
        self._archive = archive
        self._members = {member.filename.lower().replace("\\", "/"): member for member in archive.infolist()}
        self._relationships: dict[str, dict[str, _Relationship]] = {}

    def __contains__(self, part: str) -> bool:
        return part in self._members

    def has_folder(self, folder: str) -> bool:
        return any(part.startswith(folder) for part in self._members)

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._member(part))

    def read(self, part: str) -> bytes:
        with self._open_whole(part) as file:
            return file.read()

    def xml(self, part: str) -> Element:
        """Return the part's tree without namespaces, so that strict and transitional files read alike."""
        with self._open_whole(part) as file:
            return without_namespaces(parse(file).getroot())

    def related(self, part: str, kind: str) -> list[str]:
        """Return the parts of one kind, such as "comments", that this part refers to."""
        return [each.part for each in self._relationships_of(part).values() if each.kind == kind and each.part]

    def related_xml(self, part: str, kind: str) -> Iterator[Element]:
        return (self.xml(target) for target in self.related(part, kind) if target in self)

    def target(self, part: str, relationship: str | None) -> str:
        """Return the part that a relationship id names, or ""."""
        return self._relationships_of(part).get(relationship or "", _NO_RELATIONSHIP).part

    def address(self, part: str, relationship: str | None) -> str:
        """Return the outside address that a relationship id names, or ""."""
        return self._relationships_of(part).get(relationship or "", _NO_RELATIONSHIP).address

    def _relationships_of(self, part: str) -> dict[str, _Relationship]:
        if part not in self._relationships:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            entries = self.xml(listing) if listing in self else ()
            self._relationships[part] = {entry.get("Id", ""): _relationship(entry, folder) for entry in entries}
        return self._relationships[part]

    def _open_whole(self, part: str) -> IO[bytes]:
        limits.check_size(self._member(part).file_size, limits.MAX_XML_BYTES, "Unpacked, one part of the file")
        return self.open(part)

    def _member(self, part: str) -> ZipInfo:
        if part not in self._members:
            raise limits.damaged("A part of the file is missing.")
        return self._members[part]


def _relationship(entry: Element, folder: str) -> _Relationship:
    kind = entry.get("Type", "").rpartition("/")[2]
    target = entry.get("Target", "")
    if entry.get("TargetMode") == "External":
        return _Relationship(kind, "", target)
    return _Relationship(kind, resolve(folder, target), "")


def resolve(folder: str, path: str) -> str:
    """Return the lower-case name of the part (a file in the ZIP) that `path` points to from `folder`."""
    return posixpath.normpath(posixpath.join("/", folder, unquote(path))).lower().lstrip("/")


def without_namespaces(root: Element) -> Element:
    for element in root.iter():
        element.tag = local(element.tag)
        attributes = element.items()  # `attrib` would give every element a dict
        if attributes:
            element.attrib = {local(name): text for name, text in attributes}
    return root


@lru_cache(maxsize=4096)
def local(name: str) -> str:
    """Return a name without its namespace. A relationship's `id` becomes `r:id`, as an element can have both."""
    space, _, name = name.rpartition("}")
    return f"r:{name}" if space.endswith("/relationships") and name.islower() else name


def value(element: Element | None, path: str, default: str = "") -> str:
    """Return the `val` attribute of the descendant at the path."""
    found = None if element is None else element.find(path)
    return default if found is None else found.get("val", default)


def is_on(switch: Element | None) -> bool:
    """Return whether an element such as `<b/>` or `<b val="0"/>` turns its property on."""
    return switch is not None and switch.get("val", "1") not in _OFF


def is_true(text: str | None) -> bool:
    return text in ("1", "true")


def chosen(alternatives: Element) -> Element:
    """Return the first child of an `AlternateContent` that has text or a chart, or else its first child.

    Office saves a new feature there twice: as it is, and in a form that older versions can show.
    """
    for copy in alternatives:
        if copy.find(".//t") is not None or copy.find(".//chart") is not None:
            return copy
    return alternatives[0] if len(alternatives) else Element("Choice")
