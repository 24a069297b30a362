"""The POST_CHUNKING handler, on moto."""

import json
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import ClientError
from botocore.validate import validate_parameters
from cfnlint import api as cfn_lint
from cfnlint.decode import cfn_yaml
from moto import mock_aws

from docweir import chunking, markdown
from docweir.aws.client import client
from docweir.errors import Misconfigured
from docweir.model import chunk_limits as limits
from docweir.model.blocks import Block
from tests.doubles.transformation import checked, chunker_in_process

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[3] / "examples" / "chunker-only" / "template.yaml"
BODY = "The supplier shall keep the agreed records for as long as the work goes on. " * 3
GUIDE = f"# Guide\n\n## Fees\n\n{BODY}\n\n## Notices\n\n{BODY}"
PUBLISHED = markdown.write(
    [Block("paragraph", BODY, page=3)], markdown.Header(metadata={"revision": "r", "tenant": "a"})
)
PAGE = "x-amz-bedrock-kb-document-page-number"


@pytest.fixture(autouse=True)
def s3(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")  # moto answers in this process
    client.cache_clear()
    with mock_aws():
        client("s3").create_bucket(Bucket="middle")
        yield client("s3")
    client.cache_clear()


def file(name, *pieces, content_type="PLAIN_TEXT", **fields):
    """An input file with one batch for each piece, which is text or (text, metadata)."""
    keys = [f"temp/aws/bedrock/job/{name}_{number}.JSON" for number in range(len(pieces))]
    for key, piece in zip(keys, pieces, strict=True):
        text, metadata = (piece, None) if isinstance(piece, str) else piece
        content = {"contentBody": text, "contentType": content_type, "contentMetadata": metadata}
        client("s3").put_object(Bucket="middle", Key=key, Body=json.dumps({"fileContents": [content]}))
    location = {"type": "S3", "s3_location": {"uri": f"s3://source/{name}"}}
    return {"originalFileLocation": location, "contentBatches": [{"key": key} for key in keys], **fields}


def invoke(*files):
    return chunker_in_process({"bucketName": "middle", "ingestionJobId": "job", "inputFiles": files})["outputFiles"]


def written(output):
    objects = (client("s3").get_object(Bucket="middle", Key=batch["key"]) for batch in output["contentBatches"])
    return [content for each in objects for content in json.load(each["Body"])["fileContents"]]


def bodies(output):
    return [content["contentBody"] for content in written(output)]


def values(output, key):
    return [content["contentMetadata"].get(key) for content in written(output)]


def test_with_no_settings_each_file_gets_section_chunks_under_new_keys_that_a_retry_repeats():
    files = [file("a.md", GUIDE, content_type="NEW"), file("b.txt", BODY, fileMetadata={"team": ["x"], "n": 1.5})]
    files[1]["originalFileLocation"] = {"type": "CUSTOM", "anything": [1, None]}
    first, second = outputs = invoke(*files)
    assert [output["originalFileLocation"] for output in outputs] == [each["originalFileLocation"] for each in files]
    assert (first["fileMetadata"], second["fileMetadata"]) == ({}, files[1]["fileMetadata"])
    assert values(first, "section") == ["Guide > Fees", "Guide > Notices"]
    assert {content["contentType"] for content in written(first)} == {"NEW"}
    assert first["contentBatches"][0]["key"].startswith("temp/docweir/")
    assert first["contentBatches"] != second["contentBatches"]
    before = written(first)
    assert invoke(*files) == outputs
    assert written(first) == before


@pytest.mark.parametrize(
    "pieces", [(GUIDE[:3], GUIDE[3:40], GUIDE[40:]), GUIDE.replace("\n\n## N", "\0## N").split("\0")]
)
def test_a_document_in_pieces_is_joined(pieces):
    whole, joined = invoke(file("a.md", GUIDE), file("b.md", *pieces))
    assert [each["contentBody"] for each in written(joined)] == [each["contentBody"] for each in written(whole)]


def test_pages_come_from_bedrock_when_it_gives_them():
    [output] = invoke(file("a.pdf", (BODY * 2, {PAGE: 1.0}), (BODY * 2, {PAGE: 2.0}), content_type="PDF"))
    assert values(output, "page_start") == [1, 2]


def test_a_header_counts_only_under_the_published_prefix(monkeypatch):
    monkeypatch.setenv("PUBLISHED_URI", "s3://source/published/")
    ours, theirs = invoke(file("published/a.md", PUBLISHED[:9], PUBLISHED[9:]), file("published-2/a.md", PUBLISHED))
    assert written(ours)[0]["contentMetadata"] == chunking.chunk_published(PUBLISHED)[0].metadata
    assert {key for content in written(theirs) for key in content["contentMetadata"]} == {"chunk_id"}


@pytest.mark.parametrize("name", ["readme.txt", f"{'a' * 32}.md"])
def test_a_published_file_without_a_header_gets_a_placeholder_and_its_neighbour_is_chunked(monkeypatch, name):
    monkeypatch.setenv("PUBLISHED_URI", "s3://source/published/")
    stray = file(f"published/{name}", GUIDE, fileMetadata={"tenant": "a"})
    bad, good = invoke(stray, file("published/b.md", PUBLISHED))
    [placeholder] = written(bad)
    assert placeholder["contentBody"].startswith("docweir could not chunk this file. The published document has no")
    assert "tenant" not in bad["fileMetadata"] | placeholder["contentMetadata"]
    assert values(good, "chunk_id") == ["r-0"]


def test_a_crash_on_one_file_quotes_none_of_it(monkeypatch):
    monkeypatch.setattr(markdown, "parse", int)
    bad, good = invoke(file("a.md", "Secret."), file("b.txt", "Plain."))
    assert bodies(bad) == ["docweir could not chunk this file. The chunker failed with ValueError."]
    assert bodies(good) == ["Plain."]


def test_a_failure_of_s3_is_raised(s3):
    lost = file("a.md", GUIDE)
    s3.delete_object(Bucket="middle", Key=lost["contentBatches"][0]["key"])
    with pytest.raises(ClientError, match="NoSuchKey"):
        invoke(lost)


NOT_MARKDOWN = f"""# Terms

5. The area is 2*3*4 <m> &amp; see [1](a), `b` and C:\\*.

9. Call __init__ once. <!-- note --> {BODY}

```
# not a heading
```

## Fees

| a*b* | _c_ |
| --- | --- |
| 1 | <b>2</b> |

{BODY}"""


@pytest.mark.parametrize("name", ["a.pdf", "a.txt", "a.html"])
def test_no_word_of_a_file_that_is_not_markdown_is_changed(name):
    [output] = invoke(file(name, NOT_MARKDOWN))
    indexed = iter(" ".join(bodies(output)).split())
    assert [word for word in NOT_MARKDOWN.split() if word not in ("|", "---") and word not in indexed] == []
    assert set(values(output, "section")) == {"Terms", "Terms > Fees"}


BULLETINS = [f"Bulletin 7 of 2026-01-31. {BODY}\n", f"Bulletin 8 of 2026-02-28. {BODY}\n"]


def use_records(monkeypatch, pattern):
    monkeypatch.setenv("CHUNK_SETTINGS", json.dumps({"strategy": "records", "record_pattern": pattern}))


@pytest.mark.parametrize("mode", ["chunk", "enrich"])
def test_a_records_groups_become_its_chunks_metadata_even_where_the_file_has_the_key(monkeypatch, mode):
    monkeypatch.setenv("CHUNK_MODE", mode)
    use_records(monkeypatch, r"^Bulletin (?P<issue>\d+) of (?P<date>[\d-]+)")
    [output] = invoke(file("a.pdf", *BULLETINS, fileMetadata={"date": "2026-12-31"}))
    assert values(output, "issue") == ["7", "8"]
    assert values(output, "date") == ["2026-01-31", "2026-02-28"]
    assert values(output, "date_number") == [20260131, 20260228]


def test_a_group_that_does_not_fit_is_left_out_whole(monkeypatch):
    use_records(monkeypatch, r"^Bulletin (?P<issue>\d+)(?P<rest>.*)")
    [output] = invoke(file("a.pdf", *BULLETINS, fileMetadata={"note": "n" * 850}))
    assert (values(output, "issue"), values(output, "rest")) == (["7", "8"], [None, None])


@pytest.mark.parametrize("group", ["tenant", "Audience", "revision", "AMAZON_BEDROCK_TEXT"])
def test_a_group_cannot_have_a_reserved_name(monkeypatch, group):
    use_records(monkeypatch, f"(?P<{group}>Bulletin)")
    with pytest.raises(Misconfigured, match="reserved"):
        invoke(file("a.pdf", *BULLETINS))


def test_a_citation_does_not_replace_the_files_own_metadata():
    [output] = invoke(file("a.md", GUIDE, fileMetadata={"section": "legal"}))
    assert {key for content in written(output) for key in content["contentMetadata"]} == {"chunk_id"}


@pytest.mark.parametrize("metadata", [{"note": "n" * 850}, {"note": "n" * 980}, dict.fromkeys(map(str, range(34)), 1)])
def test_our_keys_give_way_so_that_the_merged_metadata_fits(metadata):
    [output] = invoke(file("a.md", f"# {'Long ' * 50}\n\n{BODY}", fileMetadata=metadata))
    for content in written(output):
        assert limits.size(merged := metadata | content["contentMetadata"]) <= 1000
        assert len(merged) <= 35


@pytest.mark.parametrize("pieces", [(), (" \n",)])
def test_a_file_without_text_still_gets_a_chunk_that_is_not_blank(pieces):
    [output] = invoke(file("scan.pdf", *pieces))
    assert [content["contentBody"] for content in written(output)] == ["No text was found in scan.pdf."]


def test_a_long_file_is_written_in_several_batches():
    [output] = invoke(file("a.md", GUIDE * 600))
    assert len(output["contentBatches"]) > 1
    assert len(set(values(output, "chunk_id"))) == len(written(output)) > 1000


def test_enrich_keeps_bedrocks_chunks_and_adds_their_sections(monkeypatch):
    monkeypatch.setenv("CHUNK_MODE", "enrich")
    pieces = [f"# Guide     ## Fees     {BODY}", BODY, f"goes on.     ## Notices     {BODY} "]
    [output] = invoke(file("a.md", *((piece, {PAGE: 4, "theirs": "x"}) for piece in pieces)))
    assert [content["contentBody"] for content in written(output)] == pieces
    assert values(output, "section") == ["Guide > Fees", "Guide > Fees", "Guide > Notices"]
    assert set(written(output)[0]["contentMetadata"]) == {"theirs", "chunk_id", "section", "page_start", "page_end"}


@pytest.mark.parametrize("name", ["CHUNK_MODE", "CHUNK_SETTINGS", "PUBLISHED_URI"])
def test_a_wrong_setting_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "wrong")
    with pytest.raises(Misconfigured, match=name):
        invoke(file("a.md", GUIDE))


def test_the_chunker_only_template_lints_and_its_settings_are_what_the_api_takes():
    assert cfn_lint.lint(EXAMPLE.read_text()) == []
    text, variables = cfn_yaml.load(str(EXAMPLE))["Outputs"]["VectorIngestionConfiguration"]["Value"]["Fn::Sub"]
    operation = boto3.client("bedrock-agent").meta.service_model.operation_model("CreateDataSource")
    for strategy in variables["Chunking"]["Fn::If"][1:]:
        settings = json.loads(text.replace("${Chunking}", strategy))
        validate_parameters(settings, operation.input_shape.members["vectorIngestionConfiguration"])


def test_a_batch_that_is_not_text_gets_a_placeholder():
    [output] = invoke(file("half.md", "Half of an emoji: \ud83d"))
    assert bodies(output) == ["docweir could not chunk this file. One of its batches is not valid JSON text."]


@pytest.mark.parametrize("mode", ["chunk", "enrich"])
def test_a_file_that_docweir_did_not_publish_keeps_within_the_embedding_models_limit(monkeypatch, mode):
    monkeypatch.setenv("CHUNK_MODE", mode)
    monkeypatch.setenv("CHUNK_SETTINGS", '{"max_tokens": 2000}')
    text = " ".join(f"Sentence {number} says how long the supplier keeps its records." for number in range(120))
    [output] = invoke(file("long.txt", text))
    assert max(map(len, bodies(output))) > 2048

    monkeypatch.setenv("EMBEDDING_MODEL", "cohere-english")
    [output] = invoke(file("long.txt", text))
    for body in bodies(output):
        checked(body, {}, "cohere.embed-english-v3")
    assert all(f"Sentence {number} " in " ".join(bodies(output)) for number in range(120))
