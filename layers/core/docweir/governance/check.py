"""Runs golden cases as their callers, and compares each with its last accepted run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from docweir.errors import UsageError
from docweir.governance import acceptance
from docweir.governance.apply import golden_files
from docweir.governance.golden import Case, Golden, agrees, says
from docweir.governance.results import Accepted, Finding, Result, open_to
from docweir.model import fields
from docweir.model.blocks import Extraction, Value
from docweir.model.policy import Collection, PolicyVersion
from docweir.model.record import Document, Revision, document_id
from docweir.model.visibility import file_access
from docweir.ports import Ports
from docweir.search.search import Hit, Query, reach, search
from docweir.storage.readings import load_extraction


@dataclass
class Run:
    """The result of one `docweir check`."""

    results: list[Result]
    accepted: list[str] | None = None  # the prefixes of the accepted collections; None if the run was not accepted
    left_out: list[str] = field(default_factory=list)  # the keys that were changing, and so were not accepted


def run_check(ports: Ports, suites: Mapping[str, Golden], *, accept: bool = False) -> Run:
    """Run these cases, or if there are none those of the applied policy. With `accept`, accept a run that passes."""
    applied = ports.ledger.policy()
    suites = require_cases(suites or golden_files(ports, applied))
    before = acceptance.snapshot(ports, acceptance.covered_prefixes(applied.policy, suites)) if accept else {}
    results = check(ports, suites, acceptance.last_accepted(ports))
    if not accept or any(result.failures for result in results):
        return Run(results)
    return Run(results, accepted=sorted(before), left_out=acceptance.accept(ports, results, before))


def require_cases(suites: Mapping[str, Golden]) -> Mapping[str, Golden]:
    if not suites:
        raise UsageError('There are no cases to run. Give a golden file, or name one under "golden:" in a collection.')
    return suites


def keys_for_trial(ports: Ports, suites: Mapping[str, Golden], accepted: Accepted) -> list[str]:
    """Return the keys of the documents that a temporary index needs for these cases. It runs the cases to find them."""
    keys: set[str] = set()
    for suite in suites.values():
        for case in suite.cases:
            keys.update(case.keys, accepted.sources.get(case.id, ()))
    # Today's other sources come too, or a case would have nothing to outrank.
    for result in check(ports, suites, accepted):
        keys.update(result.sources)
    return sorted(keys)


def check(ports: Ports, suites: Mapping[str, Golden], accepted: Accepted) -> list[Result]:
    """Return each case's result. A throttle or an outage is raised, and never counts as a failed case."""
    applied = ports.ledger.policy()
    results: list[Result] = []
    for name, suite in suites.items():
        results.extend(accepted.compare(_run_case(ports, applied, name, case)) for case in suite.cases)
    return results


def _run_case(ports: Ports, applied: PolicyVersion, suite: str, case: Case) -> Result:
    policy = applied.policy
    query = Query(text=case.question or "unused", limit=case.limit, **case.caller.model_dump())
    hits = search(ports, query, with_links=False) if case.question else []
    named = ports.ledger.get_many([document_id(key) for key in case.keys])
    documents = {document.key: document for document in named.values()}

    result = Result(suite=suite, name=case.title, id=case.id, policy_version=applied.version)
    for hit in hits:
        result.sources.extend(key for key in hit.keys if key not in result.sources)
        result.revisions.setdefault(hit.key, set()).add(str(hit.metadata["revision"]))
    result.access = {key: open_to(policy.collection(key)) for key in (*result.sources, *documents)}

    for key in case.must_find:
        result.findings.append(_must_find(ports, query, key, documents.get(key), result.sources))
    for words in case.must_say:
        result.findings.append(_must_say(case, words, hits, documents))
    for key in case.must_not_find:
        result.findings.append(_must_not_find(ports, query, key, documents.get(key), policy.collection(key)))
    for key, known in case.fields.items():
        document = documents.get(key)
        result.findings.extend(_fields(ports, key, document, known, hits))
        if document and document.live:
            result.revisions.setdefault(key, set()).add(document.live.id)

    if case.must_not_find and not policy.filters(query.caller):
        result.notes = ["No collection is open to this caller. If a name is misspelt, the case proves nothing."]
    return result


def _why_absent(key: str, document: Document | None) -> str:
    if not document:
        return f"No document has the key {key}."
    return f"{key} is {document.state}. {document.reason or ''}".strip()


def _must_find(ports: Ports, query: Query, key: str, document: Document | None, sources: list[str]) -> Finding:
    finding = Finding(kind="recall", key=key)
    if key in sources:
        return finding
    if not document or not document.live:
        finding.failure = _why_absent(key, document)
        return finding
    hits, _ = reach(ports, query, document)
    if hits:
        finding.failure = f"{key} is not among the first {query.limit} passages."
        finding.blames_content = not document.change
    else:
        finding.failure = f"{key} is out of this caller's reach: see its audience, or `docweir check --reconcile`."
    return finding


def _must_say(case: Case, words: str, hits: list[Hit], documents: dict[str, Document]) -> Finding:
    finding = Finding(kind="recall", key=case.must_find[0])
    passages = [hit for hit in hits if set(hit.keys).intersection(case.must_find)]
    if any(says(hit.text, words) for hit in passages):
        return finding
    found_keys = set().union(*(hit.keys for hit in passages))
    is_settled = all(key in documents and not documents[key].change for key in case.must_find)
    finding.failure = f'No passage that was found of {" or ".join(case.must_find)} says "{words}".'
    finding.blames_content = is_settled and found_keys.issuperset(case.must_find)
    return finding


def _must_not_find(
    ports: Ports, query: Query, key: str, document: Document | None, collection: Collection | None
) -> Finding:
    finding = Finding(kind="access", key=key)
    if not document:
        finding.failure = f"{_why_absent(key, None)} Its absence would prove nothing."
        return finding
    hits, indexed_passages = reach(ports, query, document)
    access = file_access(document, collection, ports.now()) if collection else None
    is_open = access is not None and access.admits(query.caller)
    will_be_indexed = document.wanted or document.is_in_progress or document.awaits_run
    if hits:
        finding.failure = f"This caller can retrieve {key}."
        finding.blames_content = not document.accepted  # it has arrived since the last accepted check
    elif is_open and will_be_indexed:
        finding.failure = f"The policy opens {key} to this caller. Only the index has yet to catch up."
    elif indexed_passages and not document.queue:
        finding.failure = f"Search hides {key}, but the index still gives it to this caller through Retrieve."
    return finding


def _fields(
    ports: Ports, key: str, document: Document | None, known: dict[str, Value], hits: list[Hit]
) -> list[Finding]:
    live = document.live if document else None
    extraction = load_extraction(ports, live.content.blocks) if live else None
    if not document or not live or not extraction:
        why = _why_absent(key, document)
        return [Finding(kind="field", key=key, failure=f"{name} cannot be compared. {why}") for name in known]

    own_hits = [hit for hit in hits if hit.key == key]
    findings = []
    for name, value in known.items():
        finding = Finding(kind="field", key=key)
        readings = _parsed_field(extraction, name, finding) or _metadata_field(live, own_hits, name)
        if not any(agrees(value, reading) for reading in readings):
            finding.failure = f"{name} of {key} is not its known value."
            finding.found = readings[0] if readings else []
            finding.blames_content = not document.change
        findings.append(finding)
    return findings


def _parsed_field(extraction: Extraction, name: str, finding: Finding) -> list[list[Value]]:
    """Return a list with one list of all values that parsers found for this field, or [] if they found none.

    It also sets the document type and the confidence on `finding`.
    """
    parts = [part for part in extraction.parts if fields.named(part.fields, name)]
    types = [part.document_type for part in parts or extraction.parts if part.document_type]
    finding.document_type = types[0] if types else extraction.modality
    parsed = []
    for part in parts:
        parsed.extend(fields.named(part.fields, name))
    confidences = [each.confidence for each in parsed if each.confidence is not None]
    finding.confidence = min(confidences, default=None)
    return [[each.value for each in parsed]] if parsed else []


def _metadata_field(live: Revision, hits: list[Hit], name: str) -> list[list[Value]]:
    """Return each value of this attribute in the revision's and the hits' metadata, each in a list of its own."""
    all_metadata = [live.metadata, *(hit.metadata for hit in hits)]
    return [[metadata[name]] for metadata in all_metadata if name in metadata]
