"""A file's list of layers is found wherever it is stored. In doubt, a file may have layers."""

import zlib

import pytest

from docweir.readers.pdf.content.features import may_have_layers


def packed(objects):
    return b"<< /Type /ObjStm >> stream\n" + zlib.compress(objects)


@pytest.mark.parametrize(
    "body",
    [
        packed(b"<< /OCProperties 5 0 R >>"),
        b"<< /OC#50roperties 5 0 R >>",
        b"<< /Type /ObjStm >> stream\nencrypted bytes",
        b"<< /Type /ObjStm >>",
        packed(b"<< /Type /Catalog >>")[:-6],
    ],
    ids=["compressed", "spelt with an escape", "encrypted", "no stream", "cut short"],
)
def test_a_list_of_layers_is_found_or_assumed(tmp_path, body):
    (tmp_path / "file.pdf").write_bytes(body)
    assert may_have_layers(tmp_path / "file.pdf")


def test_compressed_objects_without_a_list_of_layers_have_none(tmp_path):
    (tmp_path / "file.pdf").write_bytes(packed(b"<< /Type /Catalog >>"))
    assert not may_have_layers(tmp_path / "file.pdf")
