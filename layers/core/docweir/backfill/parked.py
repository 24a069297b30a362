"""Ends the wait of documents that are parked until a batch inference job answers their question."""

from contextlib import suppress

from docweir import metrics
from docweir.backfill.admission import QUESTION_SUFFIX
from docweir.errors import Retry
from docweir.model import prices
from docweir.model.attributes import Question
from docweir.model.measurements import PagesRead
from docweir.model.record import Document
from docweir.model.record.events.processing import SetAside
from docweir.pipeline import enrich
from docweir.ports import Ports
from docweir.storage.answers import load_answer
from docweir.storage.records import update_work

REMINDER_SECONDS = 30


def question_of(ports: Ports, document: Document) -> Question | None:
    """Return the stored question for which a document awaits batch inference, or None if there is none."""
    if not document.ticket or not document.ticket.question:
        return None
    body = ports.objects.get(document.ticket.question + QUESTION_SUFFIX)
    return Question.model_validate_json(body) if body else None


def deliver_reply(ports: Ports, document: Document, reply: str | None) -> None:
    """Store the batch job's reply for a document, and resume its execution.

    Without a good reply, the document waits for the next round, which asks the model on demand.
    """
    ticket = document.ticket
    assert ticket and ticket.question and ticket.task_token
    question = question_of(ports, document)
    answer = load_answer(ports, ticket.question)
    if question and reply is not None and not answer.tries:
        answer = question.read(reply, answer)
        enrich.store_answer(ports, document, ticket.question, answer)
        usd = enrich.price(ports, question) * prices.BATCH_SHARE
        metrics.report(PagesRead(route="batch", pages=0, usd=usd), document=document.id)

    # After a new policy or sidecar the document has no content. It then starts again, and finds the stored answer.
    if question and document.content and enrich.is_final(answer, document) and answer.values is not None:
        enrich.record_answer(ports, document.work, question, answer)
    else:
        update_work(ports, document.work, SetAside())

    with suppress(Retry):  # `resume_if_answered` tries again
        is_resumed = ports.machines.resume(ticket.task_token)
        if not is_resumed:  # its execution has ended; the next round finds the stored answer
            update_work(ports, document.work, SetAside())


def resume_if_answered(ports: Ports, document: Document) -> None:
    """Resume the execution of a document that has its answer but has not moved on, because a step died."""
    token = document.ticket.task_token if document.ticket else None
    is_overdue = ports.now() > document.processing.since + REMINDER_SECONDS
    if token and is_overdue and document.is_running(document.work):
        ports.machines.resume(token)
