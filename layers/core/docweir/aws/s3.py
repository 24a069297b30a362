"""The inbox and the work bucket, on S3."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

from docweir.aws.client import client, error_code, read_body
from docweir.aws.large_object import GONE_CODES, LargeObject
from docweir.errors import Hold, Misconfigured, Retry, UsageError
from docweir.model.files import MAX_COPIED_BYTES, File
from docweir.model.holds import HoldCode
from docweir.model.policy import DRILL_PREFIX
from docweir.model.record import Source

MAX_KEY_BYTES = 1024
LINK_SECONDS = 15 * 60
_DOWNLOAD_BYTES = 8 * 1024 * 1024  # in one read, so that a large file is never in memory
_UNVERSIONED = "null"  # the id that S3 gives an object put while versioning is off or suspended


@dataclass(frozen=True)
class _Bucket:
    bucket: str

    def _open(self, key: str, **version: str) -> Any:
        """Return GetObject's reply, whose body is not read yet, or None if the object or that version of it is gone."""
        try:
            return client("s3").get_object(Bucket=self.bucket, Key=key, **version)
        except ClientError as error:
            if error_code(error) in GONE_CODES:
                return None
            raise


@dataclass(frozen=True)
class S3Inbox(_Bucket):
    """The bucket that users upload to. A document's key is its full S3 key. Keys outside the prefix count as absent."""

    prefix: str = ""

    def location(self, key: str) -> str:
        """Return the S3 key of a document. It differs only for the lifecycle check's files, which get the prefix."""
        return self.prefix + key if key.startswith(DRILL_PREFIX) else key

    def key_at(self, location: str) -> str:
        """Return the key of the document at this S3 key. It is the reverse of `location`."""
        if location.startswith(self.prefix + DRILL_PREFIX):
            return location.removeprefix(self.prefix)
        return location

    def keeps_versions(self) -> bool:
        """Return whether the bucket may hold earlier versions. It does so even while versioning is suspended."""
        return "Status" in client("s3").get_bucket_versioning(Bucket=self.bucket)

    def current(self, key: str) -> Source | None:
        versions, markers = self._history(key)
        latest = next((version for version in versions if version["IsLatest"]), None)
        if not latest:
            return None
        source = _source(latest)
        source.last_deletion = markers[0]["VersionId"] if markers else None
        if latest["VersionId"] != _UNVERSIONED:  # without versions, an overwrite would look like a deletion
            source.others = [_identity(version) for version in versions if version is not latest]
        return source

    def sources(self, prefix: str) -> dict[str, Source]:
        shorter, longer = sorted((self.prefix, self.location(prefix)), key=len)
        if not longer.startswith(shorter):  # the two prefixes have no key in common
            return {}
        found = {}
        for page in self._pages(longer, 1000):
            for entry in page.get("Versions", []):
                key = self.key_at(entry["Key"])
                if entry["IsLatest"] and key.startswith(prefix):
                    found[key] = _source(entry)
        return found

    def erase(self, key: str) -> int:
        if not self.location(key).startswith(self.prefix):  # the receipt must not say that no original remains
            raise UsageError(f"{key} is outside the stack's prefix {self.prefix}, so delete it in S3 yourself.")
        versions, markers = self._history(key)
        # Oldest first and markers last, so that no earlier version is ever current again.
        for entry in [*reversed(versions), *markers]:
            client("s3").delete_object(Bucket=self.bucket, Key=entry["Key"], VersionId=entry["VersionId"])
        return len(versions)

    def address(self, key: str) -> str:
        return f"s3://{self.bucket}/{self.location(key)}"

    def link(self, key: str, version: str, *, exact: bool) -> str | None:
        """Return a presigned URL, without a request to S3.

        With `exact`, return None for an object with no version id.
        """
        if exact and is_unversioned(version):
            return None  # the URL would open whatever replaces the object
        version_id = _UNVERSIONED if is_unversioned(version) else version
        target = {"Bucket": self.bucket, "Key": self.location(key), "VersionId": version_id}
        return str(client("s3").generate_presigned_url("get_object", Params=target, ExpiresIn=LINK_SECONDS))

    def _pages(self, prefix: str, size: int) -> Any:
        """Return the pages of ListObjectVersions for this prefix."""
        paginator = client("s3").get_paginator("list_object_versions")
        return paginator.paginate(Bucket=self.bucket, Prefix=prefix, PaginationConfig={"PageSize": size})

    def _history(self, key: str) -> tuple[list[Any], list[Any]]:
        """Return the key's versions and its delete markers, each newest first."""
        versions, markers = [], []
        key = self.location(key)
        is_too_long = len(key.encode()) > MAX_KEY_BYTES  # a long key plus the sidecar's suffix can be
        if is_too_long or not key.startswith(self.prefix):
            return [], []
        for page in self._pages(key, 100):
            versions += [entry for entry in page.get("Versions", []) if entry["Key"] == key]
            markers += [entry for entry in page.get("DeleteMarkers", []) if entry["Key"] == key]
            if page.get("NextKeyMarker") != key:  # later pages hold only longer keys
                break
        return versions, markers

    @contextmanager
    def fetch(self, key: str, version: str) -> Iterator[File]:
        pinned = {"VersionId": version}
        if is_unversioned(version):
            etag = version.partition("@")[0]
            pinned = {"VersionId": _UNVERSIONED, "IfMatch": f'"{etag}"'}
        try:
            reply = self._open(self.location(key), **pinned)
        except Misconfigured as error:
            if error.aws_code == "InvalidObjectState":
                repair = "Restore it in S3, then run `docweir retry`."
                raise Hold(HoldCode.ARCHIVED, "S3 has archived the file, so it cannot be read.", repair) from error
            raise
        if reply is None:
            raise FileNotFoundError(key)
        body = reply["Body"]
        if reply["ContentLength"] > MAX_COPIED_BYTES:
            body.close()
            yield LargeObject(
                self.bucket, self.location(key), pinned["VersionId"], reply["ETag"], reply["ContentLength"]
            )
            return
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file" + PurePosixPath(key).suffix[:10])  # some libraries go by the extension
            with path.open("wb") as file:
                for part in iter(lambda: read_body(body, _DOWNLOAD_BYTES), b""):
                    file.write(part)
            yield path


def is_unversioned(identity: str) -> bool:
    """Return whether a recorded version is ETAG@TIME, which `_identity` gives an object with no version id."""
    return "@" in identity


def _identity(version: Any) -> str:
    """Return the version's id, or ETAG@TIME if it has none. The time tells two uploads of the same bytes apart."""
    if version["VersionId"] != _UNVERSIONED:
        return str(version["VersionId"])
    etag = version["ETag"].strip('"')
    return f"{etag}@{int(version['LastModified'].timestamp())}"


def _source(version: Any) -> Source:
    return Source(version=_identity(version), size=version["Size"], modified_at=version["LastModified"].timestamp())


class S3Objects(_Bucket):
    """The work bucket."""

    def keys(self, prefix: str) -> Iterator[str]:
        for page in client("s3").get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix):
            yield from (entry["Key"] for entry in page.get("Contents", []))

    def get(self, key: str) -> bytes | None:
        reply = self._open(key)
        return None if reply is None else read_body(reply["Body"])

    def require(self, key: str) -> bytes:
        """Return the object's body, or raise Retry if it is missing.

        Use it where only a deletion can have removed the object. The retry then finds that its work is outdated.
        """
        body = self.get(key)
        if body is None:
            raise Retry(f"{key} is missing.")
        return body

    def put(self, key: str, body: bytes) -> None:
        client("s3").put_object(Bucket=self.bucket, Key=key, Body=body)

    def put_file(self, key: str, file: File) -> None:
        """Store a whole file without holding it in memory."""
        if isinstance(file, Path):
            config = TransferConfig(multipart_threshold=MAX_COPIED_BYTES)
            client("s3").upload_file(str(file), self.bucket, key, Config=config)
        else:
            file.copy_to(self.bucket, key)

    def delete(self, key: str) -> None:
        client("s3").delete_object(Bucket=self.bucket, Key=key)
