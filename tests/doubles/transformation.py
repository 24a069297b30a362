"""Bedrock's half of the POST_CHUNKING contract: hand files to the chunker, and judge what comes back."""

import importlib
import json
import re
from dataclasses import dataclass
from types import SimpleNamespace

from docweir.chunking import Chunk

ITEMS_PER_BATCH, PIECES = 2, 5  # Bedrock's own rule for splitting is unknown, so every file arrives in pieces
MAX_RESPONSE_BYTES = 6 * 2**20
MAX_TOKENS, BYTES_PER_TOKEN = 8192, 1  # Titan v2 and Nova, at the fewest bytes that a token can have
COHERE_CHARACTERS, COHERE_TOKENS = 2048, 512
MAX_METADATA_BYTES, MAX_METADATA_KEYS = 1024, 35  # S3 Vectors, through a knowledge base


class Refused(Exception):
    """Bedrock's words for why a file was not indexed."""


@dataclass(frozen=True)
class DataSource:
    bucket: str
    intermediate_bucket: str
    prefix: str = "published/"
    intermediate_prefix: str = ""
    knowledge_base_id: str = "KBDOUBLE01"
    id: str = "DSDOUBLE01"
    parser: str | None = None  # a ParsingStrategy, or None for the default parser
    chunking: tuple[str, int] | None = None  # a strategy and its tokens, or None for NONE
    model: str = "amazon.titan-embed-text-v2:0"  # its knowledge base's

    def __post_init__(self):
        assert self.bucket != self.intermediate_bucket, "Bedrock refuses one bucket for both"

    def uri(self, key):
        return f"s3://{self.bucket}/{key}"


def chunker_in_process(event):
    """Call the handler directly, for tests on moto. PUBLISHED_URI has to be set."""
    context = SimpleNamespace(
        function_name="chunker",
        memory_limit_in_mb=512,
        invoked_function_arn="arn:aws:lambda:us-east-1:123456789012:function:chunker",
        aws_request_id="in-process",
    )
    return json.loads(json.dumps(importlib.import_module("functions.chunker.app").handler(event, context)))


def chunker_on_lambda(client, arn):
    """Return a chunker that invokes the deployed function, as Bedrock does."""

    def invoke(event):
        reply = client.invoke(FunctionName=f"{arn}:$LATEST", Payload=json.dumps(event))
        payload = json.load(reply["Payload"])
        if "FunctionError" in reply:
            raise RuntimeError(payload["errorMessage"])
        return payload

    return invoke


def transform(s3, chunker, source, job_id, texts, sidecars=None):
    """Return each key's chunks, or why it is refused. One failure of the function fails every file of the invocation.

    A text may be a list of items, which Bedrock's own chunker has made. `sidecars` has attributes by key.
    """
    files = {key: _write_input(s3, source, job_id, key, text) for key, text in texts.items()}
    for key, attributes in (sidecars or {}).items():
        if key in files and attributes:
            files[key]["fileMetadata"] = attributes
    event = {
        "version": "1.0",
        "knowledgeBaseId": source.knowledge_base_id,
        "dataSourceId": source.id,
        "ingestionJobId": job_id,
        "bucketName": source.intermediate_bucket,
        "priorTask": "CHUNKING",
        "inputFiles": list(files.values()),
    }
    try:
        reply = chunker(event)
    except Exception as error:  # noqa: BLE001  Lambda reports any exception alike
        return dict.fromkeys(texts, Refused(f"The custom transformation failed: {error}"))
    assert len(json.dumps(reply)) <= MAX_RESPONSE_BYTES
    results = {}
    for key, file in files.items():
        entries = [
            entry for entry in reply["outputFiles"] if entry["originalFileLocation"] == file["originalFileLocation"]
        ]
        try:
            results[key] = _read_output(s3, source, entries)
        except Refused as refusal:
            results[key] = refusal
    return results


def _write_input(s3, source, job_id, key, text):
    items = text
    if isinstance(text, str):
        size = len(text) // PIECES + 1
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        items = [{"contentBody": piece, "contentType": "PLAIN_TEXT", "contentMetadata": {}} for piece in pieces]
    folder = f"{source.intermediate_prefix}aws/bedrock/knowledge_bases/{source.knowledge_base_id}/{source.id}/{job_id}"
    batches = []
    for number, start in enumerate(range(0, len(items), ITEMS_PER_BATCH), 1):
        batches.append({"key": f"{folder}/{key.rpartition('.')[0]}_{number}.JSON"})
        body = json.dumps({"fileContents": items[start : start + ITEMS_PER_BATCH]})
        s3.put_object(Bucket=source.intermediate_bucket, Key=batches[-1]["key"], Body=body)
    return {"originalFileLocation": {"type": "S3", "s3_location": {"uri": source.uri(key)}}, "contentBatches": batches}


def _read_output(s3, source, entries):
    if len(entries) != 1:
        raise Refused(f"The custom transformation returned {len(entries)} entries for the file")
    chunks = []
    for batch in entries[0]["contentBatches"]:
        items = json.load(s3.get_object(Bucket=source.intermediate_bucket, Key=batch["key"])["Body"])["fileContents"]
        file_metadata = entries[0].get("fileMetadata") or {}
        chunks += [
            checked(item["contentBody"], file_metadata | item["contentMetadata"], source.model) for item in items
        ]
    if not chunks:
        raise Refused("The custom transformation returned no content")
    return chunks


def checked(text, metadata, model=DataSource.model):
    """Return the chunk, or raise Refused if the embedding model or the vector store would not take it."""
    if not text.strip():
        raise Refused("400 Bad Request: Malformed input request: expected minLength: 1, actual: 0")
    if model.startswith("cohere."):
        _check_for_cohere(text)
    tokens = len(text.encode()) // BYTES_PER_TOKEN
    if tokens > MAX_TOKENS:
        raise Refused(f"400 Bad Request: Too many input tokens. Max input tokens: 8192, request token count: {tokens}")
    return checked_metadata(text, metadata)


def checked_metadata(text, metadata):
    size = len(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode())
    if size > MAX_METADATA_BYTES or len(metadata) > MAX_METADATA_KEYS:
        raise Refused(f"Metadata of {size} bytes in {len(metadata)} keys is too large (Service: S3Vectors)")
    for key, value in metadata.items():
        is_reserved = key.startswith(("x-amz-bedrock", "AMAZON_BEDROCK_"))
        if is_reserved or not 1 <= len(key) <= 100 or not _is_attribute(value):
            raise Refused(f"Invalid metadata attributes: {key}")
    return Chunk(text, metadata)


def _check_for_cohere(text):
    """Past its tokens Cohere cuts a text off without a word. The double refuses it, so that a test sees it."""
    if len(text) > COHERE_CHARACTERS:
        raise Refused(f"Malformed input request: #/texts/0: expected maxLength: 2048, actual: {len(text)}")
    if len(re.findall(r"[A-Za-z]+|\d{1,3}|\S", text)) > COHERE_TOKENS:
        raise Refused("The text would be cut off at 512 tokens")


def _is_attribute(value):
    if isinstance(value, list):
        return 1 <= len(value) <= 10 and all(isinstance(member, str) and member for member in value)
    return isinstance(value, str | int | float) and value != ""
