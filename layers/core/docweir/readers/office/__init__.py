"""Office files: find out which kind a container holds, and call its reader.

Each reader is imported when a file needs it.
"""

import io
import pkgutil
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from docweir.model.blocks import Extraction
from docweir.readers import limits
from docweir.readers.office.binary import Streams
from docweir.readers.office.package import Package

_BY_MAIN_PART = {  # its folder and its extension
    ("word", "xml"): "word.docx:read_docx",
    ("xl", "xml"): "sheets.xlsx:read_xlsx",
    ("xl", "bin"): "sheets.xlsb:read_xlsb",
    ("ppt", "xml"): "slides.pptx:read_pptx",
}
_BY_MEDIA_TYPE = {
    "application/vnd.oasis.opendocument.text": "opendocument.odt:read_odt",
    "application/vnd.oasis.opendocument.spreadsheet": "opendocument.ods:read_ods",
    "application/vnd.oasis.opendocument.presentation": "opendocument.odp:read_odp",
    "application/vnd.oasis.opendocument.graphics": "opendocument.odp:read_odp",
}
_BY_STREAM = {
    "WordDocument": "word.doc:read_doc",
    "Workbook": "sheets.xls:read_xls",
    "Book": "sheets.xls:read_xls",
    "PowerPoint Document": "slides.ppt:read_ppt",
}
_MANIFEST = "meta-inf/manifest.xml"


def read_zip(path: Path) -> Extraction:
    """Read a DOCX, XLSX, XLSB, PPTX, OpenDocument or EPUB file."""
    with _damage_as_hold(), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if all(member.header_offset for member in members):  # what was found is the index of an embedded file
            raise limits.damaged()
        limits.check_size(sum(member.file_size for member in members), limits.MAX_UNPACKED_BYTES, "Unpacked, the file")
        if any(member.flag_bits & 1 for member in members):
            raise limits.encrypted()
        package = Package(archive)
        if "mimetype" in package:
            return _read_by_media_type(package)
        main = next(iter(package.related("", "officeDocument")), "")
        reader = _BY_MAIN_PART.get((main.partition("/")[0], main.rpartition(".")[2]))
        if not reader:
            raise limits.unsupported("an Office file of an unknown kind" if main else "a ZIP archive")
        return _call(reader, package, main)


def read_ole(path: Path) -> Extraction:
    """Read a DOC, XLS or PPT file. Newer files that have a password come in the same container."""
    data = path.read_bytes()
    with _damage_as_hold():
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise limits.encrypted()
        streams = Streams(data)
        for name, reader in _BY_STREAM.items():
            if name in streams:
                return _call(reader, streams)
        if "__properties_version1.0" in streams:
            raise limits.unsupported("an Outlook message")
    raise limits.damaged("The file is cut short, or is an Office file of a kind that cannot be read.")


def read_rtf_file(path: Path) -> Extraction:
    data = path.read_bytes()
    with _damage_as_hold():
        return _call("word.rtf:read_rtf", data)


def read_flat_opendocument(path: Path) -> Extraction:
    """Read a FODT, FODS or FODP file. Its one XML tree has both the content and the styles of the zipped form."""
    data = path.read_bytes()
    media_type = re.search(rb"""office:mimetype=["']([^"']*)""", data)
    zipped = io.BytesIO()
    with _damage_as_hold(), zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("mimetype", media_type[1] if media_type else b"")
        archive.writestr("content.xml", data)
        package = Package(archive)
        shared = package.xml("content.xml")
        for body in shared.findall("body"):
            shared.remove(body)
        return _call(_opendocument_reader(package), package, shared)


def _opendocument_reader(package: Package) -> str:
    media_type = package.read("mimetype").decode("latin-1").strip()
    reader = _BY_MEDIA_TYPE.get(media_type.removesuffix("-template").removesuffix("-master"))
    if not reader:
        raise limits.unsupported("a zipped document of an unknown kind")
    return reader


def _read_by_media_type(package: Package) -> Extraction:
    if package.read("mimetype").strip() == b"application/epub+zip":
        return _call("epub:read_epub", package)
    reader = _opendocument_reader(package)
    # The manifest is not parsed, because OpenOffice wrote it with a namespace that only its DTD declares.
    if _MANIFEST in package and re.search(rb"<(?:\w+:)?encryption-data\b", package.read(_MANIFEST)):
        raise limits.encrypted()
    return _call(reader, package, package.xml("styles.xml") if "styles.xml" in package else Element("styles"))


def _call(reader: str, *arguments: object) -> Extraction:
    extraction: Extraction = pkgutil.resolve_name(f"{__name__}.{reader}")(*arguments)
    return extraction


@contextmanager
def _damage_as_hold() -> Iterator[None]:
    """Raise Hold for a damaged file in place of the errors that a wrong offset, reference or number causes."""
    try:
        yield
    except OSError as error:
        if error.errno:  # the disk failed; olefile's own errors have no number
            raise
        raise limits.damaged() from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ParseError, struct.error):
        raise limits.damaged() from None
    except (ValueError, LookupError, ArithmeticError, NotImplementedError):  # as `int` says of a row numbered "x"
        raise limits.damaged("A number, a reference or an encoding in the file is not valid.") from None
