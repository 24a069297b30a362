"""Read a ZIP archive: each member under a heading with its path."""

import lzma
import shutil
import stat
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from docweir.errors import Hold
from docweir.model import hidden
from docweir.model.holds import HoldCode
from docweir.model.skipping import MemberPatterns, is_skipped
from docweir.readers import limits
from docweir.readers.containers.bundle import Bundle, PastLimit

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # among a member's flags
_WINDOWS, _WINDOWS_HIDDEN = 0, 0x2  # the system that made a member, and that system's attribute
_NAME_ENCODINGS = ("utf-8", "cp850", "cp866", "cp932", "cp949", "gb18030", "big5")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError, OSError)


def read_zip(bundle: Bundle, path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        _decode_names(archive.infolist())
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        documents = [member for member in members if not _is_skipped(member)]
        patterns = bundle.patterns or MemberPatterns()
        wanted = [member for member in documents if not patterns.skips(_path(member))]
        _check_limits(bundle, wanted)
        if wanted and all(member.flag_bits & _ENCRYPTED for member in wanted):
            raise limits.encrypted()
        for member in sorted(wanted, key=_path):
            is_hidden = member.create_system == _WINDOWS and member.external_attr & _WINDOWS_HIDDEN
            if not (is_hidden and hidden.leave_out("hidden file")):
                bundle.add_file(_path(member), partial(_unpack, archive, member), "member")
    _note_skipped(bundle, len(members) - len(documents), "which are not documents")
    _note_skipped(bundle, len(documents) - len(wanted), "because of the collection's `include` or `exclude`")


def _note_skipped(bundle: Bundle, count: int, reason: str) -> None:
    if count:
        hidden.mark_skipped()
        bundle.notes.append(f"Skipped: {count:,} of the archive's files, {reason}.")


def _decode_names(members: list[zipfile.ZipInfo]) -> None:
    """Correct the names that do not state their encoding. Windows writes its DOS code page, and macOS writes UTF-8."""
    unmarked = []
    for member in members:
        if not member.flag_bits & _UTF8_NAME and not member.filename.isascii():
            with suppress(UnicodeEncodeError):  # `zipfile` has found the real name in an extra field
                unmarked.append((member, member.filename.encode("cp437")))
    if not unmarked:
        return
    import chardet  # it is slow to load

    names = b"\n".join(name for _, name in unmarked)
    guess = chardet.detect(names, include_encodings=_NAME_ENCODINGS, no_match_encoding="cp850", compat_names=False)
    for member, name in unmarked:
        member.filename = name.decode(guess["encoding"] or "cp850", "replace")


def _path(member: zipfile.ZipInfo) -> str:
    return "/".join(part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _is_skipped(member: zipfile.ZipInfo) -> bool:
    path = _path(member)
    is_link = stat.S_ISLNK(member.external_attr >> 16)
    return not path or is_link or is_skipped(path) or path.endswith(".metadata.json")


def _check_limits(bundle: Bundle, members: list[zipfile.ZipInfo]) -> None:
    """Add the members to the bundle's totals. Raise PastLimit if they are too many, too large or nested too deeply.

    It uses the sizes that the archive states, because `zipfile` never unpacks more than that.
    """
    totals = bundle.unpacking
    totals.archive_members += len(members)
    totals.archive_bytes += sum(member.file_size for member in members)
    if bundle.depth >= limits.MAX_ARCHIVE_DEPTH:
        reason = f"An archive lies more than {limits.MAX_ARCHIVE_DEPTH} levels deep in the file."
        raise PastLimit(Hold(HoldCode.TOO_DEEP, reason, "Unpack it, and upload its files."))
    if totals.archive_members > limits.MAX_ARCHIVE_MEMBERS:
        raise PastLimit(limits.too_large(f"The archive has more than {limits.MAX_ARCHIVE_MEMBERS:,} files."))
    if totals.archive_bytes > limits.MAX_UNPACKED_BYTES:
        most = limits.MAX_UNPACKED_BYTES // limits.MB
        raise PastLimit(limits.too_large(f"Unpacked, the archive takes more than {most:,} MB."))


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    if member.flag_bits & _ENCRYPTED:
        raise limits.encrypted()
    limits.check_size(member.file_size, limits.MAX_FILE_BYTES)
    try:
        with archive.open(member) as source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
    except NotImplementedError:
        raise limits.unsupported("packed with an unusual method") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno and member.header_offset >= 0:
            raise  # the disk failed; the errors of bzip2 have no number
        raise limits.damaged() from None
