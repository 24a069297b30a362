"""Lets an execution wait for a parser's completion event. The event may come before or after the wait starts.

An event only wakes the execution, which then polls the job for its result.
"""

from docweir.model.record import Document, Work
from docweir.model.record.events.processing import ParserJobEnded, ParserWaitStarted
from docweir.ports import Ports
from docweir.storage.readings import purge
from docweir.storage.records import update, update_work


def park(ports: Ports, work: Work, wakes: int, task_token: str) -> bool:
    """Store the task token, so that the next event can resume the execution.

    `wakes` is how many events the caller had seen. Return False if another has come since, so there is no need to wait.
    """

    def wait_started(document: Document) -> ParserWaitStarted | None:
        parsing = document.processing.parsing
        return ParserWaitStarted(task_token) if parsing and parsing.wakes == wakes else None

    return update_work(ports, work, wait_started) is not None


def wake(ports: Ports, document_id: str) -> str | None:
    """Record that a parser job has ended, and return the task token of the last execution that waited for it, if any.

    If the document was ever deleted, also delete the stored objects that it no longer needs.
    """
    document = update(ports, document_id, lambda latest: ParserJobEnded() if latest.processing.parsing else None)
    # The job may have written its result after the document was deleted or replaced.
    if not document or document.epoch:
        purge(ports, document_id)
    parsing = document.processing.parsing if document else None
    return parsing.task_token if parsing else None
