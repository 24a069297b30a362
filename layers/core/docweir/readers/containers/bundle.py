"""Build one extraction from a container's own text and the files inside it."""

import hashlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from docweir.errors import Hold
from docweir.model import hidden
from docweir.model.blocks import Block, Extraction, HardPage
from docweir.model.skipping import MemberPatterns
from docweir.readers import formats, limits
from docweir.readers.detection import container_kind

_READERS = {"eml": "mail:read_eml", "mbox": "mail:read_mbox", "msg": "outlook:read_msg", "archive": "archive:read_zip"}
_SMALLEST_SIDE, _SMALLEST_AREA = 100, 100_000  # pixels: a smaller picture is a logo or an icon, and no scan
_SMALLEST_INLINE_SIDE = 500  # the banners of signatures and newsletters are wide, but not this high
_LONGEST_NAME = 250  # characters


class Scan(NamedTuple):
    path: Path
    page: int
    is_image: bool
    hard_page: HardPage


class PastLimit(Exception):
    """Raised when a container passes a limit, with the Hold for the whole file as its argument.

    A plain Hold would be caught at the member, and become only a note.
    """


@dataclass
class Unpacking:
    """What all the levels of one container share: a folder for the members, and the totals that have limits."""

    folder: Path
    files: int = 0
    archive_members: int = 0
    archive_bytes: int = 0
    characters: int = 0

    def new_path(self) -> Path:
        self.files += 1
        return self.folder / str(self.files)  # never the sender's name for it


class Bundle:
    def __init__(self, unpacking: Unpacking, depth: int = 0, patterns: MemberPatterns | None = None) -> None:
        self.unpacking = unpacking
        self.depth = depth
        self.patterns = patterns
        self.title: str | None = None
        self.blocks: list[Block] = []  # a block with a page marks the place of that entry of `scans`
        self.notes: list[str] = []
        self.scans: list[Scan] = []

    def read(self, path: Path, kind: str) -> None:
        limits.check_format_size(path.stat().st_size, kind)
        pkgutil.resolve_name(f"{__package__}.{_READERS[kind]}")(self, path)

    def extraction(self) -> Extraction:
        hard_pages = [replace(scan.hard_page, page=number) for number, scan in enumerate(self.scans, 1)]
        extraction = Extraction(self.blocks, self.title, hard_pages=hard_pages, notes=self.notes)
        if self.scans:
            extraction.pages = len(self.scans)
            extraction.has_inner_scans = True
            places = [(block.member, block.member_pages) for block in self.blocks if block.page]
            extraction.scans_hash = hashlib.sha256(ascii(places).encode()).hexdigest()[:16]
        return extraction

    def add_text(self, text: Extraction, below: int) -> None:
        """Add an extraction's blocks and notes, without page numbers. Its headings move `below` levels down."""
        self._count(text.blocks)
        self.blocks += [_without_page(block, below) for block in text.blocks]
        self.notes += text.notes

    def add_file(
        self, name: str, write: Callable[[Path], object], role: str, kind: str | None = None, is_inline: bool = False
    ) -> None:
        """Read an attachment or an archive member, and add its text under a heading.

        `write` saves the file to a given path. `role` is "attachment" or "member". `kind` is its format, if the
        container names one. An inline file is one that is shown in a message's text.
        """
        path = self.unpacking.new_path()

        def fill(inner: Bundle) -> None:
            write(path)
            inner._read_file(path, PurePosixPath(name).name, kind, is_inline)

        self.add_part(name, fill, role)
        if not self.scans or self.scans[-1].path != path:
            path.unlink(missing_ok=True)

    def add_part(self, name: str, fill: Callable[["Bundle"], None], role: str) -> None:
        """Call `fill` with a new bundle, and add what it reads under a heading. If it raises Hold, add only a note.

        `role` is "attachment", "member" or "message".
        """
        patterns = self.patterns.inside(name) if self.patterns and role == "member" else None
        name = one_line(name)
        name = name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}"
        label = name if role == "message" else f"{role} {name}"
        inner = Bundle(self.unpacking, self.depth + 1, patterns)
        try:
            with hidden.reading() as omissions:
                fill(inner)
        except Hold as hold:
            self.notes.append(f"Not read: {label}. {hold.reason}")
            hidden.mark_skipped()
            return
        omissions.add_to(Extraction([], notes=inner.notes))
        self.notes += [f"{label[0].upper()}{label[1:]}: {note}" for note in inner.notes]
        if inner.blocks:
            self._append(inner, name, role)

    def _append(self, inner: "Bundle", name: str, role: str) -> None:
        below = {"attachment": 2, "member": 1, "message": 0}[role]
        if below:
            title = f"Attachment: {name}" if role == "attachment" else name
            self.blocks.append(Block("heading", title, below, member=name))
        for block in inner.blocks:
            block.member = f"{name}/{block.member}" if block.member else name
            block.page = block.page and block.page + len(self.scans)
            if block.kind == "heading":
                block.level = min(block.level + below, 6)
        self.blocks += inner.blocks
        self.scans += inner.scans

    def _read_file(self, path: Path, name: str, kind: str | None, is_inline: bool) -> None:
        kind = kind or container_kind(path, name)
        if kind:
            self.read(path, kind)
            return
        file = formats.read_file(path, name)
        if file.awaits_transcript:
            hidden.mark_unread()
            self.notes.append("The recording was not read. Upload it by itself.")
        elif file.modality == "image" and _is_small_picture(path, is_inline):
            self.notes.append("Not read: 1 small picture.")
        else:
            self._add_pages(file, path)

    def _add_pages(self, file: Extraction, path: Path) -> None:
        """Add a file's blocks and notes, with a placeholder for each scanned page that a parser must read later."""
        self._count(file.blocks)
        self.notes += file.notes
        waiting = [hard for hard in reversed(file.hard_pages) if not hard.has_usable_text]
        for block in file.blocks:
            while waiting and block.page and waiting[-1].page < block.page:
                self._add_scan(waiting.pop(), path, file)
            inner = _without_page(block, 0)
            if block.page:
                inner.member_pages = [block.page, block.pages[-1]]
            self.blocks.append(inner)
        while waiting:
            self._add_scan(waiting.pop(), path, file)

    def _add_scan(self, hard_page: HardPage, path: Path, file: Extraction) -> None:
        self.scans.append(Scan(path, hard_page.page, file.modality == "image", hard_page))
        self.blocks.append(Block("figure", page=len(self.scans), member_pages=[hard_page.page, hard_page.page]))

    def _count(self, blocks: list[Block]) -> None:
        self.unpacking.characters += limits.count_characters(blocks)
        try:
            limits.check_characters(self.unpacking.characters)
        except Hold as hold:
            raise PastLimit(hold) from None


def one_line(text: object) -> str:
    """Return a name or a header on one line, without characters that cannot be stored."""
    return " ".join(str(text).replace("\0", "").encode(errors="replace").decode().split())


def _without_page(block: Block, below: int) -> Block:
    level = min(block.level + below, 6) if block.kind == "heading" else block.level
    return replace(block, level=level, page=None, page_end=None, row_pages=None, box=None)


def _is_small_picture(path: Path, is_inline: bool) -> bool:
    from docweir.readers.media import probe

    picture = probe(path)
    width, height = picture.width or 0, picture.height or 0
    smallest_side = _SMALLEST_INLINE_SIDE if is_inline else _SMALLEST_SIDE
    return min(width, height) < smallest_side or width * height < _SMALLEST_AREA
