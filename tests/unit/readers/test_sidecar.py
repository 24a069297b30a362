import pytest

from docweir.errors import Hold
from docweir.readers.sidecar import Sidecar, read_sidecar


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_forms_mix(encoding):
    text = """{"metadataAttributes": {"city": "Köln", "tags": ["a"],
        "year": {"value": {"type": "NUMBER", "numberValue": 2026}, "includeForEmbedding": true}}}"""
    assert read_sidecar(text.encode(encoding)) == Sidecar({"city": "Köln", "tags": ["a"], "year": 2026}, ["year"])


@pytest.mark.parametrize(
    "entry",
    [
        "'a': 1",
        '"ok": 2',
        '"a": null',
        '"a": NaN',
        '"a": ""',
        '"a": [1]',
        '"a": {"b": "secret"}',
        '"a": {"value": {"type": "NUMBER", "numberValue": "secret"}}',
        '"x-amz-bedrock-kb-source-uri": "secret"',
        '"AMAZON_BEDROCK_TEXT": "secret"',
        pytest.param(f'"a": "{"x" * 2049}"', id="long"),
    ],
)
def test_a_broken_sidecar_names_the_line_and_no_value(entry):
    with pytest.raises(Hold, match="line 3 ") as caught:
        read_sidecar(f'{{"metadataAttributes": {{\n"ok": 1,\n{entry}\n}}}}'.encode())
    assert "secret" not in str(caught.value)


def test_a_key_with_no_name_does_not_hide_a_misplaced_access_list():
    with pytest.raises(Hold, match="stands outside"):
        read_sidecar(b'{"": 1, "acl": ["hr"], "metadataAttributes": {}}')


@pytest.mark.parametrize("data", [b"", b"[]", b'{"city": "x"}', b"[" * 5000, b" " * 20_000], ids=len)
def test_anything_else_is_held(data):
    with pytest.raises(Hold, match="bad-sidecar"):
        read_sidecar(data)


def test_bedrocks_column_settings_are_noted_unless_they_keep_a_column_out():
    text = """{"metadataAttributes": {"a": 1},
    "documentStructureConfiguration": {"recordBasedStructureMetadata": {"contentFields": [{"fieldName": "Text"}],
    "metadataFieldsSpecification": {"fieldsToExclude": [%s]}}}}"""
    sidecar = read_sidecar((text % "").encode())
    assert (sidecar.attributes, len(sidecar.notes)) == ({"a": 1}, 1)
    with pytest.raises(Hold, match=r"line 2 .* columns are chosen"):
        read_sidecar((text % '{"fieldName": "Pay"}').encode())
