"""One eventful day on the stack. Its log has all that the dashboard, the alarms and the runbook name, and no text."""

import base64
import gzip
import io
import json
import re
import zipfile
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml

from docweir.model.policy import NO_POLICY
from docweir.model.record import document_id, published_key
from scripts.local import sample
from scripts.toolchain import ROOT
from tests.deployed.stack import eventually, note, whole_lines
from tests.doubles.jobs import scanned_words
from tests.examples import blocks
from tests.media import pdf

SECRET = "zanzibar"
SCAN, PLAIN, REFUSED = "seen/scan.pdf", "seen/plain.md", "seen/refused.md"
GUARDED = "seen/guarded/note.md"
WARNING = "Resource not processed due to a service exception."
_QUERY_WORDS = "filter fields stats sort by as and in like asc desc"


def broken_word_file():
    with zipfile.ZipFile(body := io.BytesIO(), "w") as package:
        package.writestr("word/document.xml", f"<{SECRET}>{SECRET}</unclosed>")
    return body.getvalue()


def sidecar(value):
    return json.dumps({"metadataAttributes": {"topic": value}})


FILES = {
    f"{PLAIN}.metadata.json": sidecar(SECRET),
    PLAIN: note(SECRET),
    GUARDED: note("walruses"),
    SCAN: pdf(f"A typed page about {SECRET}.", 777),
    REFUSED: note(f"{SECRET} and hemlock"),
    "seen/page.html": f"<title>{SECRET}</title><h1>{SECRET}</h1><p>All about {SECRET}.</p>",
    "seen/table.csv": f"{SECRET},b\n{SECRET},2\n",
    "seen/mail.eml": f"From: a@example.com\nSubject: {SECRET}\n\nAbout {SECRET}.\n",
    "seen/broken.docx": broken_word_file(),
    "seen/broken.pdf": f"%PDF-1.7\n{SECRET} obj << /{SECRET}",
    "seen/program.exe": b"MZ\x90\x00\x00" + SECRET.encode(),
    "seen/odd.md.metadata.json": sidecar({SECRET: SECRET}),
    "seen/odd.md": note(SECRET),
    "seen/torn.md.metadata.json": sidecar(SECRET)[:-3],
    "seen/torn.md": note(SECRET),
    "seen/model/whole.pdf": pdf(778),
    "seen/model/cut.pdf": pdf(779),
}


def apply_policy(stack):
    """Other tests share the stack, so all else stays as it is with no policy."""
    everything, *others = NO_POLICY.policy.model_dump(exclude_defaults=True)["collections"]
    seen = everything | {"prefix": "seen/", "freshness": "1h", "golden": "seen-golden.yaml"}
    case = {"name": "plain", "question": SECRET, "must_find": [PLAIN], "must_say": [f"no {SECRET}"]}
    by_model = everything | {"prefix": "seen/model/", "parser": "model"}
    guarded = everything | {"prefix": "seen/guarded/", "golden": "seen-guard.yaml", "on_failed_check": "rollback"}
    files = {
        "seen.yaml": {"collections": [everything, *others, seen, by_model, guarded]},
        "seen-guard.yaml": {"cases": [{"question": "walruses", "must_find": [GUARDED], "must_say": ["walruses"]}]},
        "seen-golden.yaml": {"cases": [case | {"fields": {PLAIN: {"topic": f"not {SECRET}"}}}]},
    }
    for name, content in files.items():
        (stack.folder / name).write_text(yaml.safe_dump(content))
    stack.apply("seen.yaml")


def log_a_warning(stack, key):
    """As the subscription filter would, which ministack does not run."""
    uri = f"s3://{stack.outputs['WorkBucket']}/{published_key(document_id(key))}"
    event = {"ingestion_job_id": "JOB", "status": "RESOURCE_IGNORED", "status_reasons": [WARNING]}
    event["document_location"] = {"type": "S3", "s3_location": {"uri": uri}}
    line = json.dumps({"event_timestamp": 1798880400000, "level": "WARN", "event": event})
    batch = json.dumps({"messageType": "DATA_MESSAGE", "logEvents": [{"id": "1", "timestamp": 1, "message": line}]})
    stack.invoke("ReasonsFunction", {"awslogs": {"data": base64.b64encode(gzip.compress(batch.encode())).decode()}})


def ingest(stack):
    answers = iter([(f"Half of {SECRET}", "max_tokens")])
    stack.model.answer = lambda request: next(answers, f"The model says {SECRET}.")
    stack.bedrock.refuse("hemlock", "The file is too long.")
    for key, body in FILES.items():
        stack.upload(key, body)
    for key in (key for key in FILES if not key.endswith(".json")):
        stack.settled(key)
    stack.bda.confidence = 0.4
    stack.upload("seen/blurred.pdf", pdf(780))
    stack.settled("seen/blurred.pdf")
    log_a_warning(stack, REFUSED)


def ask(stack):
    query = {"query": SECRET, "tenant": "default", "audiences": ["private"], "limit": 100}
    with stack.bedrock.paused():
        stack.delete("seen/page.html")
        stack.wait("seen/page.html", lambda document: not document.source)
        stack.invoke("SearchFunction", query | {"answer": True})
    stack.settled("seen/page.html")
    with mock.patch.object(stack.bedrock.index, "text_search", "BUILDING"):
        assert stack.invoke("SearchFunction", query)["hits"]
    with pytest.raises(AssertionError, match="ValidationError"):
        stack.invoke("SearchFunction", query | {"limit": SECRET})
    with pytest.raises(AssertionError, match="ValidationError"):
        stack.invoke("GateFunction", {"id": document_id(PLAIN), "generation": "first"})
    for name in ("check", "reconcile"):
        stack.invoke(f"{name.title()}Function", sample(name))


def repair(stack):
    """A rollback, a lag and a repair. Their metrics are sent only when they are not zero."""
    stack.upload(GUARDED, note(SECRET))
    stack.settled(GUARDED)
    stack.invoke("CheckFunction", sample("check"))
    stack.wait_until_idle()
    with stack.bedrock.paused():
        stack.upload("seen/slow.md", note(SECRET))
        stack.wait("seen/slow.md", lambda document: document.change)
        with stack.losing_events():
            stack.upload("seen/unheard.md", note(SECRET))
        stack.invoke("ReconcileFunction", sample("reconcile"))
    stack.settled("seen/unheard.md")


def fail_syncs(stack):
    stack.wait_until_idle()
    errors = len(stack.errors())
    stack.bedrock.fail_next_job("The role cannot be assumed.")
    stack.bedrock.refuse("nightshade", "Too many requests")
    stack.upload("seen/late.md", note(f"{SECRET} and nightshade"))
    eventually(lambda: any(each["errorType"] == "Misconfigured" for each in stack.errors()[errors:]), "the job to fail")
    stack.invoke("TickFunction", sample("tick"))
    stack.wait("seen/late.md", lambda document: document.index.lane == "retry")
    stack.delete("seen/late.md")
    stack.settled("seen/late.md")
    stack.wait_until_idle()


@pytest.fixture(scope="module")
def day(deployment):
    stack, log = deployment, deployment.folder / "functions.log"
    start, usual = log.stat().st_size if log.exists() else 0, (stack.model.answer, stack.bda.confidence)
    try:
        for part in (apply_policy, ingest, ask, repair, fail_syncs):
            part(stack)
    finally:
        stack.model.answer, stack.bda.confidence = usual
    text = "\n".join(whole_lines(log, start))
    lines = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    [name] = (each["DashboardName"] for each in stack.client("cloudwatch").list_dashboards()["DashboardEntries"])
    body = json.loads(stack.client("cloudwatch").get_dashboard(DashboardName=name)["DashboardBody"])
    return SimpleNamespace(text=text, lines=lines, panels=[widget["properties"] for widget in body["widgets"]])


def alarms(stack):
    return [record["Properties"] for record in stack.recorded("::Alarm")]


def watched(alarm):
    stats = [each["MetricStat"]["Metric"] for each in alarm.get("Metrics", ()) if "MetricStat" in each]
    for metric in stats or [alarm]:
        dimensions = [part for each in metric["Dimensions"] for part in (each["Name"], each["Value"])]
        yield metric["Namespace"], metric["MetricName"], *dimensions


def test_every_metric_that_is_named_is_emitted_and_no_other_is_paid_for(stack, day):
    emitted = {
        (group["Namespace"], metric["Name"], *(part for name in names for part in (name, line[name])))
        for line in day.lines
        for group in line.get("_aws", {}).get("CloudWatchMetrics", ())
        for metric in group["Metrics"]
        for names in group["Dimensions"]
    }
    drawn = {tuple(row[:4]) for panel in day.panels for row in panel.get("metrics", ())}
    alarmed = {metric for alarm in alarms(stack) for metric in watched(alarm) if not metric[0].startswith("AWS/")}
    assert drawn | alarmed == {metric for metric in emitted if metric[1] != "FieldDriftPercent"}


def test_every_alarm_tells_the_topic_watches_a_real_resource_and_is_in_the_runbook(stack):
    for alarm in alarms(stack):
        assert alarm["AlarmActions"] == [stack.outputs["AlarmTopic"]]
        for namespace, _, _, resource in watched(alarm):
            assert not namespace.startswith("AWS/") or any(each.endswith(resource) for each in stack.ids.values())
    documented = re.findall(r"`(\w+Alarm)`", (ROOT / "docs/how-to/operate.md").read_text())
    assert {record["LogicalId"] for record in stack.recorded("::Alarm")} == set(documented)


def test_every_field_that_a_query_names_is_on_the_lines_that_it_selects(stack, day):
    runbook = blocks("operate.md#runbook", "text")
    panels = [panel["query"] for panel in day.panels if "query" in panel]
    assert runbook and panels
    for query in runbook + [each.removeprefix(f"SOURCE '{stack.ids['Logs']}' |") for each in panels]:
        selection = re.search(r"filter message (?:=|in) (\[.*?\]|'.*?')", query)
        messages = set(re.findall(r"'(.*?)'", selection[1])) if selection else set()
        lines = [line for line in day.lines if not messages or line.get("message") in messages]
        assert messages <= {line.get("message") for line in lines}, query
        # What is left without strings, functions, built-in fields, numbers and the query's own names.
        words = set(re.findall(r"\w+", re.sub(r"'.*?'|\w+\(|@\w+|\b\d\w*", " ", query)))
        fields = words - set(_QUERY_WORDS.split()) - set(re.findall(r" as (\w+)", query))
        assert fields - {"xray_trace_id"} <= {field for line in lines for field in line}, query  # only Lambda gives it


def test_one_id_follows_a_document_from_intake_to_live(stack, day):
    functions = {physical: logical.removesuffix("Function") for logical, physical in stack.ids.items()}
    lines = [line for line in day.lines if line.get("document") == document_id(SCAN)]
    passed = {functions.get(line["function_name"]) for line in lines}
    assert passed >= {"Intake", "Extract", "Resume", "Gate", "Stage", "Publish", "Settle", "Confirm"}
    jobs = {line["message"]: line["job"] for line in lines if "job" in line}
    assert jobs == dict.fromkeys(("Chunked", "Job ended", "Live"), stack.document(SCAN).index.job)
    assert {line["route"]: line["usd"] for line in lines if "route" in line} == {"reader": 0, "bda": 0.01}


def test_no_text_is_in_the_log(stack, day):
    assert SECRET in stack.text(PLAIN) and scanned_words(777) in stack.text(SCAN)
    assert {"bad-sidecar", "damaged", "pages-unread", "weak-words"} <= {line.get("code") for line in day.lines}
    assert [line for line in day.text.splitlines() if SECRET in line.lower() or scanned_words(777) in line] == []


def test_bedrocks_log_is_delivered_and_status_shows_its_reason(stack, day):
    source = stack.properties("DeliverySource")
    assert (source["LogType"], source["ResourceArn"].rpartition("/")[2]) == (
        "APPLICATION_LOGS",
        stack.outputs["KnowledgeBaseId"],
    )
    group = stack.ids["BedrockLogs"]
    assert group in stack.properties("DeliveryDestination")["DestinationResourceArn"]
    [subscription] = stack.client("logs").describe_subscription_filters(logGroupName=group)["subscriptionFilters"]
    assert subscription["destinationArn"].endswith(stack.ids["ReasonsFunction"])
    [status] = stack.docweir("status", REFUSED)
    assert status["record"]["history"][-1]["what"].endswith(WARNING)
