"""Real Apache Tika, for the Bedrock double's `text_parser`. It picks a parser and an encoding from the content."""

import pytest


def tika(body):
    iscc_tika = pytest.importorskip("iscc_tika", reason="it has no wheel for an Intel Mac")
    text, _ = iscc_tika.Extractor().set_extract_string_max_length(-1).extract_bytes_to_string(bytearray(body))
    return text
