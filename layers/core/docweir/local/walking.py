"""Finds the files of a folder. Each is found once, under its real path, so that a link cannot change who sees it."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from docweir.model.policy import Policy
from docweir.model.record import SIDECAR_SUFFIX


@dataclass(frozen=True)
class Folder:
    """A folder that is part of the inbox. The keys of its files start with `name` and a slash."""

    name: str
    path: Path  # with no link in it
    follows_links: bool = False  # whether a link may lead out of it


@dataclass
class Found:
    """What a walk has found."""

    files: dict[str, os.DirEntry[str]] = field(default_factory=dict)  # by key, sidecars included
    skipped: int = 0
    notes: list[str] = field(default_factory=list)  # on the links that were skipped
    problems: dict[str, str] = field(default_factory=dict)  # why a file or folder is out of reach, by key


def walk(folder: Folder, policy: Policy, store: Path, others: Collection[Folder] = ()) -> Found:
    """Return the folder's files, in the order of their paths. `others` are the other folders of the same store."""
    return _Walk(folder, policy, store, others).run()


def is_outside(path: Path, store: Path, folders: Collection[Folder]) -> bool:
    """Return whether a real path is in neither the store nor one of its folders, so that it has no key of its own."""
    return not any(map(path.is_relative_to, [store, *(folder.path for folder in folders)]))


def is_text(name: str) -> bool:
    """Return whether a file's name is valid UTF-8."""
    return name == name.encode(errors="replace").decode()


def cannot_read(path: object, error: OSError) -> str:
    return f"Cannot read {path}: {error.strerror}."


class _Walk:
    def __init__(self, folder: Folder, policy: Policy, store: Path, others: Collection[Folder]) -> None:
        self._root = folder
        self._policy = policy
        self._store = store
        self._folders = [folder, *others]
        self._found = Found()
        self._keys_of_target: dict[Path, list[str]] = defaultdict(list)  # the files that were reached through links

    def run(self) -> Found:
        self._visit_folder(self._root.path, self._root.name, above=set(), is_linked=False)
        for keys in self._keys_of_target.values():
            self._keep_one(keys)
        return self._found

    def _visit_folder(self, path: Path, key: str, above: set[Path], is_linked: bool) -> None:
        real = Path(os.path.realpath(path))
        is_loop = real in above or (is_linked and not self._is_outside(real))
        if is_loop or real == self._store:
            return
        if self._policy.skips_folder(f"{key}/"):
            self._found.skipped += sum(len(names) for _, _, names in os.walk(path))
            return
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            self._found.problems[key] = cannot_read(path, error)
            return
        for entry in entries:
            self._visit(entry, f"{key}/{entry.name}", above | {real}, is_linked)

    def _visit(self, entry: os.DirEntry[str], key: str, above: set[Path], is_linked: bool) -> None:
        is_skipped = self._policy.skips(key.removesuffix(SIDECAR_SUFFIX))
        if is_skipped and not os.path.isdir(entry):  # noqa: PTH112  it never raises
            self._found.skipped += 1
            return
        if not is_text(entry.name):
            self._found.problems[key] = f"The name of {entry.path!r} is not UTF-8. Rename it."
            return
        try:
            # A linked sidecar is always read. To ignore it could give its file a wider audience than was meant.
            is_sidecar = key.endswith(SIDECAR_SUFFIX) and not entry.is_dir()
            if _is_link(entry) and not is_sidecar:
                if not self._may_follow(entry, key):
                    self._found.skipped += 1
                    return
                is_linked = True
            mode = entry.stat().st_mode
        except OSError as error:
            self._found.problems[key] = cannot_read(entry.path, error)
            return
        if stat.S_ISDIR(mode):
            self._visit_folder(Path(entry), key, above, is_linked)
        elif stat.S_ISREG(mode):
            self._found.files[key] = entry
            if is_linked and not is_sidecar:
                self._keys_of_target[Path(entry).resolve()].append(key)

    def _may_follow(self, link: os.DirEntry[str], key: str) -> bool:
        """Return whether to follow a link. If not, leave a note, unless nothing is lost by skipping it."""
        if self._policy.skips_folder(f"{key}/"):
            return False
        target = Path(os.path.realpath(link))
        if self._is_outside(target):
            if not self._root.follows_links:
                self._note(key, "it is a link that leaves the folder. To read it, run `docweir ingest --follow-links`")
            return self._root.follows_links
        slash = "/" if target.is_dir() else ""
        real_key = self._key_of(target)
        if not real_key or not target.exists() or self._policy.skips(real_key):
            self._note(key, "it is a link to something that is not a document")
        elif self._policy.collection(real_key + slash) != self._policy.collection(key + slash):
            self._note(key, f"it is a link to {real_key}, which is in another collection")
        return False

    def _keep_one(self, keys: list[str]) -> None:
        """Keep only the first of the keys whose links lead to one file outside the folder.

        Keep none if they are in different collections.
        """
        first, *others = keys
        collection = self._policy.collection(first)
        is_doubtful = any(self._policy.collection(key) != collection for key in others)
        for key in keys if is_doubtful else others:
            del self._found.files[key]
            self._found.skipped += 1
            if is_doubtful:
                self._note(key, "links in more than one collection lead to this file")

    def _is_outside(self, path: Path) -> bool:
        return is_outside(path, self._store, self._folders)

    def _key_of(self, path: Path) -> str | None:
        for folder in self._folders:
            if path.is_relative_to(folder.path):
                return "/".join([folder.name, *path.relative_to(folder.path).parts])
        return None

    def _note(self, key: str, why: str) -> None:
        self._found.notes.append(f"{key} is skipped: {why}.")


def _is_link(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return True
    # A junction is a link between folders on Windows, which does not count it as symbolic.
    return os.name == "nt" and entry.is_dir() and os.path.realpath(entry) != _real_path_of_name(entry)


def _real_path_of_name(entry: os.DirEntry[str]) -> str:
    return str(Path(entry).parent.resolve() / entry.name)
