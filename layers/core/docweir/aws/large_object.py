"""Reads ranges of a very large S3 object, and copies it inside S3."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

from docweir.aws.client import client, error_code, read_body

GONE_CODES = ("NoSuchKey", "NoSuchVersion", "MethodNotAllowed", "PreconditionFailed")
_GONE_STATUSES = ("404", "405", "412")  # HeadObject's reply has no body, so its status is its code
_READ_AHEAD_BYTES = 256 * 1024
_PART_BYTES = 128 * 1024 * 1024  # S3 takes parts of 5 MiB to 5 GiB


@dataclass(frozen=True)
class LargeObject:
    """A RemoteFile. Each request names the version and the ETag, so it never mixes two uploads."""

    bucket: str
    key: str
    version_id: str
    etag: str
    size: int

    def open(self) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self), _READ_AHEAD_BYTES)

    def read_range(self, start: int, end: int) -> bytes:
        """Return the bytes from `start` up to, but not including, `end`."""
        with self._while_it_exists():
            reply = client("s3").get_object(**self._source, IfMatch=self.etag, Range=f"bytes={start}-{end - 1}")
        return read_body(reply["Body"])

    def copy_to(self, bucket: str, key: str) -> None:
        """Copy the object in parts. If one fails, boto3 removes the others, which a later deletion could not find."""
        config = TransferConfig(multipart_chunksize=_PART_BYTES)
        with self._while_it_exists():
            client("s3").copy(self._source, bucket, key, {"CopySourceIfMatch": self.etag}, Config=config)

    @property
    def _source(self) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.key, "VersionId": self.version_id}

    @contextmanager
    def _while_it_exists(self) -> Iterator[None]:
        """Raise FileNotFoundError if the version has been deleted or overwritten."""
        try:
            yield
        except ClientError as error:
            if error_code(error) in GONE_CODES + _GONE_STATUSES:
                raise FileNotFoundError(self.key) from error
            raise


class _RangeReader(io.RawIOBase):
    """A seekable stream over the object. Each read is one request."""

    def __init__(self, source: LargeObject) -> None:
        self._source = source
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._source.size}[whence]
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._source.size)
        if end <= self._position:
            return 0
        data = self._source.read_range(self._position, end)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
