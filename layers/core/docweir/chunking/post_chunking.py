"""Bedrock's POST_CHUNKING contract: read each file's batches, chunk it, and write new batches beside them.

An exception would fail every file of the invocation. So a file that cannot be chunked gets one placeholder chunk,
which has none of its text, and only a failure of S3 is raised.
"""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Literal, Self

from botocore.exceptions import ClientError
from pydantic import BaseModel, ConfigDict, Field, Json, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticSerializationError, to_json

from docweir import metrics
from docweir.aws.client import client, read_body
from docweir.chunking import foreign
from docweir.chunking.document import Chunk, chunk_published
from docweir.errors import Hold, Misconfigured, Retry
from docweir.model import embedding, placeholder
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.holds import HoldCode
from docweir.model.indexes import SECOND_ROOT
from docweir.model.measurements import FileNotChunked
from docweir.model.native import CHUNK_COUNT, NATIVE_PREFIX, PAGE_KEY
from docweir.model.record.keys import document_id_in, is_picture_key

_CHUNKS_PER_BATCH = 500
_BEDROCK_FOLDER = "aws/bedrock/"  # in a batch's key, it follows the prefix that the data source was given


class _Shape(BaseModel):
    """A part of Bedrock's contract. Unknown fields are allowed, since only the user guide describes it."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, hide_input_in_errors=True)


class Batch(_Shape):
    key: str


class File(_Shape):
    original_file_location: Any = None  # returned exactly as it came
    file_metadata: dict[str, Any] | None = None
    content_batches: list[Batch]

    @property
    def uri(self) -> str:
        match self.original_file_location:
            case {"s3_location": {"uri": str(uri)}} | {"s3Location": {"uri": str(uri)}}:
                return uri
        return ""


class Event(_Shape):
    bucket_name: str
    ingestion_job_id: str = ""
    input_files: list[File]

    @classmethod
    def of(cls, event: object) -> Self:
        try:
            return cls.model_validate_json(to_json(event))
        except (ValidationError, PydanticSerializationError):
            raise Misconfigured("The event is not a POST_CHUNKING one, with bucketName and inputFiles.") from None


class _Content(_Shape):
    model_config = ConfigDict(extra="allow")

    content_body: str | None = None
    content_type: str | None = None
    content_metadata: dict[str, Any] | None = None


class _Contents(_Shape):
    file_contents: list[_Content]


class Options(BaseModel):
    """The function's settings. `mode` and `settings` apply only to files that docweir did not publish."""

    published_uri: str = Field("", alias="PUBLISHED_URI", pattern=r"^s3://.+/$")
    mode: Literal["chunk", "enrich"] = Field("chunk", alias="CHUNK_MODE")
    settings: Json[ChunkSettings] = Field(ChunkSettings(), alias="CHUNK_SETTINGS")
    embedding_model: str = Field(embedding.DEFAULT, alias="EMBEDDING_MODEL", pattern=embedding.NAME_PATTERN)
    second_model: str = Field(embedding.DEFAULT, alias="SECOND_EMBEDDING_MODEL", pattern=embedding.NAME_PATTERN)

    def is_published(self, uri: str) -> bool:
        """Return whether the file is in the folder where docweir publishes its own Markdown."""
        return bool(self.published_uri) and self._in_first_index(uri).startswith(self.published_uri)

    def is_native(self, uri: str) -> bool:
        """Return whether the file is an original that docweir published for Bedrock's own parser and chunker."""
        return bool(self._bucket) and self._in_first_index(uri).startswith(f"{self._bucket}/{NATIVE_PREFIX}")

    def input_limit(self, uri: str) -> embedding.InputLimit | None:
        """Return the limit of the model that will embed this file."""
        is_for_second = self._in_first_index(uri) != uri
        return embedding.MODELS[self.second_model if is_for_second else self.embedding_model].input_limit

    @property
    def _bucket(self) -> str:
        return self.published_uri.removesuffix("/").rpartition("/")[0]

    def _in_first_index(self, uri: str) -> str:
        """Convert the URI of a file in the stack's second index to its URI in the first.

        Return any other URI unchanged.
        """
        second = f"{self._bucket}/{SECOND_ROOT}"
        return f"{self._bucket}/{uri.removeprefix(second)}" if uri.startswith(second) else uri

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in environment.items() if value})
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise Misconfigured(f"The chunker's environment is wrong. {'; '.join(problems)}") from None


def transform(event: Event, options: Options) -> list[File]:
    """Chunk every file of the event, write the new batches to S3, and return each file's entry for the reply."""
    return [_transform_file(event, file, options) for file in event.input_files]


def _transform_file(event: Event, file: File, options: Options) -> File:
    if options.is_published(file.uri) and is_picture_key(file.uri):
        return (
            file  # AWS does not say whether pictures come here. Theirs is the only sidecar that counts in this folder
        )
    # The header of a published file has its metadata, so a stray sidecar there must not grant access.
    file_metadata = {} if options.is_published(file.uri) else file.file_metadata or {}
    try:
        batches = _write_batches(event, file, _output_items(event, file, options))
    except (Retry, Misconfigured, ClientError):
        raise  # S3 has failed, which is not this file's fault
    except Exception as error:  # noqa: BLE001  whatever is wrong with this file, the others must go on
        batches = _write_batches(event, file, [_placeholder_item(file, options, error)])
    return file.model_copy(update={"file_metadata": file_metadata, "content_batches": batches})


def _output_items(event: Event, file: File, options: Options) -> Iterator[dict[str, Any]]:
    """Yield the file's chunks, then the pictures that Bedrock's parser cut out of it."""
    texts: list[_Content] = []
    pictures: list[_Content] = []
    is_native = options.is_native(file.uri)
    for batch in file.content_batches:
        for content in _read_batch(event.bucket_name, batch.key):
            is_picture = is_native and content.content_type == "IMAGE"
            (pictures if is_picture else texts).append(content)

    if texts or not pictures:
        content_type = next((content.content_type for content in texts if content.content_type), "TEXT")
        for chunk in _chunks(file, texts, options):
            yield _item(chunk, content_type)
    for picture in pictures:
        yield picture.model_dump(by_alias=True, exclude_unset=True)


def _placeholder_item(file: File, options: Options, error: Exception) -> dict[str, Any]:
    """Report a file that could not be chunked, and return the chunk that takes its place."""
    # The message of an unknown error may quote the document, so only its class is named.
    reason = error.reason if isinstance(error, Hold) else f"The chunker failed with {type(error).__name__}."
    is_ours = options.is_published(file.uri) or options.is_native(file.uri)
    document_id = document_id_in(file.uri) if is_ours else None
    metrics.report(FileNotChunked(uri=file.uri, reason=reason), document=document_id)
    metadata = placeholder.metadata(document_id, time.time()) if document_id else {}
    return _item(Chunk(placeholder.text(reason), metadata), "TEXT")


def _item(chunk: Chunk, content_type: str) -> dict[str, Any]:
    return {"contentBody": chunk.text, "contentType": content_type, "contentMetadata": chunk.metadata}


def _chunks(file: File, contents: list[_Content], options: Options) -> Iterable[Chunk]:
    if options.is_published(file.uri):
        return chunk_published("".join(content.content_body or "" for content in contents))
    location = file.uri or json.dumps(file.original_file_location, sort_keys=True)
    source = foreign.Source(location, file.file_metadata or {}, [_piece(content) for content in contents])
    limit = options.input_limit(file.uri)
    if options.is_native(file.uri):
        chunks = list(foreign.enrich(source, ChunkSettings(), limit))
        return _with_ids_and_count(chunks, source.metadata.get("revision"))
    if options.mode == "enrich":
        return foreign.enrich(source, options.settings, limit)
    return foreign.chunk(source, options.settings, limit)


def _with_ids_and_count(chunks: list[Chunk], revision: object) -> Iterator[Chunk]:
    """Yield the chunks of a file that Bedrock parsed itself, with `chunk_id` and the chunk count in their metadata.

    docweir confirms that a file is indexed by retrieving its last chunk.
    """
    for number, chunk in enumerate(chunks):
        metadata = chunk.metadata | {CHUNK_COUNT: len(chunks)}
        if isinstance(revision, str):  # Bedrock may not have passed the sidecar on
            metadata["chunk_id"] = f"{revision}-{number}"
        yield Chunk(chunk.text, metadata)


def _piece(content: _Content) -> foreign.Piece:
    metadata = content.content_metadata or {}
    page = str(metadata.get(PAGE_KEY, "")).removesuffix(".0")
    return foreign.Piece(content.content_body or "", int(page) if page.isdecimal() else None, metadata)


def _read_batch(bucket: str, key: str) -> list[_Content]:
    body = read_body(client("s3").get_object(Bucket=bucket, Key=key)["Body"])
    try:
        return _Contents.model_validate_json(body).file_contents
    except ValidationError:
        reason = "One of its batches is not valid JSON text."
        raise Hold(HoldCode.DAMAGED, reason, "Save the file again as UTF-8.") from None


def _write_batches(event: Event, file: File, items: Iterable[dict[str, Any]]) -> list[Batch]:
    # The same input gives the same keys, so a retry only writes the same objects again.
    name = hashlib.sha256(to_json([event.ingestion_job_id, file])).hexdigest()[:32]
    folder = _output_folder(file)
    remaining = iter(items)
    batches: list[Batch] = []
    while True:
        contents = list(islice(remaining, _CHUNKS_PER_BATCH))
        if not contents:
            return batches
        key = f"{folder}docweir/{name}_{len(batches) + 1}.json"
        body = to_json({"fileContents": contents})
        client("s3").put_object(Bucket=event.bucket_name, Key=key, Body=body, ContentType="application/json")
        batches.append(Batch(key=key))


def _output_folder(file: File) -> str:
    """Return the data source's intermediate prefix, or else the folder of the file's first batch."""
    first_key = file.content_batches[0].key if file.content_batches else ""
    if _BEDROCK_FOLDER in first_key:
        return first_key.partition(_BEDROCK_FOLDER)[0]
    return first_key[: first_key.rfind("/") + 1]
