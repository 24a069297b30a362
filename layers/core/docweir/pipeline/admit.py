"""The first step: hold a file that could never be indexed, before anything is read or paid for."""

from docweir.errors import Hold
from docweir.model.files import on_disk
from docweir.model.holds import HoldCode
from docweir.model.policy import Collection
from docweir.model.record import SIDECAR_SUFFIX, Document, SidecarAccess, Work
from docweir.model.record.events.access import SidecarChecked
from docweir.model.visibility import disagreement, named_audiences
from docweir.ports import Ports
from docweir.readers.limits import MAX_RECORDING_BYTES, empty
from docweir.readers.sidecar import Sidecar, read_sidecar, salvage_attributes
from docweir.storage.records import running_document, update_work
from docweir.storage.revisions import covering, rolled_back

MAX_SIDECAR_BYTES = 1_000_000  # far more than a valid sidecar has; it only avoids a huge download


def admit(ports: Ports, work: Work) -> bool:
    """Check the file's collection, sidecar and size, and record what the sidecar says about access.

    Raises Hold if the file cannot be indexed. Return False if newer work has replaced this work.
    """
    document = running_document(ports, work)
    if not document or not document.source:
        return False
    collection = covering(ports.ledger.policy().policy, document, ports.now())
    # The sidecar comes first, because what it says also applies to earlier content that stays live.
    try:
        sidecar_access, sidecar_error = _check_sidecar(ports, document, collection)
    except FileNotFoundError:
        return False  # the sidecar has changed, and its event starts a new generation
    if sidecar_access != document.sidecar_access and not update_work(ports, work, SidecarChecked(sidecar_access)):
        return False
    # A new version of a rolled-back file goes on to `extract`, which compares its bytes.
    if document.pin and document.pin.source_version == document.source.version and not sidecar_access.disagrees:
        raise rolled_back(document.pin)
    if sidecar_error and not sidecar_access.disagrees and not document.source.size:
        raise empty()  # this hold takes the earlier text down, and a broken sidecar's does not
    if sidecar_error:
        raise sidecar_error
    # Only a recording may be this large, but telling one from another file is left to `extract`.
    _check_size("file", document.source.size, max(MAX_RECORDING_BYTES.values()))
    return True


def load_sidecar(ports: Ports, document: Document) -> Sidecar:
    """Return the document's sidecar, or an empty one if it has none."""
    return read_sidecar(_sidecar_bytes(ports, document)) if document.sidecar else Sidecar()


def _check_sidecar(ports: Ports, document: Document, collection: Collection) -> tuple[SidecarAccess, Hold | None]:
    """Return what is now known about the file's access, and the hold that its sidecar calls for, if any."""
    known = document.sidecar_access
    is_required = collection.sidecar == "required"
    if not document.sidecar:
        missing = Hold(
            HoldCode.SIDECAR_MISSING, "Its collection requires a sidecar.", f"Upload <file>{SIDECAR_SUFFIX} beside it."
        )
        return (known, missing) if is_required else (SidecarAccess(audiences=known.audiences), None)

    data = b""
    broken = None
    try:
        data = _sidecar_bytes(ports, document)
        attributes = read_sidecar(data).attributes
    except Hold as error:
        broken = error
        attributes = salvage_attributes(data)

    conflict = disagreement(attributes, collection)
    if conflict:
        return SidecarAccess(audiences=known.audiences, disagrees=True), conflict
    if broken:
        return known, broken
    return SidecarAccess(audiences=named_audiences(attributes) if is_required else []), None


def _sidecar_bytes(ports: Ports, document: Document) -> bytes:
    assert document.sidecar
    _check_size("sidecar", document.sidecar.size, MAX_SIDECAR_BYTES)
    with ports.inbox.fetch(document.key + SIDECAR_SUFFIX, document.sidecar.version) as file:
        return on_disk(file).read_bytes()


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        reason = f"The {what} has {size:,} bytes, and the limit is {limit:,}."
        raise Hold(HoldCode.TOO_LARGE, reason, "Upload a smaller one.")
