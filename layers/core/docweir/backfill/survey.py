"""Finds what a backfill of a folder would do, and estimates its cost from a sample of the files."""

from contextlib import suppress
from dataclasses import dataclass

from docweir.backfill import runs
from docweir.backfill.submit import needs_backfill
from docweir.costs.estimate import Estimate, estimate_file, hours
from docweir.errors import Hold, UsageError
from docweir.indexing import native
from docweir.model import manifest, prices
from docweir.model.policy import Policy
from docweir.model.record import SIDECAR_SUFFIX, Source
from docweir.ports import MIN_BATCH_RECORDS, Ports

SAMPLE = 40
HEADROOM = 1.5  # of the default cap over the estimate, which comes from a sample


@dataclass
class Survey:
    folder: str
    keys: list[str]
    to_do: int  # the other files are up to date, or held until something changes
    measured: int = 0
    paid_pages: int = 0
    usd: float = 0
    model_usd: float = 0
    hours: float = 0

    @property
    def default_cap(self) -> float:
        return round(self.usd * HEADROOM + 1, 2)


def as_folder(prefix: str) -> str:
    """Return the prefix with one slash at its end and none at its start. The whole inbox is ""."""
    name = prefix.strip("/")
    return f"{name}/" if name else ""


def survey_folder(ports: Ports, folder: str, *, on_stack: bool) -> Survey:
    """Return the files and the estimated cost of a new run over the folder. Raises UsageError for none or too many.

    A local store is priced as the default stack.
    """
    found = _survey(ports, folder, None, on_stack)
    if not found.keys:
        raise UsageError(f'The inbox has no file under "{folder}". Give the start of its keys, not a path or a bucket.')
    if len(found.keys) > manifest.MAX_NAMES:
        size = len(found.keys)
        raise UsageError(f"A run takes {manifest.MAX_NAMES:,} files, and there are {size:,}. Take a subfolder.")
    return found


def survey_failures(ports: Ports, run: str, *, on_stack: bool) -> Survey:
    """Return the files that failed in an earlier run, and the estimated cost of trying them again."""
    earlier = runs.summary(ports, run)
    if earlier.is_open:
        raise UsageError(f"Run {run} has not ended, so its failures are not known yet.")
    failed = {line.key for line in runs.report(ports, run) if line.outcome == "failed" and line.key}
    return _survey(ports, earlier.folder, failed, on_stack)


def _survey(ports: Ports, folder: str, only: set[str] | None, on_stack: bool) -> Survey:
    """Return the folder's files and their estimated cost. With `only`, take just those keys, whatever their state."""
    policy = ports.ledger.policy().policy
    sources = ports.inbox.sources(folder)
    keys = [key for key in sources if _is_document(ports, key, policy)]
    to_do = set(keys) if only is None else only.intersection(keys)
    parsed = set()  # a parser is never paid for these again
    for document in ports.ledger.documents(folder):
        source = sources.get(document.key)
        if not source or not document.source or source.version != document.source.version:
            continue
        if only is None and not needs_backfill(document):
            to_do.discard(document.key)
        elif document.content and document.content.parser:
            parsed.add(document.key)

    estimates = []
    for key in _sample(to_do, sources):
        with suppress(FileNotFoundError, Hold):  # a file that is gone or archived costs nothing
            estimates.append(_estimate(ports, key, sources[key], policy, key in parsed, on_stack))
    found = Survey(folder, sorted(keys if only is None else only), len(to_do))
    if estimates:
        _scale_up(found, estimates, ports, uses_batch=on_stack and len(to_do) >= MIN_BATCH_RECORDS)
    return found


def _is_document(ports: Ports, key: str, policy: Policy) -> bool:
    if key.endswith(("/", SIDECAR_SUFFIX)) or policy.skips(key):
        return False
    return not ports.admission.is_manifest(key, policy)


def _sample(keys: set[str], sources: dict[str, Source]) -> list[str]:
    """Cut the files into equal groups by size, and return the middle one of each group."""
    by_size = sorted(keys, key=lambda key: (sources[key].size, key))
    groups = min(SAMPLE, len(by_size))
    return [by_size[(2 * group + 1) * len(by_size) // (2 * groups)] for group in range(groups)]


def _estimate(ports: Ports, key: str, source: Source, policy: Policy, is_parsed: bool, on_stack: bool) -> Estimate:
    collection = policy.collection(key)
    if not collection:
        return Estimate(key)
    with ports.inbox.fetch(key, source.version) as path:
        parsers = ports.parsers if on_stack else None
        estimate = estimate_file(
            key, path, None, collection, parsers=parsers, model=ports.model, embedding=ports.embedding
        )
    if collection.native:
        estimate.usd += (estimate.pages or 1) * native.PAGE_PRICES[collection.native]
    if is_parsed or collection.native or estimate.route == "held":
        estimate.usd -= estimate.parser_usd
        estimate.paid_pages = 0
        estimate.parser_seconds = 0
    return estimate


def _scale_up(found: Survey, estimates: list[Estimate], ports: Ports, *, uses_batch: bool) -> None:
    scale = found.to_do / len(estimates)
    on_demand_usd = scale * sum(each.model_usd for each in estimates)
    found.model_usd = on_demand_usd * prices.BATCH_SHARE if uses_batch else on_demand_usd
    found.usd = scale * sum(each.usd for each in estimates) - on_demand_usd + found.model_usd
    found.measured = len(estimates)
    found.hours = hours(estimates, ports.bda_quotas, is_direct=bool(ports.knowledge_base.direct), scale=scale)
    found.paid_pages = round(scale * sum(each.paid_pages for each in estimates))
