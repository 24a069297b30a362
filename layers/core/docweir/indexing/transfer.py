"""One delivery while a job works on it: which chunks come next, and what Bedrock's statuses mean for it."""

from dataclasses import dataclass, field

from docweir.indexing.outbox import PART_CHUNKS, WINDOW, Delivery, Outbox
from docweir.model.record import PUBLISH_LANES, Lane
from docweir.ports import FAILED_STATUSES, Passage, Status

SHARE = 50  # chunks of one document that a job sends before the documents behind it get their turn
MAX_TRIES = 3  # for a chunk that fails with no reason of its own
STALL_SECONDS = 15 * 60  # after this long with no news of a call, it counts as lost
FIRST_POLL_SECONDS = 2  # the quickest ingestion that was measured took 2.5
POLL_SECONDS = 0.5
ENDED_STATUSES = ("INDEXED", "NOT_FOUND", *FAILED_STATUSES)  # any other, known or not, means that Bedrock is working


@dataclass(eq=False)
class Transfer:
    outbox: Outbox
    delivery: Delivery
    lane: Lane
    sent_in_this_job: int = 0
    poll_at: float = 0
    goes_alone: bool = False  # Bedrock refused a call that it shared with other documents
    _stored: Delivery = field(init=False)
    _parts: dict[int, list[Passage] | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stored = self.delivery.model_copy()

    @property
    def is_urgent(self) -> bool:
        return self.lane != "bulk"

    @property
    def has_had_its_share(self) -> bool:
        return self.sent_in_this_job >= SHARE

    @property
    def priority(self) -> tuple[bool, bool, int, int]:
        """Return the sort key for sending. Urgent lanes go first, but one long document cannot hold up the rest."""
        remaining = self.delivery.end - self.delivery.sent
        return not self.is_urgent, self.has_had_its_share, PUBLISH_LANES.index(self.lane), remaining

    # Sending

    @property
    def is_deleting(self) -> bool:
        return self.delivery.sent >= self.delivery.chunks

    def unsent(self) -> range:
        """Return the chunk numbers that may be sent now. They are all to be ingested, or all to be deleted."""
        delivery = self.delivery
        if delivery.is_finished or delivery.awaits_earlier_calls:
            return range(0)
        end = delivery.end if self.is_deleting else delivery.chunks
        return range(delivery.sent, min(end, self._stored.done + WINDOW))

    def chunks(self, numbers: range) -> dict[str, Passage]:
        """Return the chunks with these numbers, by name.

        If one is no longer stored, fail the delivery and return none.
        """
        chunks = {}
        for number in numbers:
            part_number, place = divmod(number, PART_CHUNKS)
            if part_number not in self._parts:
                self._parts = {part_number: self.outbox.load_part(self.delivery, part_number)}
            part = self._parts[part_number]
            chunk = self.outbox.with_jpeg(part[place]) if part else None
            if not chunk:
                self.fail("Its chunks were replaced while they were being sent.", is_transient=True)
                return {}
            chunks[self.delivery.name(number)] = chunk
        return chunks

    def mark_sent(self, numbers: range, now: float) -> None:
        if not self.running():
            self.poll_at = now + FIRST_POLL_SECONDS
            self.delivery.progressed_at = now
        self.delivery.sent = numbers.stop
        self.sent_in_this_job += len(numbers)

    # Polling

    def running(self) -> range:
        """Return the numbers of the chunks that Bedrock may be working on."""
        delivery = self.delivery
        if delivery.is_finished:
            return range(0)
        return range(*delivery.earlier_calls) or range(delivery.done, delivery.sent)

    def take_statuses(self, numbers: range, statuses: dict[str, Status], now: float) -> None:
        """Update the delivery from these chunks' statuses, up to the first chunk that is not done.

        It may be saved too.
        """
        delivery = self.delivery
        take = self._take_earlier_status if delivery.awaits_earlier_calls else self._take_status
        self.poll_at = now
        for number in numbers:
            status = statuses[delivery.name(number)]
            if not take(number, status):
                self.poll_at = now + POLL_SECONDS
                self._give_up_if_stalled(status, now)
                break
            delivery.progressed_at = now
        is_free_to_start = self._stored.awaits_earlier_calls and not delivery.awaits_earlier_calls
        if is_free_to_start or delivery.done >= self._stored.done + WINDOW // 4:
            self.save()

    def _take_earlier_status(self, number: int, status: Status) -> bool:
        has_ended = status.status in ENDED_STATUSES
        if has_ended:
            self.delivery.earlier_calls = (number + 1, self.delivery.earlier_calls[1])
        return has_ended

    def _take_status(self, number: int, status: Status) -> bool:
        """Update the delivery from one chunk's status, and return whether that chunk is done.

        A failed chunk is sent again, or fails the delivery. An unknown status means that Bedrock is still working.
        """
        delivery = self.delivery
        has_failed = status.status in FAILED_STATUSES
        if number >= delivery.chunks:
            # A chunk that failed may keep that status after it is deleted. Retrieval has the last word.
            is_done = status.status == "NOT_FOUND" or has_failed
        elif status.is_older_than(delivery.started_at):
            is_done = False  # the status is still that of the chunk which had this name before
        else:
            is_done = status.status == "INDEXED"
            if has_failed:
                self._try_again_or_fail(status)
        if is_done:
            delivery.done = number + 1
            delivery.tries = 1
        return is_done

    def _try_again_or_fail(self, status: Status) -> None:
        delivery = self.delivery
        may_pass_next_time = status.is_transient or not status.reason
        if may_pass_next_time and delivery.tries < MAX_TRIES:
            delivery.tries += 1
            delivery.sent = delivery.done
        else:
            self.fail(status.reason or "", is_transient=status.is_transient)

    def _give_up_if_stalled(self, status: Status, now: float) -> None:
        delivery = self.delivery
        if not self.running() or now - delivery.progressed_at < STALL_SECONDS:
            return
        if delivery.awaits_earlier_calls:
            delivery.earlier_calls = (0, 0)
        else:
            self.fail(f"A chunk was still {status.status} after {STALL_SECONDS // 60} minutes.", is_transient=True)

    def fail(self, reason: str, *, is_transient: bool) -> None:
        self.delivery.failure = reason
        self.delivery.is_transient = is_transient

    def save(self) -> None:
        if self.delivery != self._stored:
            self.outbox.save(self.delivery)
            self._stored = self.delivery.model_copy()
