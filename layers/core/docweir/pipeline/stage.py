"""The two ends of the document machine. They only record what the index should hold; sync does the rest."""

from docweir import readers
from docweir.errors import Hold
from docweir.model.holds import HoldCode, Trait, has_trait
from docweir.model.record import Document, Held, Revision, Work
from docweir.model.record.events.access import OldTextKept
from docweir.model.record.events.base import Event
from docweir.model.record.events.processing import FileHeld, Staged
from docweir.ports import Ports
from docweir.storage.records import notify_owner, update, update_work
from docweir.storage.relabel import under_todays_policy


def stage(ports: Ports, work: Work) -> None:
    """Queue the revision that passed the gate for the index."""

    def staged(document: Document) -> Staged | None:
        candidate = document.processing.candidate
        return Staged(candidate) if candidate else None

    document = update_work(ports, work, staged) or ports.ledger.get(work.id)
    _wake_sync(ports, document)


def hold(ports: Ports, work: Work, error: Hold | None = None) -> None:
    """Hold the file for this error, or else for the gate's reason.

    Earlier content stays live, unless the kind of hold or today's policy forbids that.
    """

    def file_held(document: Document) -> list[Event]:
        held = Held.of(error) if error else document.processing.refusal
        if not held or not document.is_running(work):
            return []
        earlier = document.pin.revision if document.pin else document.wanted
        if earlier and _may_show_hidden_content(document, earlier, held):
            earlier = None
        must_go_down = has_trait(held.code, Trait.TAKES_DOWN)
        stays_live = None if must_go_down else under_todays_policy(ports, document, earlier)
        if earlier and not stays_live and not document.pin:
            return [OldTextKept(), FileHeld(held, stays_live=None)]
        return [FileHeld(held, stays_live)]

    saved = update(ports, work.id, file_held)
    document = saved or ports.ledger.get(work.id)
    _wake_sync(ports, document)
    if not saved and document and document.generation == work.generation:
        # An earlier try of this step saved the hold, and may have failed before its notice was sent.
        notify_owner(ports, document)


def _may_show_hidden_content(document: Document, earlier: Revision, held: Held) -> bool:
    """Return whether an older reader made the revision from a file in which today's reader finds hidden content.

    It does not matter whether the older reader left something out too, because it may have found only a part.
    """
    content = earlier.content
    if content.reader_version >= readers.READER_VERSION:
        return False
    omissions_in = document.processing.omissions_in
    if omissions_in:
        # If the file was edited since, its earlier version probably hid the same content.
        return omissions_in == content.file_hash or not content.was_checked_for_omissions
    is_same_file = document.source is not None and document.source.version == content.source_version
    return is_same_file and held.code in (HoldCode.NATIVE_HIDDEN, HoldCode.NO_TEXT)  # all of its text may be hidden


def _wake_sync(ports: Ports, document: Document | None) -> None:
    """Wake sync if a change is pending. A repeated step does so too, since the first try may have died."""
    if not document or not document.change:
        return
    # The sync that has the lock looks again when it ends, so a backfill's many files need not wake it.
    if not (document.is_bulk and ports.ledger.lock_holder()):
        ports.machines.wake_sync()
