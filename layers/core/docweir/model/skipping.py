"""Which files are not documents. One rule serves a local folder, the inbox bucket and the members of an archive."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from unicodedata import normalize

# Files and folders that an operating system or a file server makes for itself, in lower case.
_SYSTEM_NAMES = frozenset(
    {
        "desktop.ini",
        "thumbs.db",
        "ehthumbs.db",
        "ehthumbs_vista.db",
        "icon\r",
        "__macosx",
        "$recycle.bin",
        "#recycle",
        "@eadir",
        "lost+found",
        "system volume information",
    }
)
# A dot starts a hidden name, and "~$" starts the lock file of an open Office document.
_SYSTEM_STARTS = (".", "~$")
# An editor's backup, or a download that has not finished.
_SYSTEM_ENDS = ("~", ".crdownload")


def is_skipped(path: str) -> bool:
    """Return whether the file, or a folder above it, is hidden or was made by a program for its own use."""
    names = path.lower().replace("\\", "/").split("/")
    return any(map(_is_system_name, names))


def _is_system_name(name: str) -> bool:
    if name in (".", ".."):
        return False
    is_office_scratch = name.startswith("~") and name.endswith(".tmp")
    return is_office_scratch or name in _SYSTEM_NAMES or name.startswith(_SYSTEM_STARTS) or name.endswith(_SYSTEM_ENDS)


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Return whether a pattern matches the file or a folder above it.

    Patterns are written as in `.gitignore`, but there is no `!`, and case does not count.
    """
    if not patterns:
        return False
    names = _names(path)
    return any(_starts_with(names, _parts(pattern)) for pattern in patterns)


def _names(path: str) -> list[str]:
    return normalize("NFC", path).casefold().split("/")


def _parts(pattern: str) -> list[str]:
    """Split a pattern into one part for each level of folders."""
    parts = _names(pattern.strip("/"))
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")  # a plain name matches at any depth
    if pattern.endswith("/"):
        parts.append("*")  # only a folder has something below it
    return parts


def _starts_with(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Return whether the parts match the first names of a path."""
    ends = {0}  # how many names the parts so far can have matched
    for part in parts:
        if part == "**":
            ends = set(range(min(ends), len(names) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(names) and fnmatchcase(names[end], part)}
        if not ends:
            return False
    return True


@dataclass(frozen=True)
class MemberPatterns:
    """A collection's patterns, as they apply inside one archive: as if it were unpacked where it lies."""

    archive: str = ""  # its path below the collection's prefix
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def skips(self, member: str) -> bool:
        """Return whether the patterns leave out the member with this path."""
        unpacked = self._unpacked(member)
        if matches(unpacked, self.exclude) or matches(f"{self.archive}/{member}", self.exclude):
            return True
        # Patterns that name only archives say nothing about what is inside them.
        if all(pattern.casefold().endswith(".zip") for pattern in self.include):
            return False
        return not matches(unpacked, self.include)

    def inside(self, member: str) -> "MemberPatterns":
        """Return the patterns for a member that is an archive itself."""
        return replace(self, archive=self._unpacked(member))

    def _unpacked(self, member: str) -> str:
        return posixpath.join(posixpath.dirname(self.archive), member)
