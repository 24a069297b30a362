"""What happens to a change that fails: its file is held, or it is tried again later."""

from collections.abc import Iterator
from contextlib import contextmanager

from docweir.errors import Misconfigured, Retry
from docweir.model.record import Change, Document, Held
from docweir.model.record.events.index import Postponed, Refused
from docweir.ports import Ports
from docweir.storage.records import update_change
from docweir.storage.relabel import under_todays_policy


def refuse(ports: Ports, document_id: str, change: Change, held: Held) -> None:
    """Hold the file and withdraw the revision. The content that was live before stays, if today's policy allows."""

    def refused(document: Document) -> Refused:
        previous = under_todays_policy(ports, document, None if document.pin else document.live)
        is_the_refused_one = previous and change.revision and previous.id == change.revision.id
        return Refused(held, stays_live=None if is_the_refused_one else previous)

    update_change(ports, document_id, change, refused)


@contextmanager
def postponing_a_crash(ports: Ports, document_id: str, change: Change) -> Iterator[None]:
    """Postpone the change if the work on it crashes, so that the other documents of the step go on."""
    try:
        yield
    except (Retry, Misconfigured):
        raise  # a service has failed, and would fail for the others too
    except Exception as error:  # noqa: BLE001  its message may quote the document, so only its class is named
        update_change(ports, document_id, change, Postponed(f"docweir failed on it with {type(error).__name__}."))
