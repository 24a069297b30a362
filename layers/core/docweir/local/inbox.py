"""Folders as the inbox. A file counts as deleted only when its folder can be read and the file is not there."""

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path

from docweir.errors import Hold, Misconfigured, Retry, UsageError
from docweir.local.database import Database
from docweir.local.walking import Folder, Found, cannot_read, is_outside, is_text, walk
from docweir.model.files import MAX_COPIED_BYTES
from docweir.model.holds import HoldCode
from docweir.model.policy import DRILL_PREFIX, Policy
from docweir.model.record import SIDECAR_SUFFIX, Source, digest

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def folder_name(folder: Path) -> str:
    """Return the name that the folder's keys start with. For a link, it is the link's own name."""
    name = Path(os.path.abspath(folder)).name  # noqa: PTH100
    if not name or not is_text(name):
        raise UsageError(f"{str(folder)!r} has no name that can be a prefix. Give a folder inside it, or rename it.")
    if f"{name}/" == DRILL_PREFIX:
        raise UsageError(f'The name "{name}" is reserved for `docweir check --lifecycle`. Rename the folder.')
    return name


def check_readable(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise UsageError(f"{cannot_read(folder, error)} Nothing was changed.") from error


def source_of(status: os.stat_result) -> Source:
    return Source(version=_version_of(status), size=status.st_size, modified_at=status.st_mtime)


def _version_of(status: os.stat_result) -> str:
    """Return the version of a file. Its change time shows an edit that kept the size and the modification time."""
    return digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns)[:16]


def _check_version(path: Path, version: str) -> None:
    if _version_of(path.stat()) != version:
        raise FileNotFoundError(path)


def _is_large_and_readable(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.stat().st_size > MAX_COPIED_BYTES


class FolderInbox:
    """The folders that a store mirrors."""

    def __init__(self, database: Database, policy: Callable[[], Policy]) -> None:
        self._database = database
        self._policy = policy
        self._store = database.path.parent.resolve()
        self.scratch = self._store / "docweir.scratch"
        self._drill = self.scratch / DRILL_PREFIX

    def add(self, folder: Path, *, moved: bool = False, follow_links: bool | None = None) -> str:
        """Make the folder part of the inbox, and return its prefix.

        With `moved`, it may replace a known folder of the same name. `follow_links` is stored, and None keeps the old
        value.
        """
        name = folder_name(folder)
        path = folder.resolve()
        if path == self._store:
            raise UsageError(f"{folder} is the store itself. Keep the store elsewhere with --store.")
        if self._policy().skips_folder(f"{name}/"):
            raise UsageError(
                f'All files in "{name}/" would be skipped, because its name is hidden or excluded. '
                f'Rename the folder, or apply a policy with a collection for the prefix "{name}/".'
            )
        known = self._folders().get(name)
        if known and known.path != path and not moved:
            raise UsageError(
                f'This store already mirrors {known.path} as "{name}/", and {path} would replace its documents. '
                "If the folder has moved, run again with --moved. Otherwise rename it or use another --store."
            )
        if not known or known.path != path:
            self._database.run("REPLACE INTO folders VALUES (?, ?)", name, os.fsencode(path))
        if follow_links is not None:
            self._database.set(f"follow-links/{name}", follow_links)
        return f"{name}/"

    def folders(self, prefix: str) -> list[Folder]:
        """Return the folders that can have keys with this prefix."""
        folders = self._folders()
        return [folders[name] for name in folders if f"{name}/".startswith(prefix) or prefix.startswith(f"{name}/")]

    def walk(self, folder: Folder) -> Found:
        return walk(folder, self._policy(), self._store, self._folders().values())

    def sources(self, prefix: str) -> dict[str, Source]:
        sources: dict[str, Source] = {}
        for folder in self.folders(prefix):
            found = self.walk(folder)
            if found.problems:
                raise Misconfigured(" ".join(found.problems.values()))
            sources |= {key: source_of(entry.stat()) for key, entry in found.files.items() if key.startswith(prefix)}
        return sources

    def current(self, key: str) -> Source | None:
        path = self._path(key)
        if not path:
            return None
        try:
            status = path.stat()
        except OSError as error:
            if error.errno in _NOT_THERE and _is_certainly_absent(path, depth=key.count("/")):
                return None
            raise Retry(cannot_read(path, error)) from error
        return source_of(status) if stat.S_ISREG(status.st_mode) else None

    @contextmanager
    def fetch(self, key: str, version: str) -> Iterator[Path]:
        """Yield a copy of the file, so that it cannot change between being hashed and being read.

        A very large file is not copied. If it changes meanwhile, the end of the block raises FileNotFoundError.
        """
        path = self._path(key)
        if not path:
            raise FileNotFoundError(key)
        if _is_large_and_readable(path):
            _check_version(path, version)
            yield path
            _check_version(path, version)
            return
        with ExitStack() as stack:
            try:
                self.scratch.mkdir(mode=0o700, exist_ok=True)
                copy = self.scratch / f"{uuid.uuid4().hex}{path.suffix[:10]}"  # some libraries go by the extension
                stack.callback(copy.unlink, missing_ok=True)
                copy.touch(mode=0o600)
                shutil.copyfile(path, copy)
                _check_version(path, version)
            except FileNotFoundError:
                raise
            except OSError as error:
                if os.access(path, os.F_OK) and not os.access(path, os.R_OK):
                    reason = "Its permissions forbid reading it."
                    raise Hold(HoldCode.UNREADABLE, reason, "Make it readable.") from error
                raise Retry(f"Cannot copy {path} into the store: {error.strerror}. Nothing is lost.") from error
            yield copy

    def erase(self, key: str) -> int:
        """Delete the file, and return how many versions that removed. A folder keeps only one."""
        path = self._path(key)
        if not path or not self.current(key):
            return 0
        try:
            path.unlink()
        except OSError as error:
            raise Misconfigured(f"Cannot delete {path}: {error.strerror}.") from error
        return 1

    def address(self, key: str) -> str | None:
        path = self._path(key)
        return str(path) if path else None

    def link(self, key: str, version: str, *, exact: bool) -> str | None:
        path = self._path(key)
        if not path:
            return None
        try:
            status = path.stat()
        except OSError:
            return None  # the file is gone, or its folder is out of reach
        if not stat.S_ISREG(status.st_mode) or (exact and _version_of(status) != version):
            return None
        return path.as_uri()

    def _folders(self) -> dict[str, Folder]:
        rows = self._database.run(
            "SELECT folders.name, path, value FROM folders "
            "LEFT JOIN settings ON settings.name = 'follow-links/' || folders.name"
        )
        folders = {name: _folder(name, path, bool(follows)) for name, path, follows in rows}
        if self._drill.is_dir():
            folders[self._drill.name] = Folder(self._drill.name, self._drill)
        return folders

    def _path(self, key: str) -> Path | None:
        """Return the path of a key. There is none if the way to it leaves its folder, or passes a skipped link."""
        name, *parts = key.split("/")
        folders = self._folders()
        folder = folders.get(name)
        if not folder or not parts or not all(map(_is_plain_name, parts)):
            return None
        path = folder.path.joinpath(*parts)
        if key.endswith(SIDECAR_SUFFIX) or not _passes_a_link(folder.path, parts):
            return path
        may_follow = folder.follows_links and is_outside(Path(os.path.realpath(path)), self._store, folders.values())
        return path if may_follow else None


@lru_cache(maxsize=100)  # every key needs its folder, and making a Path is slow
def _folder(name: str, path: bytes, follows_links: bool) -> Folder:
    return Folder(name, Path(os.fsdecode(path)), follows_links)


def _is_plain_name(part: str) -> bool:
    """Return whether a part of a key names an entry of its folder. On Windows, `..\\x` and `C:x` lead elsewhere."""
    return part not in ("", ".", "..") and os.path.basename(part) == part  # noqa: PTH119  a Path is slow to make


def _passes_a_link(folder: Path, parts: list[str]) -> bool:
    """Return whether one of the steps from the folder down to the file is a symbolic link."""
    step = os.fspath(folder)
    for part in parts:
        step += os.sep + part
        if os.path.islink(step):  # noqa: PTH114  a Path for each step would take longer than the check
            return True
    return False


def _is_certainly_absent(path: Path, depth: int) -> bool:
    """Return False if the whole folder is missing or a link is broken, because a drive may only be unmounted."""
    for candidate in (path, *path.parents[:depth]):
        if os.path.lexists(candidate):
            return candidate.exists()
    return False
