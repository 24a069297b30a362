"""Turns the replies of Bedrock Data Automation (BDA) into an extraction."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from docweir.errors import Hold
from docweir.model.blocks import Extraction, HardPage, Part
from docweir.model.holds import HoldCode
from docweir.readers import replies
from docweir.readers.bda import documents, scenes, shapes
from docweir.readers.bda.custom import read_custom_output

_JOB = TypeAdapter(shapes.Job)
_STANDARD = TypeAdapter(shapes.Standard)
_IN_JOB_FOLDER = re.compile(r"\d+/(?:standard|custom)_output/\d+/result\.json$")


def output_paths(job_metadata: object) -> list[tuple[str | None, str | None]]:
    """Return the S3 URIs of each segment's standard output and custom output, in order."""
    paths = []
    for asset in replies.checked(_JOB, job_metadata, shapes.SERVICE).output_metadata:
        for segment in asset.segment_metadata:
            paths.append((segment.standard_output_path, segment.custom_output_path))
    return paths


def read_bda(segments: Iterable[tuple[object | None, object | None]]) -> Extraction:
    """Read one job. `segments` has the parsed JSON for each pair of `output_paths`."""
    extraction = Extraction([], parser="bda")
    answered: set[int] = set()
    parts = []
    for standard_json, custom_json in segments:
        part = Part("bda") if custom_json is None else read_custom_output(custom_json)
        if standard_json is not None:
            standard = replies.checked(_STANDARD, standard_json, shapes.SERVICE)
            part.pages = _add_standard_output(extraction, standard)
        elif any(field.value != "" for field in part.fields):
            first_page = min(part.pages, default=None)
            extraction.blocks.append(replies.field_table(part.fields, part.document_type or "", first_page))
        answered.update(part.pages)
        parts.append(part)
    if any(part.document_type or part.fields for part in parts):
        extraction.parts = parts
    extraction.pages = max(answered, default=None)
    skipped = [page for page in range(1, extraction.pages or 0) if page not in answered]
    extraction.hard_pages = [HardPage(page, "lost-text") for page in skipped]
    return extraction


def read_bda_reply(path: Path) -> Extraction:
    """Read a saved standard output or custom output, or a job_metadata.json in its job's folder."""
    reply = replies.load(path, shapes.SERVICE)
    keys = reply if isinstance(reply, dict) else {}
    if "output_metadata" in keys:
        return _read_folder(output_paths(reply), path.parent)
    if "inference_result" in keys:
        extraction = read_bda([(None, reply)])
    elif "metadata" in keys:
        extraction = read_bda([(reply, None)])
    else:
        raise replies.not_a_reply(shapes.SERVICE, "it is no standard output, custom output or job_metadata.json")
    extraction.hard_pages = []  # this is one segment, so the pages before it are not lost
    return extraction


def _read_folder(paths: list[tuple[str | None, str | None]], folder: Path) -> Extraction:
    """Read a job from a local copy of its output folder."""
    missing = []

    def load(uri: str | None, short_name: str) -> Any:
        """Return the JSON in the local copy of an output. Return None if it is absent, and add its name to `missing`.

        If the job has one segment, the file may also be in the folder itself, as `short_name`.
        """
        if not uri:
            return None
        match = _IN_JOB_FOLDER.search(uri)
        name = match[0] if match else short_name
        candidates = [folder / name]
        if len(paths) == 1:
            candidates.append(folder / short_name)
        for file in candidates:
            if file.is_file():
                return replies.load(file, shapes.SERVICE)
        missing.append(name)
        return None

    segments = [(load(standard, "result.json"), load(custom, "custom_output.json")) for standard, custom in paths]
    if missing and (len(paths) > 1 or (None, None) in segments):
        reason = f"The job's folder lacks {missing[0]}."
        raise Hold(HoldCode.BAD_REPLY, reason, "Copy the whole folder, as with `aws s3 sync`.")
    extraction = read_bda(segments)
    extraction.notes += [f"The job's folder lacks {name}." for name in missing]
    return extraction


def _add_standard_output(extraction: Extraction, standard: shapes.Standard) -> list[int]:
    """Add one segment to the extraction, and return the pages that it covers."""
    match standard.metadata.semantic_modality.lower():
        case "document":
            documents.add_document(extraction, standard)
            return list(standard.metadata.pages)
        case "image":
            scenes.add_image(extraction, standard.image)
            return [1]
        case "audio" | "video" as modality:
            extraction.modality = modality
            scenes.add_recording(extraction, standard)
            return []
    raise replies.not_a_reply(shapes.SERVICE, "its modality is not a document, an image, audio or video")
