"""The access rule: text reaches only callers who could see it while it was current, and who can see its file now."""

from docweir.errors import Hold
from docweir.model.access import Access, Caller
from docweir.model.blocks import Metadata, Value
from docweir.model.holds import HoldCode
from docweir.model.policy import Collection, Policy
from docweir.model.record import Document, Revision

# The labels of the policy that a sidecar may repeat, but not contradict.
SIDECAR_LABELS = ("tenant", "audience", "sensitivity")


def may_see(caller: Caller, document: Document, revision: Revision, policy: Policy, now: float) -> bool:
    """Return whether the caller may be shown this revision of the document now."""
    collection = policy.collection(document.key)
    if not collection:
        return False
    access = file_access(document, collection, now)
    return access is not None and access.admits(caller) and revision.access.admits(caller)


def file_access(document: Document, collection: Collection, now: float) -> Access | None:
    """Return who may see the file now. None means nobody."""
    if collection.has_expired(document.ingested_at, now) or collection.skips(document.key):
        return None
    if is_disputed(document, collection):
        return None
    narrower = document.sidecar_access.audiences
    return collection.access.narrowed_to(narrower) if narrower else collection.access


def is_disputed(document: Document, collection: Collection) -> bool:
    """Return whether the file's sidecar is known to disagree with the collection."""
    if document.sidecar_access.disagrees:
        return True
    # The policy may have changed since the sidecar was checked, or release 0.2.0 may have checked it.
    if document.held and document.held.code == HoldCode.SIDECAR_DISAGREES:
        return True
    return document.content is not None and disagreement(document.content.attributes, collection) is not None


def earlier_access(document: Document, earlier: Revision, collection: Collection, now: float) -> Access | None:
    """Return who may see the content of an earlier revision, if it stays live or is restored. None means nobody."""
    access = file_access(document, collection, now)
    if not access or disagreement(earlier.content.attributes, collection):
        return None
    if document.granted and document.is_current_content(earlier):
        return access.shared_with(document.granted)
    return access.shared_with(earlier.access)


def named_audiences(attributes: Metadata) -> list[str]:
    """Return the audiences that a sidecar names, if any."""
    for name, value in attributes.items():
        if label_named(name) == "audience":
            return sorted(_names(value))
    return []


def label_named(attribute: str) -> str | None:
    """Return the policy's label, such as "tenant", that an attribute's name stands for, or None. Case is ignored."""
    label = attribute.strip().casefold()
    return label if label in SIDECAR_LABELS else None


def disagreement(attributes: Metadata, collection: Collection) -> Hold | None:
    """Return a hold if a sidecar expects other access than the policy gives. We must not overrule it unnoticed."""
    for name, value in attributes.items():
        label = label_named(name)
        if label == "tenant" and value != collection.tenant:
            return _disagrees(name, label, collection.tenant)
        if label == "sensitivity" and str(value).strip().casefold() != collection.sensitivity.casefold():
            return _disagrees(name, label, collection.sensitivity)
        if label == "audience" and _names(value) != collection.access.audiences:
            if not _names(value) < collection.access.audiences:
                return _disagrees(name, label, ", ".join(collection.access.names))
            if collection.sidecar != "required":
                return Hold(
                    HoldCode.SIDECAR_DISAGREES,
                    "The sidecar narrows the audience. That is not safe here, because a file can arrive before it.",
                    f'Give the collection `sidecar: required`, or remove "{name}" from the sidecar.',
                )
    return None


def _names(value: Value) -> set[str]:
    values = value if isinstance(value, list) else [value]
    return {str(each).strip() for each in values}


def _disagrees(attribute: str, label: str, expected: str) -> Hold:
    return Hold(
        HoldCode.SIDECAR_DISAGREES,
        f'The sidecar names another {label} than the policy, which says "{expected[:200]}".',
        f'Remove "{attribute}" from the sidecar, or move the file to the right collection.',
    )
