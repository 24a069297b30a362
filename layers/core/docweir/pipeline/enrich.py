"""Has a model fill in a collection's attributes and write its chunks' context. No question is asked twice."""

import uuid
from contextlib import suppress

from docweir import metrics
from docweir.errors import DocweirError, Hold, Retry
from docweir.model import prices
from docweir.model.attributes import SHOWN, Answer, Question
from docweir.model.blocks import Extraction
from docweir.model.contexts import context_questions
from docweir.model.holds import HoldCode
from docweir.model.measurements import PagesRead
from docweir.model.policy import Collection
from docweir.model.record import Content, Document, Work
from docweir.model.record.events.processing import AttributesFilled, NotesAdded
from docweir.pipeline import contexts
from docweir.pipeline.gate import reviewed
from docweir.ports import Model, Ports
from docweir.storage.answers import ANSWER_SUFFIX, answer_key, load_answer
from docweir.storage.readings import undo_if_deleted
from docweir.storage.records import running_document, update_work
from docweir.storage.revisions import covering

TRIES = 2  # for an answer in which every value is as declared; `docweir retry` allows as many again


def is_wanted(ports: Ports, work: Work) -> bool:
    """Return whether the file is read, and its collection has work for a model."""
    document = running_document(ports, work)
    if not document or not document.content:
        return False
    collection = ports.ledger.policy().policy.collection(document.key)
    return bool(collection and collection.needs_model)


def enrich(ports: Ports, work: Work, task_token: str | None = None) -> bool:
    """Have the model fill in the attributes and write the contexts. Return whether to go on to the gate now.

    False means that the question waits for batch inference. The backfill later resumes the execution with `task_token`.
    """
    document = running_document(ports, work)
    if not document or not document.content:
        return True
    collection = covering(ports.ledger.policy().policy, document, ports.now())
    if not collection.needs_model:
        return True
    _, content, extraction = reviewed(ports, document, document.content)
    if not extraction:
        raise Retry(f"The blocks of document {document.id} are missing.")
    # The contexts come first, because a document that waits for batch inference goes straight to the gate afterwards.
    if collection.chunk_context and not _write_contexts(ports, document, collection, content, extraction):
        return True  # the work has ended, which the gate will see
    question = _question_for(ports, document, collection, extraction)
    if not question:
        return True

    key = answer_key(content, question)
    # Load it only once. A deletion removes a stored answer, and that must not make us ask again.
    stored = load_answer(ports, key)
    if task_token and not stored.tries and ports.admission.may_defer_question(document):
        is_deferred = ports.admission.defer_question(ports, document, question, key, price(ports, question), task_token)
        return not is_deferred
    answer = _ask_until_final(ports, document, question, key, stored)
    if not answer:
        return True
    if answer.values is None:
        reason = "The model gave no answer in the form that its attributes ask for."
        raise Hold(HoldCode.NO_ANSWER, reason, "Run `docweir retry` on it, or reword the attributes' instructions.")
    record_answer(ports, work, question, answer)
    return True


def _ask_until_final(ports: Ports, document: Document, question: Question, key: str, answer: Answer) -> Answer | None:
    """Ask the model until its answer is final, and return that. Each try is charged and stored.

    `answer` is what earlier tries gave. None means that a spend cap or newer work has ended this work.
    """
    while not is_final(answer, document):
        usd = price(ports, question)
        if not ports.admission.charge_question(ports, document, key, answer.tries, usd):
            return None
        answer = question.read(_ask(_model(ports), question), answer)
        metrics.report(PagesRead(route="enrich", pages=0, usd=usd))
        _store_paid_answer(ports, document, key, answer, usd)
    return answer


def _write_contexts(
    ports: Ports, document: Document, collection: Collection, content: Content, extraction: Extraction
) -> bool:
    """Have the model write a context for each chunk, which the gate adds. Return False if the work has ended."""
    texts = contexts.chunk_texts(ports, collection, content, extraction)
    written = 0
    for question, _ in context_questions(texts):
        key = answer_key(content, question)
        answer = _ask_until_final(ports, document, question, key, load_answer(ports, key))
        if not answer:
            return False
        written += len(answer.values or {})
    if written < len(texts):
        note = f"{len(texts) - written:,} of its {len(texts):,} chunks have no model-written context."
        update_work(ports, document.work, NotesAdded([note]))
    return True


def is_final(answer: Answer, document: Document) -> bool:
    """Return whether the answer is good, or the model has had all of its tries."""
    if answer.values is None:
        return answer.tries >= TRIES * (1 + document.retries)
    return not answer.invalid or answer.tries >= TRIES


def price(ports: Ports, question: Question) -> float:
    """Return the dollars that the question costs on demand."""
    size = len((question.system + question.text).encode())
    return prices.model_usd(_model(ports).model_id, size, len(question.attributes))


def store_answer(ports: Ports, document: Document, key: str, answer: Answer) -> None:
    ports.objects.put(key + ANSWER_SUFFIX, answer.model_dump_json().encode())
    undo_if_deleted(ports, document, key + ANSWER_SUFFIX)


def record_answer(ports: Ports, work: Work, question: Question, answer: Answer) -> None:
    """Put the answer's values into the record, with a note on each one that is left out."""
    notes = []
    for name in answer.invalid:
        notes.append(f'The model\'s "{name}" was not {question.attributes[name].form}, so it is left out.')
    if question.is_excerpt:
        notes.append(f"The model was shown an excerpt of {SHOWN:,} characters.")
    update_work(ports, work, AttributesFilled(answer.values or {}, notes))


def _question_for(ports: Ports, document: Document, collection: Collection, extraction: Extraction) -> Question | None:
    """Return what to ask about the document. None means that there are no attributes, or there is no text."""
    attributes = collection.attributes
    if not attributes or not document.content:
        return None
    if document.content.original and extraction.unread_pages:
        note = "The model was not shown its scanned pages, since Bedrock reads them only after the attributes are set."
        update_work(ports, document.work, NotesAdded([note]))
    return Question.about(extraction, attributes) if extraction.blocks else None


def _store_paid_answer(ports: Ports, document: Document, key: str, answer: Answer, usd: float) -> None:
    try:
        ports.objects.put(key + ANSWER_SUFFIX, answer.model_dump_json().encode())
    except DocweirError:
        # The answer is lost, so the retry asks the model again under the same charge. Count the lost call.
        with suppress(DocweirError):
            ports.admission.charge(ports, document, f"lost answer {uuid.uuid4().hex[:8]}", usd)
        raise
    undo_if_deleted(ports, document, key + ANSWER_SUFFIX)


def _model(ports: Ports) -> Model:
    if not ports.model:
        reason = "Its collection has attributes or context for a model to write, and none is set up."
        repair = "Set DOCWEIR_MODEL=auto and AWS credentials to send its text to Bedrock, or remove that setting."
        raise Hold(HoldCode.NEEDS_MODEL, reason, repair)
    return ports.model


def _ask(model: Model, question: Question) -> str:
    try:
        return model.ask(question.system, question.text)
    except Hold:
        return ""  # the answer was cut off or filtered, and is paid for all the same
