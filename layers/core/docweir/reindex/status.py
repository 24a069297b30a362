"""Says which index answers, and how far the other one has come."""

from pydantic import BaseModel

from docweir.indexing import standby
from docweir.model.indexes import IndexInfo, StandbyPhase
from docweir.ports import Ports
from docweir.reindex.progress import load_progress


class ReindexStatus(BaseModel):
    """The state of both indexes. Without a standby, only `answering` says anything."""

    answering: IndexInfo
    standby: IndexInfo | None = None
    phase: StandbyPhase | None = None
    will_switch: bool = False  # search moves to the standby as soon as it can
    documents: int = 0  # to copy or to remove, as counted when that began
    confirmed: int = 0  # of those, by retrieval
    changes_waiting: int = 0  # documents whose latest change is not proved in the standby yet
    failures: dict[str, str] = {}  # why the standby lacks a document, by key
    failed_cases: list[str] = []  # the golden cases that keep search from switching

    @property
    def is_working(self) -> bool:
        """Whether a build, a switch or a drop has yet to end."""
        return self.will_switch or self.phase == "dropping"

    @property
    def is_stuck(self) -> bool:
        """Whether that work waits for a failure to be fixed."""
        return self.is_working and bool(self.failures or self.failed_cases)


def status(ports: Ports) -> ReindexStatus:
    indexes = ports.ledger.indexes()
    answering = ports.slots.describe(indexes.answering)
    if not indexes.standby:
        return ReindexStatus(answering=answering)

    progress = load_progress(ports, indexes)
    reasons = {document_id: copy.failure for document_id, copy in progress.failed.items() if copy.failure}
    keys = {document.id: document.key for document in ports.ledger.get_many(list(reasons)).values()}
    failures = {keys.get(document_id, document_id): reason for document_id, reason in reasons.items()}
    request = indexes.standby.switch
    return ReindexStatus(
        answering=answering,
        standby=ports.slots.describe(indexes.standby_slot),
        phase=indexes.standby.phase,
        will_switch=request is not None,
        documents=max(indexes.standby.documents, progress.confirmed),  # the sweep also meets new uploads
        confirmed=progress.confirmed,
        changes_waiting=len({marker.document_id for marker in standby.markers(ports, indexes.standby_slot)}),
        failures=dict(sorted(failures.items())),
        failed_cases=progress.failed_cases if request == progress.checked_for else [],
    )
