"""Tells whether a record is up to date with its file, its sidecar and the policy."""

from collections.abc import Mapping
from dataclasses import astuple

from docweir import chunking, readers
from docweir.model.policy import Collection, Policy
from docweir.model.record import SIDECAR_SUFFIX, Document, ProcessingPhase, Source, digest
from docweir.model.visibility import is_disputed
from docweir.ports import Ports


def is_skipped(ports: Ports, key: str, policy: Policy) -> bool:
    """Return whether intake treats the key as absent. No pattern of a collection applies to its manifests."""
    return policy.skips(key) and not ports.admission.is_manifest(key, policy)


def is_current(ports: Ports, document: Document, sources: Mapping[str, Source], policy: Policy) -> bool:
    """Return whether the record is up to date with the policy and with `sources`, the inbox's files by key."""
    source = sources.get(document.key)
    if not source or is_skipped(ports, document.key, policy):
        return not document.source
    return was_made_for(ports, document, source, sources.get(document.key + SIDECAR_SUFFIX), policy)


def is_behind(ports: Ports, document: Document, policy: Policy) -> bool:
    """Return whether the record needs a new generation, even if its file and sidecar are unchanged.

    That happens after a change of the policy, for example, or when the document has expired.
    """
    source = document.source
    if not source:
        return False
    if is_skipped(ports, document.key, policy):
        return True
    return not was_made_for(ports, document, source, document.sidecar, policy)


def versions() -> tuple[int, int]:
    """Return the versions of the reader and of the chunker in this release."""
    return readers.READER_VERSION, chunking.CHUNKER_VERSION


def was_made_for(ports: Ports, document: Document, source: Source, sidecar: Source | None, policy: Policy) -> bool:
    """Return whether the record needs no new generation for this file, sidecar and policy."""
    collection = policy.collection(document.key)
    awaits = ports.admission.waits_for(document, source, collection)
    if not has_inputs(ports, document, source, sidecar, collection, awaits):
        return False
    if collection and _shows_disputed_text(document, collection):
        return False
    return ports.admission.defers_upgrades or document.versions == versions()


def _shows_disputed_text(document: Document, collection: Collection) -> bool:
    """Return whether the index has text whose sidecar disagrees with the policy. Release 0.2.0 let that happen."""
    if not document.wanted or document.is_in_progress or document.awaits_run:
        return False
    return is_disputed(document, collection)


def has_inputs(
    ports: Ports, document: Document, source: Source, sidecar: Source | None, collection: Collection | None, awaits: str
) -> bool:
    """Return whether the current generation was started for this file, sidecar and collection, and needs no restart.

    `awaits` is what the file waits for, as `Admission.waits_for` returns it.
    """
    if document.processing.phase == ProcessingPhase.RESTARTING:
        return False
    settings = settings_of(ports, document.key, collection, awaits, document.ingested_at)
    return document.inputs == inputs_of(source, sidecar, settings, document.versions)


def settings_of(
    ports: Ports, key: str, collection: Collection | None, awaits: str, ingested_at: float | None
) -> object:
    """Return the part of the policy, and of the stack, that decides what happens to a file."""
    if awaits:
        return awaits  # no setting concerns a file that waits to be let in, so a new policy need not visit it
    if not collection:
        return None
    settings: list[object] = [collection.settings_for(key), collection.has_expired(ingested_at, ports.now())]
    # The default embedding model adds nothing, so that the records of earlier releases stay current.
    if ports.input_limit or ports.keeps_pictures:
        settings += [ports.input_limit and astuple(ports.input_limit), ports.keeps_pictures]
    return settings


def inputs_of(source: Source, sidecar: Source | None, settings: object, code_versions: tuple[int, int]) -> str:
    """Return the hash of all that a generation is started for."""
    return digest(source.version, sidecar.version if sidecar else None, settings, *code_versions)
