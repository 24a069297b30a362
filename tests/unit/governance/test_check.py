"""Golden cases, accepted runs and the scheduled check."""

import json
import secrets
from dataclasses import replace

import pytest

from docweir import readers
from docweir.errors import Retry, UsageError
from docweir.governance.acceptance import accept, last_accepted, snapshot
from docweir.governance.apply import apply, golden_files, plan, versions
from docweir.governance.check import check
from docweir.governance.golden import Golden, agrees, says
from docweir.governance.scheduled_check import run_scheduled_check
from docweir.model.blocks import Block, Extraction, Field, Part
from tests.world import CONTEXT, WORLDS, collection, policy

LEAVE, SECRET, INVOICE = "in/leave.md", "in/hr/leave.md", "in/invoice.txt"
CASE = {
    "question": "parental leave weeks",
    "caller": {"tenant": "acme", "audiences": ["staff"]},
    "must_find": [LEAVE],
    "must_say": ["20 Weeks"],
    "must_not_find": [SECRET],
    "limit": 1,
}
in_both_modes = pytest.mark.parametrize("world", WORLDS, indirect=True)


@pytest.fixture
def world(request):
    with WORLDS[getattr(request, "param", "local")]() as made:
        yield made


def put(world, key, text):
    world.upload(key, text)
    world.drain()


def govern(world, *cases, hr="hr", more=(), **settings):
    collections = collection(golden="g", **settings), collection("in/hr/", audience=hr), *more
    apply(world.ports, plan(world.ports, policy(*collections), {"g": Golden(cases=cases)}), "tester")
    world.drain()


def run(world, case=CASE):
    [result] = check(world.ports, {"g": Golden(cases=[case])}, last_accepted(world.ports))
    return result


def failures(world, case=CASE):
    return [finding.failure for finding in run(world, case).failures]


@pytest.fixture
def corpus(world):
    govern(world, CASE, on_failed_check="rollback", rollback_owner="duty@example.com")
    world.upload(SECRET, "Exceptions can reach 32.")
    put(world, LEAVE, "Parental leave lasts 20 weeks, for everybody here.")
    return world


@in_both_modes
def test_a_widened_audience_fails_although_the_source_does_not_rank(corpus):
    assert failures(corpus) == []
    accept(corpus.ports, [run(corpus)], snapshot(corpus.ports, ["in/"]))
    govern(corpus, CASE, hr="staff")
    result = run(corpus)
    assert (result.sources, result.passed) == ([LEAVE], False)
    assert failures(corpus) == [f"This caller can retrieve {SECRET}."]
    assert result.access_changes == [f"{SECRET} was open to acme: hr, and is now open to acme: staff."]


@in_both_modes
def test_a_widened_audience_fails_before_the_index_has_caught_up(corpus):
    corpus.apply(collection(), collection("in/hr/"))
    assert ["yet to catch up" in failure for failure in failures(corpus)] == [True]


def test_a_source_that_no_case_names_fails_when_a_wider_audience_brings_it_in(corpus):
    case = CASE | {"must_not_find": [], "limit": 5}
    accept(corpus.ports, [run(corpus, case)], snapshot(corpus.ports, ["in/"]))
    govern(corpus, case, hr="staff")
    put(corpus, "in/new.md", "Bicycles.")
    assert run(corpus, case).access_changes == [f"{SECRET} was open to acme: hr, and is now open to acme: staff."]
    accept(corpus.ports, [run(corpus, case)], snapshot(corpus.ports, ["in/"]))
    assert run(corpus, case).passed


def test_a_caller_who_could_find_nothing_is_refused_or_pointed_out(corpus):
    case = {"question": "leave", "must_not_find": [LEAVE]}
    with pytest.raises(ValueError, match="needs a caller"):
        run(corpus, case)
    assert "misspelt" in run(corpus, case | {"caller": {"tenant": "acme", "audiences": ["staf"]}}).notes[0]
    assert run(corpus).notes == []


@pytest.mark.parametrize(
    ("text", "words", "is_said"),
    [
        ("It is 20\nWeeks.", "20 weeks", True),
        ("JPY24,000, or 5.", "24,000", True),
        ("育児休業は20週間です", "20週", True),
        ("It is 120 weeks.", "20 weeks", False),
        ("It is 2.5 days.", "5 days", False),
        ("JPY 24,000,000", "24,000", False),
        ("Leave is unpaid.", "paid", False),
    ],
)
def test_only_whole_words_and_numbers_are_said(text, words, is_said):
    assert says(text, words) == is_said


def test_a_leak_that_only_direct_callers_would_see_fails(corpus):
    secret = corpus.document(SECRET)
    corpus.plant("stray", "Exceptions.", secret.live.metadata | {"audience": "staff"})
    assert ["through Retrieve" in failure for failure in failures(corpus)] == [True]


def test_a_mistyped_key_cannot_pass(corpus):
    typos = CASE | {"must_find": ["in/x"], "must_say": [], "must_not_find": ["in/y"], "fields": {"in/z": {"a": 1}}}
    assert ["No document has the key" in failure for failure in failures(corpus, typos)] == [True] * 3


def test_sources_are_compared_with_the_accepted_run(corpus):
    accept(corpus.ports, [run(corpus)], snapshot(corpus.ports, ["in/"]))
    put(corpus, "in/rival.md", "parental leave weeks")
    result = run(corpus)
    assert (result.new_sources, result.lost_sources) == (["in/rival.md"], [LEAVE])
    assert result.failures[0].failure == f"{LEAVE} is not among the first 1 passages."


@in_both_modes
def test_a_failing_scheduled_check_rolls_back_and_tells_the_rollback_owner(corpus):
    notices = []
    corpus.ports = replace(corpus.ports, notify=notices.append)
    assert run_scheduled_check(corpus.ports).accepted == ["in/"]
    put(corpus, "in/other.md", "Bicycles.")
    assert run_scheduled_check(corpus.ports).accepted == ["in/"]
    put(corpus, LEAVE, "Parental leave lasts 2 weeks.")
    assert run_scheduled_check(corpus.ports).rolled_back == {"in/": [LEAVE]}
    assert [(notice.key, notice.owner) for notice in notices] == [(LEAVE, "duty@example.com")]
    corpus.drain()
    assert [result.passed for result in run_scheduled_check(corpus.ports).results] == [True]


def test_a_new_document_that_crowds_a_source_out_is_rolled_back(corpus):
    run_scheduled_check(corpus.ports)
    put(corpus, "in/rival.md", "parental leave weeks")
    assert run_scheduled_check(corpus.ports).rolled_back == {"in/": ["in/rival.md"]}
    assert failures(corpus) == []


def test_a_rollback_is_not_repeated_until_a_check_has_passed(corpus):
    run_scheduled_check(corpus.ports)
    for expected in ({"in/": [LEAVE]}, {}):
        put(corpus, LEAVE, f"Parental leave lasts {len(expected)} weeks.")
        assert run_scheduled_check(corpus.ports).rolled_back == expected
    put(corpus, LEAVE, "Parental leave is 20 weeks.")
    assert run_scheduled_check(corpus.ports).accepted == ["in/"]
    put(corpus, LEAVE, "Parental leave lasts 3 weeks.")
    assert run_scheduled_check(corpus.ports).rolled_back == {"in/": [LEAVE]}


@pytest.mark.parametrize("cause", ["throttle", "empty index", "deletion", "new case", "other collection", "alarm only"])
def test_what_content_did_not_cause_is_not_rolled_back(corpus, monkeypatch, cause):
    def throttled(*_):
        raise Retry("Throttled.")

    run_scheduled_check(corpus.ports)
    put(corpus, "in/added.md", "Bicycles.")
    if cause in ("throttle", "empty index"):
        retrieve = throttled if cause == "throttle" else lambda *_: []
        monkeypatch.setattr(type(corpus.ports.knowledge_base), "retrieve", retrieve)
        monkeypatch.setattr(type(corpus.ports.knowledge_base), "retrieve_by_keywords", retrieve)
    elif cause == "deletion":
        corpus.delete(LEAVE)
    elif cause == "new case":
        govern(corpus, CASE | {"must_say": ["26 weeks"]}, on_failed_check="rollback")
    elif cause == "other collection":
        govern(corpus, CASE, on_failed_check="rollback", more=[collection("in/news/")])
        put(corpus, "in/news/rival.md", "parental leave weeks")
    else:
        govern(corpus, CASE)
        put(corpus, LEAVE, "Parental leave lasts 2 weeks.")
    if cause == "throttle":
        with pytest.raises(Retry):
            run_scheduled_check(corpus.ports)
    else:
        assert not run_scheduled_check(corpus.ports).results[0].passed
    assert corpus.document("in/added.md").state == "live"


def test_a_confident_wrong_field_is_a_metric_by_document_type_and_stays_out_of_the_log(
    aws, monkeypatch, capsys, caplog
):
    def read(path, *_):
        fields = [Field("total", float(path.read_text()), 0.99), Field("seller.name", "Acme  Ltd", 0.99)]
        return Extraction([Block("paragraph", path.read_text())], parts=[Part("bda", "invoice", 1, fields=fields)])

    monkeypatch.setattr(readers, "read", read)
    monkeypatch.setenv("POWERTOOLS_METRICS_NAMESPACE", "docweir")
    from functions.check import app

    monkeypatch.setattr(app, "function_ports", lambda: aws.ports)
    govern(aws, {"fields": {INVOICE: {"total": "1250.50", "seller.name": "acme ltd"}}})
    put(aws, INVOICE, "1250.5")
    assert app.handler({}, CONTEXT)["drift"] == {"invoice": 0}
    put(aws, INVOICE, "125050")
    capsys.readouterr()
    assert app.handler({}, CONTEXT)["failed"] == 1
    printed = capsys.readouterr().out
    by_type, totals = (json.loads(line) for line in printed.splitlines() if '"_aws"' in line)
    assert (by_type["document_type"], by_type["FieldDriftPercent"]) == ("invoice", [50])
    assert (totals["DriftedFields"], totals["FailedCases"]) == ([1], [1])
    assert "125050" not in printed + str([vars(record) for record in caplog.records])


def test_a_field_reports_its_lowest_confidence_even_if_that_is_zero(aws, monkeypatch):
    fields = [Field("total", 5, 0.99), Field("total", 5, 0.0)]
    extraction = Extraction([Block("paragraph", "Five.")], parts=[Part("bda", "invoice", 1, fields=fields)])
    monkeypatch.setattr(readers, "read", lambda *_: extraction)
    govern(aws, {"fields": {INVOICE: {"total": "5"}}})
    put(aws, INVOICE, "Five.")
    [finding] = run_scheduled_check(aws.ports).results[0].findings
    assert finding.confidence == 0


@pytest.mark.parametrize(
    ("known", "found", "is_same"),
    [
        ("12.50", [12.5], True),
        ("O'Neill Caf\u00e9", ["O’Neill Cafe\u0301"], True),
        ("true", [True], True),
        (["b", "A"], ["a", "b"], True),
        (["1", "2.0"], [2, 1], True),
        ("007", ["7"], False),
        ("2026-01-02", ["2026-02-01"], False),
        ("a", ["a", "b"], False),
        (1, [True], False),
        ([], [], False),
    ],
)
def test_values_agree_only_when_they_mean_the_same(known, found, is_same):
    assert agrees(known, found) == is_same


def test_new_cases_or_owners_make_a_version_and_restart_no_document(corpus):
    generation = corpus.document(LEAVE).generation
    for _ in range(2):
        govern(corpus, CASE | {"limit": 2}, freshness="1h", owner="new@example.com")
    assert corpus.document(LEAVE).generation == generation
    kept = [(each.version, golden_files(corpus.ports, each)["g"].cases[0].limit) for each in versions(corpus.ports)]
    assert kept == [(1, 1), (2, 2)]


def test_golden_cases_do_not_count_against_the_ledgers_item(aws):
    govern(aws, *({"question": secrets.token_hex(400), "must_find": [LEAVE]} for _ in range(1200)))
    assert len(golden_files(aws.ports, aws.ports.ledger.policy())["g"].cases) == 1200
    with pytest.raises(UsageError, match="the ledger takes"):
        aws.apply(collection(purpose=secrets.token_hex(400_000)))
