"""Files that need a parser, through the deployed stack. They all go at once, to share the syncs and the one poll."""

import json
from types import SimpleNamespace

import pytest

from docweir.model.files import MAX_COPIED_BYTES
from docweir.model.record import document_id
from docweir.readers.bda import read_bda
from tests.deployed.stack import eventually
from tests.doubles.bda import CROP
from tests.doubles.jobs import page_texts, scanned_words
from tests.media import audio, padded_video, pdf, picture, video, writing

FIRST, LAST, JAPANESE = "The lease starts in March.", "The deposit is returned in full.", "契約は三月に始まります。"
LARGE_BYTES = MAX_COPIED_BYTES + 1
FILES = {
    "lost.mp4": video,
    "repeated.pdf": lambda: pdf(FIRST, 501, LAST),
    "early.png": picture,
    "prompt.wav": audio,
    "failed.pdf": lambda: pdf(502),
    "deleted.pdf": lambda: pdf(503),
    "foreign.pdf": lambda: pdf(JAPANESE, 504),
    "foreign-scan.pdf": lambda: pdf(writing()),
    "capped/a.pdf": lambda: pdf(506),
    "textract/form.pdf": lambda: pdf(FIRST, 505),
    "invoices/packet.pdf": lambda: pdf("Invoice for tiles, total: 120", "A covering letter."),
    "receipts/a.pdf": lambda: pdf("A receipt for glue, total: 7"),
    "media/photo.png": picture,
    "media/call.wav": audio,
    "media/lesson.mp4": video,
    "large.mp4": lambda: padded_video(LARGE_BYTES).ljust(LARGE_BYTES, b"\0"),
}
MEDIA_BLUEPRINTS = {
    "image_blueprint": "site-photo",
    "audio_blueprint": "support-call",
    "video_blueprint": "training-video",
}


def key(name):
    return f"parsers/{name}"


def policy(folder, **prefixes):
    common = {"tenant": "default", "audience": "private", "owner": "parsers@example.com", "purpose": "Testing"}
    common |= {"trust": "unreviewed", "retention": "forever"}
    own = [common | {"prefix": key(f"{name}/")} | settings for name, settings in prefixes.items()]
    (folder / "parsers.yaml").write_text(json.dumps({"collections": [common | {"prefix": ""}, *own]}))
    return folder / "parsers.yaml"


def listen(stack):
    """A queue that hears of held files in both ways."""
    sqs = stack.client("sqs")
    url = sqs.create_queue(QueueName="held")["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    senders = {"Service": ["sns.amazonaws.com", "events.amazonaws.com"]}
    allow = {"Effect": "Allow", "Principal": senders, "Action": "sqs:SendMessage", "Resource": arn}
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": json.dumps({"Statement": [allow]})})
    only = {"FilterPolicy": '{"owner": ["parsers@example.com"]}', "RawMessageDelivery": "true"}
    stack.client("sns").subscribe(TopicArn=stack.outputs["HeldTopic"], Protocol="sqs", Endpoint=arn, Attributes=only)
    stack.client("events").put_rule(Name="held", EventPattern='{"source": ["docweir"]}')
    stack.client("events").put_targets(Rule="held", Targets=[{"Id": "queue", "Arn": arn}])
    return url


def read_files(stack, patch):
    """Returns each file's record, and the job that is still running for the deleted one."""
    bda, textract = stack.bda, stack.textract
    at_once = [document_id(key(name)) for name in ("early.png", "invoices/packet.pdf", "foreign-scan.pdf")]
    patch.setattr(bda, "on_start", lambda job: setattr(job, "ends_when_polled", job.key.split("/")[1] in at_once))
    patch.setattr(textract, "on_start", lambda job: None)
    patch.setattr(stack.model, "answer", lambda request: "読み取った文章です。")
    patch.setattr(bda, "throttles", 2)
    for name, make in FILES.items():
        stack.upload(key(name), make())

    def waiting(name, double=bda):
        document = stack.wait(
            key(name), lambda document: document.processing.parsing and document.processing.parsing.task_token
        )
        [job] = double.of(document.id)
        return job

    bda.finish(waiting("lost.mp4"), events=0)
    bda.finish(waiting("repeated.pdf"), events=3)
    bda.finish(waiting("prompt.wav"))
    bda.finish(waiting("failed.pdf"), "ServiceError", "An internal error occurred.")
    textract.finish(waiting("textract/form.pdf", textract), events=2)
    textract.finish(waiting("receipts/a.pdf", textract))
    for name in ("media/photo.png", "media/call.wav", "media/lesson.mp4", "large.mp4"):
        bda.finish(waiting(name))
    late = waiting("deleted.pdf")
    stack.delete(key("deleted.pdf"))
    documents = {name: stack.settled(key(name)) for name in FILES if name != "lost.mp4"}
    with stack.faults(timeout_pace=0):  # the poll is due at once
        documents["lost.mp4"] = stack.settled(key("lost.mp4"))
        stack.wait_until_idle()
    return documents, late


@pytest.fixture(scope="module")
def run(deployment, pytestconfig):
    stack, queue = deployment, listen(deployment)
    promoted = stack.docweir("blueprint", "promote", pytestconfig.rootpath / "blueprints/invoice.json")
    invoices = {"parsing": {"blueprints": ["invoice"]}, "field_metadata": {"total": "total"}}
    collections = {"textract": {"parser": "textract"}, "invoices": invoices, "capped": {"spend_cap": 0}}
    for name in MEDIA_BLUEPRINTS.values():
        stack.docweir("blueprint", "promote", pytestconfig.rootpath / f"blueprints/{name}.json")
    fields = {name: name for name in ("setting", "reason", "step")}
    collections["media"] = {"parsing": MEDIA_BLUEPRINTS, "field_metadata": fields}
    collections["receipts"] = {"parsing": {"expenses": True}, "field_metadata": {"total": "total"}}
    stack.apply(policy(stack.folder, **collections))
    with pytest.MonkeyPatch.context() as patch:
        documents, late = read_files(stack, patch)
    yield SimpleNamespace(documents=documents, late=late, queue=queue, promoted=promoted)
    # Other tests read the whole inbox again, and the emulator keeps it in memory.
    large = documents["large.mp4"]
    stack.client("s3").delete_object(Bucket=stack.inbox, Key=large.key, VersionId=large.source.version)
    stack.delete(large.key)
    stack.settled(large.key)
    stack.bda.of(large.id)[0].body = b""


def timeouts(stack, document):
    """How many of its waits were ended by the poll and not by an event."""
    machine = stack.outputs["DocumentMachine"].replace(":stateMachine:", ":execution:")
    history = stack.client("stepfunctions").get_execution_history(
        executionArn=f"{machine}:{document.id}-{document.generation}"
    )
    return sum("States.Timeout" in json.dumps(event, default=str) for event in history["events"])


def test_a_mixed_pdf_pays_once_for_its_scan_although_the_event_repeats(stack, run):
    document = run.documents["repeated.pdf"]
    [job] = stack.bda.of(document.id)
    assert page_texts(job.body) == [scanned_words(501)]
    text = stack.text(document.key)
    assert text.index(FIRST) < text.index(scanned_words(501)) < text.index(LAST)


def test_a_hit_names_the_figure_that_the_parser_cut_out(stack, run):
    document = run.documents["repeated.pdf"]
    only = json.dumps({"equals": {"key": "source_id", "value": document.id}})
    [figure] = {figure for hit in stack.docweir("search", "stamp", "--filter", only) for figure in hit["figures"]}
    assert stack.client("s3").get_object(Bucket=stack.ids["WorkBucket"], Key=figure)["Body"].read() == CROP


@pytest.mark.parametrize(("name", "modality"), [("early.png", "image"), ("prompt.wav", "audio"), ("lost.mp4", "video")])
def test_media_go_live_whether_the_event_is_early_prompt_or_lost(stack, run, name, modality):
    document = run.documents[name]
    assert (document.state, len(stack.bda.of(document.id))) == ("live", 1)
    assert bool(timeouts(stack, document)) == (name == "lost.mp4")
    reply = read_bda([(stack.bda.scene(modality), None)])
    chunks = stack.chunks(document.key)
    assert set(reply.blocks[-1].text.split()) <= set(stack.text(document.key).split())
    assert chunks[-1].metadata["modality"] == modality
    assert ("start_seconds" in chunks[-1].metadata) == (modality != "image")
    assert reply.attributes.items() <= chunks[-1].metadata.items()


def test_textracts_notice_resumes_its_file(stack, run):
    form = run.documents["textract/form.pdf"]
    assert scanned_words(505) in stack.text(form.key)
    assert (len(stack.textract.of(form.id)), timeouts(stack, form)) == (1, 0)


def test_a_scan_in_a_file_of_another_script_goes_only_to_the_model(stack, run):
    foreign = run.documents["foreign.pdf"]
    assert "読み取った文章です。" in stack.text(foreign.key)
    assert stack.bda.of(foreign.id) == []


def test_the_models_second_look_replaces_a_misread_scan(stack, run):
    text = stack.text(key("foreign-scan.pdf"))
    assert "読み取った文章です。" in text
    assert scanned_words(600) not in text


def test_a_file_over_the_cap_costs_nothing_until_it_is_approved(stack, run):
    document = run.documents["capped/a.pdf"]
    assert (document.held.code, stack.bda.of(document.id)) == ("spend-cap", [])
    stack.docweir("review", "approve", document.key)
    assert stack.wait(document.key, lambda latest: latest.wanted)
    assert len(stack.bda.of(document.id)) == 1


def test_a_promoted_blueprint_gives_metadata(stack, run):
    assert run.promoted == [{"blueprint": "invoice", "version": "1"}]
    assert stack.chunks(key("invoices/packet.pdf"))[0].metadata["total"] == "120"


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [("photo.png", "setting", "indoors"), ("call.wav", "reason", "fault"), ("lesson.mp4", "step", "step")],
)
def test_the_blueprint_of_a_picture_or_a_recording_gives_metadata(stack, run, name, field, value):
    assert stack.chunks(key(f"media/{name}"))[0].metadata[field] == value


def test_textracts_expense_analysis_gives_metadata(stack, run):
    receipt = run.documents["receipts/a.pdf"]
    assert stack.chunks(receipt.key)[0].metadata["total"] == "7"
    assert timeouts(stack, receipt) == 0


def test_a_large_video_reaches_the_parser_through_a_copy_inside_s3(stack, run):
    large = run.documents["large.mp4"]
    [job] = stack.bda.of(large.id)
    assert (large.state, len(job.body)) == ("live", LARGE_BYTES)
    writes = {call["operation"] for call in stack.lines("calls") if call["params"].get("Key") == job.key}
    assert writes == {"CreateMultipartUpload", "UploadPartCopy", "CompleteMultipartUpload", "DeleteObject"}


def test_a_trial_compares_both_stages_with_the_labels(stack, run, pytestconfig):
    schema = json.loads((pytestconfig.rootpath / "blueprints/invoice.json").read_text())
    schema["properties"]["discount"] = schema["properties"]["total"]
    (stack.folder / "invoice.json").write_text(json.dumps(schema))
    (stack.folder / "a.pdf").write_bytes(pdf("Invoice for tiles, total: 120 discount: 5"))
    (stack.folder / "a.pdf.labels.json").write_text('{"total": 120, "discount": 5}')
    rows = [row for row in stack.docweir("blueprint", "try", "invoice.json", "a.pdf") if row["label"]]
    verdicts = {row["field"]: (row["development"]["right"], row["live"]["right"]) for row in rows}
    assert verdicts == {"total": (True, True), "discount": (True, False)}
    assert not stack.client("s3").list_objects_v2(Bucket=stack.ids["WorkBucket"], Prefix="trials/")["KeyCount"]


def test_a_failed_job_is_announced_on_the_topic_and_on_the_event_bus(stack, run):
    document = run.documents["failed.pdf"]
    assert (document.held.code, timeouts(stack, document)) == ("parser-failed", 0)
    heard = []

    def both():
        messages = stack.client("sqs").receive_message(QueueUrl=run.queue, MaxNumberOfMessages=10).get("Messages", [])
        heard.extend(json.loads(message["Body"]) for message in messages if document.id in message["Body"])
        return len(heard) == 2

    eventually(both, "a notice and an event")
    assert sorted("detail" in each for each in heard) == [False, True]
    assert all(each.get("detail", each)["held"]["repair"] == document.held.repair for each in heard)


def test_a_retry_starts_a_new_job_for_a_failed_one(stack, run):
    document = run.documents["failed.pdf"]
    stack.docweir("retry", document.key)
    assert stack.wait(document.key, lambda latest: latest.wanted)
    assert len(stack.bda.of(document.id)) == 2


def test_a_job_that_ends_after_the_deletion_leaves_nothing(stack, run):
    assert run.documents["deleted.pdf"].state == "deleted"
    stack.bda.finish(run.late, events=0)
    assert stack.stored(key("deleted.pdf"))
    stack.bda.finish(run.late, "Success")
    eventually(lambda: not stack.stored(key("deleted.pdf")), "the purge")
