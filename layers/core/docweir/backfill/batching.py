"""Gathers the questions that a run's documents have for the model into batch inference jobs, and delivers replies.

A document that waits for such a reply is called parked.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from docweir.backfill.parked import deliver_reply, question_of
from docweir.backfill.plan import slice_keys
from docweir.backfill.runs import halt, is_marked, mark, save_progress
from docweir.backfill.submit import load_submitted
from docweir.errors import Misconfigured, Retry
from docweir.model.attributes import Question
from docweir.model.record import Document, document_id
from docweir.model.runs import SLICE, Batch, Progress, Slice
from docweir.ports import MIN_BATCH_RECORDS, Batches, Ports

# A batch is sealed when it reaches either limit.
MAX_RECORDS = 50_000 - SLICE
MAX_BYTES = 900_000_000

MAX_JOBS = 10  # half of the unfinished jobs that an account may have for a model
FIRST_RECORDS = 500  # doubled for each unfinished job, so that indexing starts early and ten jobs are enough
STRAGGLER_SECONDS = 900  # a file that is still being read this long after its slice was submitted goes on demand
NO_ROOM_SECONDS = 6 * 3600  # how long a run with no job of its own waits for the account to have room for one
JOB_SECONDS = 48 * 3600  # twice the job's own timeout


@dataclass(frozen=True)
class Batching:
    """One poll's work on a run's batches. It changes `progress`, and the caller saves it."""

    ports: Ports
    run: str
    progress: Progress
    deadline: float

    def advance(self) -> None:
        """Gather new questions, start and poll jobs, and deliver the replies of the jobs that have ended."""
        self._gather_questions()
        service = self.ports.batches
        if not service:
            return
        for number, batch in enumerate(self.progress.batches):
            if batch.stage == "sealed":
                self._submit_job(service, number, batch)
            elif batch.stage == "running":
                self._poll_job(service, batch)
        self._deliver_replies(service)
        self._discard_delivered(service)

    def slices(self, stage: str) -> Iterator[tuple[int, Slice]]:
        """Yield the slices at this stage with their numbers, until the deadline."""
        for number, part in enumerate(self.progress.slices):
            if part.stage == stage and self.ports.now() < self.deadline:
                yield number, part

    def _batch_name(self, number: int) -> str:
        return f"{self.run}-{number}"

    def _is_on_demand(self) -> bool:
        return is_marked(self.ports, "on-demand", self.run)

    def _documents_in_progress(self, number: int) -> list[Document]:
        """Return the slice's documents that this run is still processing."""
        ids = [document_id(key) for key in slice_keys(self.ports, self.run, number)]
        documents = self.ports.ledger.get_many(ids).values()
        return [each for each in documents if each.ticket and each.ticket.run == self.run and not each.awaits_run]

    def _gather_questions(self) -> None:
        is_on_demand = self._is_on_demand()
        for number, part in self.slices("feeding"):
            submitted = load_submitted(self.ports, self.run, number)
            if not submitted:
                break
            documents = [] if is_on_demand else self._documents_in_progress(number)
            are_all_parked = all(document.is_parked for document in documents)
            if not are_all_parked and self.ports.now() < submitted.at + STRAGGLER_SECONDS:
                break
            questions = self._questions(documents)
            if questions and self.ports.batches:
                self._add_to_batch(self.ports.batches, number, part, questions)
            else:
                part.stage = "indexing"

        batches = self.progress.batches
        are_all_gathered = all(part.stage != "feeding" for part in self.progress.slices)
        if are_all_gathered and batches and batches[-1].stage == "open":
            batches[-1].stage = "sealed"

    def _questions(self, documents: list[Document]) -> dict[str, Question]:
        """Return the questions of the documents that wait for batch inference, by document id."""
        questions = {}
        for document in documents:
            question = question_of(self.ports, document) if document.is_parked else None
            if question:
                questions[document.id] = question
        return questions

    def _add_to_batch(self, service: Batches, number: int, part: Slice, questions: dict[str, Question]) -> None:
        batches = self.progress.batches
        if not batches or batches[-1].stage != "open":
            batches.append(Batch())
        batch = batches[-1]
        batch_number = len(batches) - 1
        batch.size += service.add(self._batch_name(batch_number), number, questions)
        batch.records += len(questions)
        part.stage = "batched"
        part.batch = batch_number

        unfinished = sum(other.stage in ("sealed", "running") for other in batches)
        enough_records = min(FIRST_RECORDS * 2**unfinished, MAX_RECORDS)
        if batch.records >= enough_records or batch.size >= MAX_BYTES:
            batch.stage = "sealed"
            save_progress(self.ports, self.run, self.progress)

    def _submit_job(self, service: Batches, number: int, batch: Batch) -> None:
        running = sum(other.stage == "running" for other in self.progress.batches)
        if running >= MAX_JOBS:
            return
        if batch.records < MIN_BATCH_RECORDS or self._is_on_demand():
            batch.stage = "ended"
            return
        save_progress(self.ports, self.run, self.progress)
        now = self.ports.now()
        try:
            batch.job = service.submit(self._batch_name(number))
        except Retry as error:  # the account has too many jobs, or its quota is zero
            if running or not batch.submitted_at:
                batch.submitted_at = now
            if now > batch.submitted_at + NO_ROOM_SECONDS:
                self._end(batch, "Refused", str(error))
        except Misconfigured as error:
            self._end(batch, "Refused", str(error))
        else:
            batch.submitted_at = now
            batch.stage = "running"

    def _poll_job(self, service: Batches, batch: Batch) -> None:
        ending = service.final_status(batch.job) if batch.job else None
        if ending:
            self._end(batch, *ending)
        elif self.ports.now() > batch.submitted_at + JOB_SECONDS:
            self._end(batch, "Expired", "It was given up.")

    def _end(self, batch: Batch, status: str, message: str) -> None:
        """Record how a job ended. Any replies that it wrote are used, and the other questions go on demand."""
        if status in ("Refused", "Failed"):  # the next job would fail too
            mark(self.ports, "on-demand", self.run)
        if status == "Stopped":  # whoever stopped it would not want the same work done at twice the price
            halt(self.ports, self.run, "Someone stopped its batch job. Resuming asks the rest on demand.")
        if status != "Completed":
            self.progress.notes.append(f"Batch inference on {batch.records:,} files: {status}. {message}".strip())
        batch.stage = "ended"

    def _deliver_replies(self, service: Batches) -> None:
        for number, part in self.slices("batched"):
            assert part.batch is not None
            batch = self.progress.batches[part.batch]
            if batch.stage != "ended":
                continue
            replies = service.replies(self._batch_name(part.batch), batch.job, number) if batch.job else {}
            batch.replies += len(replies)
            for document in self._documents_in_progress(number):
                if document.is_parked:
                    deliver_reply(self.ports, document, replies.get(document.id))
            part.stage = "indexing"

    def _discard_delivered(self, service: Batches) -> None:
        """Delete the files of the batches that no slice needs any more."""
        needed = {part.batch for part in self.progress.slices if part.stage == "batched"}
        for number, batch in enumerate(self.progress.batches):
            if batch.stage != "ended" or number in needed:
                continue
            if batch.job and not batch.replies and not self._is_on_demand():
                self._end(batch, "Failed", "No record has a usable reply, so the rest goes on demand.")
            service.discard(self._batch_name(number))
            batch.stage = "discarded"
