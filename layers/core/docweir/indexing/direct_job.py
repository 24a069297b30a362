"""A job of the direct route: sends what is in the outbox, most urgent first, within the account's limits.

A job is short, and gives way when new work arrives. What it leaves unfinished stays in the outbox for the next one.
"""

from collections.abc import Iterable

from docweir.errors import NO_FREE_CALL, Misconfigured, Retry
from docweir.indexing.lanes import is_pending
from docweir.indexing.outbox import Outbox
from docweir.indexing.transfer import ENDED_STATUSES, FIRST_POLL_SECONDS, POLL_SECONDS, Transfer
from docweir.model.record import Lane
from docweir.ports import FAILED_STATUSES, DirectSource, Job, Passage, Ports
from docweir.storage.threads import each

# The account's limits, which AWS does not raise. Ten of our largest chunks are far below the 6 MB of a request.
CHUNKS_PER_CALL = 10
CALLS_AT_ONCE = 10
STEP_SECONDS = 0.21  # a step makes one call of each kind, and each kind allows five a second

JOB_SECONDS = 60
SHORTEST_JOB_SECONDS = 1  # the ledger's lanes may lag this long behind the step that published
GRACE_SECONDS = 2  # how long a finished upload waits for others, to be confirmed together with them
LOOK_SECONDS = 1  # between looks for new work
PAUSE_SECONDS = 1  # after Bedrock has refused a call for now
SLOW_CALL_SECONDS = 30  # after this long a call no longer counts as running, so that stuck chunks block nobody
URGENT_LANES: tuple[Lane, ...] = ("removal", "access", "content")

Batch = dict[Transfer, range]  # the numbers that go into one call


class _Call:
    """One running call to Bedrock, of the ten that an account may have at once.

    The status of its last chunk says when it has ended.
    """

    def __init__(self, batch: Batch, made_at: float) -> None:
        self.batch = batch
        self.made_at = made_at
        self.look_at = made_at + FIRST_POLL_SECONDS
        self.last_name = _names(batch)[-1]
        self.has_ended = False

    def is_running(self, now: float) -> bool:
        is_awaited = any(numbers[-1] in transfer.running() for transfer, numbers in self.batch.items())
        return is_awaited and not self.has_ended and now < self.made_at + SLOW_CALL_SECONDS


class DirectJob:
    def __init__(self, ports: Ports, source: DirectSource, outbox: Outbox) -> None:
        self._ports = ports
        self._source = source
        self._outbox = outbox
        loaded = each(self._load, outbox.waiting_ids(), ports.bulk_threads)
        self._transfers = [transfer for transfer in loaded if transfer]
        self._calls = _calls_of_earlier_jobs(self._transfers)
        self._call_size = CHUNKS_PER_CALL
        self._began_at = ports.now()
        self._ends_at = self._began_at + JOB_SECONDS
        self._send_at = self._began_at
        self._look_at = self._began_at + LOOK_SECONDS

    def _load(self, document_id: str) -> Transfer | None:
        delivery = self._outbox.waiting(document_id)
        if not delivery:
            return None
        document = self._ports.ledger.get(document_id)
        lane: Lane = "bulk"
        if not document:
            lane = "removal"  # the control file, on which other files wait
        elif document.change:
            lane = document.change.urgency
        return Transfer(self._outbox, delivery, lane)

    def run(self) -> Job:
        now = self._ports.now
        finished: list[Transfer] = []
        next_poll_at = now()
        while self._transfers and now() < self._ends_at:
            next_step_at = now() + STEP_SECONDS
            self._send()
            self._sleep_until(next_poll_at)
            next_poll_at = now() + STEP_SECONDS
            self._poll()
            finished += self._take_finished()
            self._end_if_others_wait()
            self._sleep_until(min(next_step_at, self._ends_at))
        each(Transfer.save, self._transfers, self._ports.bulk_threads)
        each(self._outbox.finish, [transfer.delivery for transfer in finished], self._ports.bulk_threads)
        self._sleep_until(self._began_at + SHORTEST_JOB_SECONDS)
        return Job(ended=True, unfinished=frozenset(transfer.delivery.document_id for transfer in self._transfers))

    def _sleep_until(self, time: float) -> None:
        seconds = time - self._ports.now()
        if seconds > 0:
            self._ports.sleep(seconds)

    # When the job ends

    def _take_finished(self) -> list[Transfer]:
        """Remove the finished transfers from the job, and return them.

        If one is urgent, the job ends early, because confirmation starts only after the job.
        """
        finished = [transfer for transfer in self._transfers if transfer.delivery.is_finished]
        self._transfers = [transfer for transfer in self._transfers if not transfer.delivery.is_finished]
        if any(transfer.is_urgent for transfer in finished):
            has_more = any(transfer.is_urgent for transfer in self._transfers)
            self._ends_at = min(self._ends_at, self._ports.now() + (GRACE_SECONDS if has_more else 0))
        return finished

    def _end_if_others_wait(self) -> None:
        """End the job if a new upload or deletion waits. Each urgent transfer may first send up to SHARE chunks."""
        now = self._ports.now()
        if now < self._look_at:
            return
        self._look_at = now + LOOK_SECONDS
        urgent = [transfer for transfer in self._transfers if transfer.is_urgent]
        is_owed = any(transfer.unsent() and not transfer.has_had_its_share for transfer in urgent)
        if not is_owed and is_pending(self._ports, URGENT_LANES):
            self._ends_at = now

    # Sending

    def _send(self) -> None:
        now = self._ports.now()
        self._calls = [call for call in self._calls if call.is_running(now)]
        batch = self._next_batch() if now >= self._send_at and len(self._calls) < CALLS_AT_ONCE else {}
        if not batch:
            return
        try:
            self._call(batch)
        except Retry as error:  # a throttle, somebody's ingestion job, or other applications' calls
            self._send_at = self._ports.now() + PAUSE_SECONDS
            if error.aws_code == NO_FREE_CALL and not self._calls:
                # AWS's limit of ten may count documents and not calls. A smaller call then fits beside the others'.
                self._call_size = max(self._call_size // 2, 1)
        except Misconfigured as error:
            if error.aws_code != "ValidationException":
                raise
            _handle_refusal(batch, str(error))
        else:
            self._call_size = min(self._call_size + 1, CHUNKS_PER_CALL)

    def _next_batch(self) -> Batch:
        """Return the chunk numbers for the next call: the most urgent document's first, then others' to fill it up."""
        ready = [transfer for transfer in self._transfers if transfer.unsent()]
        if not ready:
            return {}
        first, *others = sorted(ready, key=lambda transfer: transfer.priority)
        others = [other for other in others if other.is_deleting == first.is_deleting and not other.goes_alone]
        together = [first] if first.goes_alone else [first, *others]
        return _fill(((transfer, transfer.unsent()) for transfer in together), self._call_size)

    def _call(self, batch: Batch) -> None:
        first = next(iter(batch))
        if first.is_deleting:
            self._source.delete_chunks(_names(batch))
        else:
            self._ingest(batch)
        now = self._ports.now()
        for transfer, numbers in batch.items():
            transfer.mark_sent(numbers, now)
        self._calls.append(_Call(batch, now))

    def _ingest(self, batch: Batch) -> None:
        chunks: dict[str, Passage] = {}
        for transfer, numbers in batch.items():
            chunks |= transfer.chunks(numbers)
        statuses = self._source.ingest(chunks) if chunks else {}
        # A chunk that is refused in the reply may never get a status of its own.
        for transfer, numbers in batch.items():
            for status in filter(None, map(statuses.get, _names({transfer: numbers}))):
                if status.status in FAILED_STATUSES:
                    transfer.fail(status.reason or "", is_transient=status.is_transient)

    # Polling

    def _poll(self) -> None:
        """Read the statuses of up to ten chunks, and update the transfers and the calls.

        Urgent transfers come first, then one chunk of each running call, then the chunks of calls that have ended.
        """
        now = self._ports.now()
        due = [transfer for transfer in self._transfers if transfer.poll_at <= now and transfer.running()]
        due.sort(key=lambda transfer: transfer.poll_at)
        batch = _fill(((one, one.running()) for one in due if one.is_urgent), CHUNKS_PER_CALL)
        room = CHUNKS_PER_CALL - len(_names(batch))
        calls = [call for call in self._calls if call.look_at <= now][:room]
        batch |= _fill(((one, self._ended(one)) for one in due if not one.is_urgent), room - len(calls))
        names = list(dict.fromkeys(_names(batch) + [call.last_name for call in calls]))
        if not names:
            return
        try:
            statuses = self._source.chunk_statuses(names)
        except Retry:
            return  # the next step asks again
        now = self._ports.now()
        for transfer, numbers in batch.items():
            transfer.take_statuses(numbers, statuses, now)
        for call in calls:
            call.look_at = now + POLL_SECONDS
            call.has_ended = statuses[call.last_name].status in ENDED_STATUSES

    def _ended(self, transfer: Transfer) -> range:
        """Return the chunk numbers whose statuses are still to be read, up to the first that is in a running call."""
        numbers = transfer.running()
        starts = [call.batch[transfer].start for call in self._calls if transfer in call.batch]
        return range(numbers.start, min([numbers.stop, *starts]))


def _calls_of_earlier_jobs(transfers: list[Transfer]) -> list[_Call]:
    """Return the calls that may still be running, as if each of them had been full."""
    calls = []
    remaining = {transfer: transfer.running() for transfer in transfers if transfer.running()}
    while remaining:
        batch = _fill(remaining.items(), CHUNKS_PER_CALL)
        calls.append(_Call(batch, max(transfer.delivery.progressed_at for transfer in batch)))
        for transfer, numbers in batch.items():
            remaining[transfer] = remaining[transfer][len(numbers) :]
        remaining = {transfer: numbers for transfer, numbers in remaining.items() if numbers}
    return calls


def _handle_refusal(batch: Batch, reason: str) -> None:
    """Handle a call that Bedrock refused. If it had one document, mark that as failed.

    If it had several, mark each to be sent alone, which shows the one at fault.
    """
    for transfer in batch:
        if len(batch) > 1:
            transfer.goes_alone = True
        else:
            # The deployment may be at fault, and `suspects.py` finds that out before a file is held.
            transfer.fail(reason, is_transient=True)


def _fill(offers: Iterable[tuple[Transfer, range]], size: int) -> Batch:
    """Return a batch of up to `size` chunk numbers. `offers` has each transfer's numbers, and is taken in order."""
    batch = {}
    for transfer, numbers in offers:
        if not size:
            break
        if numbers:
            batch[transfer] = numbers[:size]
            size -= len(batch[transfer])
    return batch


def _names(batch: Batch) -> list[str]:
    names: list[str] = []
    for transfer, numbers in batch.items():
        names += map(transfer.delivery.name, numbers)
    return names
