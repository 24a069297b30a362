"""Files through the real steps and adapters, to the doubles of the parsers and back."""

import io
import json
from dataclasses import replace

import boto3
import docx
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from docweir import readers
from docweir.aws.client import client
from docweir.aws.notices import notify
from docweir.errors import Misconfigured, Retry, UsageError
from docweir.model.record import STALL_SECONDS, Held, Notice
from docweir.parsers.laptop import media
from docweir.parsers.stack import bda
from docweir.pipeline.extract import extract
from docweir.pipeline.waiting import park, wake
from docweir.readers.textract import read_textract_reply
from docweir.recovery.stalled import recover_stalled
from docweir.review import decisions as review
from docweir.runtime.stack import build_ports
from docweir.search.search import Query, search
from docweir.settings import StackSettings
from docweir.storage.readings import load_reading, stored_keys
from tests.doubles.bda import CROP
from tests.doubles.jobs import page_texts, scanned_words
from tests.doubles.server import ServiceError, invalid
from tests.media import audio, pdf, picture, writing
from tests.world import collection

pytestmark = pytest.mark.slow

KEY = "in/a.pdf"
FIRST, LAST = "The lease starts in March.", "The deposit is returned in full."
ARABIC = "يبدأ العقد في مارس."
JAPANESE = "契約は三月に始まります。"
MIXED = pdf(FIRST, 501, LAST, 502)


def read(world, body=None, key=KEY):
    if body:
        world.upload(key, body)
    world.read()
    return world.document(key)


def extraction(world, key=KEY):
    return load_reading(world.ports, world.document(key).content.blocks)


def paragraphs(world, key=KEY):
    return [(block.page, block.text) for block in extraction(world, key).blocks if block.kind == "paragraph"]


def restack(world, **variables):
    world.ports = replace(build_ports(StackSettings.model_validate(world.stack | variables)), machines=world.agenda)


def keep_running(double):
    double.on_start = lambda job: None


@pytest.mark.parametrize("parser", ["bda", "textract"])
def test_only_hard_pages_are_sent_and_they_return_to_their_places(aws, parser):
    if parser == "textract":
        restack(aws, BDA_PROJECT="")
    document = read(aws, pdf(FIRST, 501, LAST, 502, encrypt=StandardEncryption("", "owner", canCopy=0)))
    [job] = getattr(aws, parser).jobs
    assert page_texts(job.body) == [scanned_words(501), scanned_words(502)]
    assert paragraphs(aws) == [(1, FIRST), (2, scanned_words(501)), (3, LAST), (4, scanned_words(502))]
    assert document.wanted.content.parser == parser
    assert not [key for key in stored_keys(aws.ports) if "/input." in key]


def test_a_hit_cites_its_figures(aws):
    aws.upload(KEY, MIXED)
    aws.drain()
    [figure] = {key for hit in search(aws.ports, Query(text="stamp")) for key in hit.figures}
    assert figure.startswith("documents/")
    assert aws.ports.objects.get(figure) == CROP


def test_a_deletion_takes_all_that_the_parser_wrote(aws):
    aws.upload(KEY, MIXED)
    aws.drain()
    aws.delete(KEY)
    aws.drain()
    assert stored_keys(aws.ports) == []


def test_a_new_sidecar_policy_or_reader_pays_no_parser_again(aws, monkeypatch):
    read(aws, MIXED)
    aws.upload(f"{KEY}.metadata.json", '{"metadataAttributes": {"team": "legal"}}')
    read(aws, MIXED)
    aws.apply(collection(parser="economy", spend_cap=0, chunking={"max_tokens": 100}))
    monkeypatch.setattr(readers, "READER_VERSION", readers.READER_VERSION + 1)
    assert not read(aws).held
    assert len(aws.bda.jobs) == 1


def test_a_policy_that_sends_more_pages_pays_only_for_those(aws):
    read(aws, MIXED)
    aws.apply(collection(parser="bda"))
    read(aws)
    assert [page_texts(job.body) for job in aws.bda.jobs[1:]] == [[FIRST, LAST]]
    assert [page for page, _ in paragraphs(aws)] == [1, 2, 3, 4]


def test_a_long_job_counts_as_waiting_and_not_as_stalled(aws):
    keep_running(aws.bda)
    work = aws.upload(KEY, MIXED).work
    for _ in range(3):
        assert extract(aws.ports, work).until == "event"
        aws.wait(STALL_SECONDS - 60)
        recover_stalled(aws.ports)
    assert aws.document(KEY).work == work
    assert aws.document(KEY).reason == "Waiting for a parser: Bedrock Data Automation."


def test_the_next_generation_picks_up_a_running_job(aws):
    keep_running(aws.bda)
    extract(aws.ports, aws.upload(KEY, MIXED).work)
    aws.apply(collection(audience="legal"))
    assert extract(aws.ports, aws.document(KEY).work).until == "event"
    [job] = aws.bda.jobs
    aws.bda.finish(job)
    assert read(aws).wanted.metadata["audience"] == "legal"
    assert aws.bda.jobs == [job]


def test_a_start_whose_reply_is_lost_is_not_paid_twice(aws):
    def lose(**_):
        client(bda.RUNTIME).meta.events.unregister("after-call", lose)
        raise Retry("The connection broke.")

    client(bda.RUNTIME).meta.events.register("after-call", lose)
    assert read(aws, MIXED).wanted
    assert len(aws.bda.jobs) == 1


def test_an_event_is_not_missed_whether_it_comes_before_or_after_the_token(aws):
    keep_running(aws.bda)
    work = aws.upload(KEY, MIXED).work
    early = extract(aws.ports, work)
    assert wake(aws.ports, work.id) is None
    assert not park(aws.ports, work, early.wakes, "first")
    assert park(aws.ports, work, extract(aws.ports, work).wakes, "second")
    assert wake(aws.ports, work.id) == "second"


def test_what_a_job_writes_after_the_deletion_is_purged(aws):
    keep_running(aws.bda)
    work = aws.upload(KEY, MIXED).work
    extract(aws.ports, work)
    aws.delete(KEY)
    aws.drain()
    aws.bda.finish(aws.bda.jobs[0])
    assert stored_keys(aws.ports)
    wake(aws.ports, work.id)
    assert stored_keys(aws.ports) == []


def test_content_that_returns_after_its_purge_gets_a_new_job(aws):
    for body in (MIXED, "Second words.", "Third words."):
        aws.upload("in/a", body)
        aws.drain()
    assert read(aws, MIXED, "in/a").wanted.content.parser == "bda"
    assert len(aws.bda.jobs) == 2


def test_a_failed_job_runs_again_only_on_retry(aws):
    aws.bda.on_start = lambda job: aws.bda.finish(job, "ServiceError", "An internal error occurred")
    assert read(aws, MIXED).held.code == "parser-failed"
    aws.bda.on_start = aws.bda.finish
    aws.apply(collection())
    assert (read(aws).held.code, len(aws.bda.jobs)) == ("parser-failed", 1)
    review.retry(aws.ports, KEY)
    assert read(aws).wanted


def test_a_file_that_the_parser_refused_cannot_be_retried(aws):
    aws.bda.on_start = lambda job: aws.bda.finish(job, "ClientError", "The file is corrupt")
    assert read(aws, MIXED).held.code == "parser-refused"
    with pytest.raises(UsageError, match="Nothing has changed"):
        review.retry(aws.ports, KEY)


def test_a_job_that_was_denied_holds_no_file(aws):
    aws.bda.on_start = lambda job: aws.bda.finish(job, "ClientError", "Access Denied")
    work = aws.upload(KEY, MIXED).work
    with pytest.raises(Misconfigured):
        extract(aws.ports, work)
    aws.bda.on_start = aws.bda.finish
    assert read(aws).wanted


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_job_that_never_ends_is_given_up(aws, is_forgotten):
    keep_running(aws.bda)
    extract(aws.ports, aws.upload(KEY, MIXED).work)
    if is_forgotten:
        aws.bda.jobs.clear()
    aws.wait(9 * 3600)
    assert read(aws).held.code == "parser-failed"


def time_out_and_retry(world):
    world.wait(9 * 3600)
    assert read(world).held.code == "parser-failed"
    review.retry(world.ports, KEY)


def test_a_job_that_only_waited_in_the_queue_is_not_paid_for_twice(aws):
    keep_running(aws.bda)
    extract(aws.ports, aws.upload(KEY, MIXED).work)
    time_out_and_retry(aws)
    aws.bda.finish(aws.bda.jobs[0])
    aws.bda.on_start = aws.bda.finish
    assert read(aws).wanted
    assert len(aws.bda.jobs) == 1


def test_a_job_that_times_out_twice_is_started_again(aws):
    keep_running(aws.bda)
    extract(aws.ports, aws.upload(KEY, MIXED).work)
    time_out_and_retry(aws)
    extract(aws.ports, aws.document(KEY).work)
    time_out_and_retry(aws)
    aws.bda.on_start = aws.bda.finish
    assert read(aws).wanted
    assert len(aws.bda.jobs) == 2


@pytest.mark.parametrize(
    ("status", "message"),
    [("ClientError", "The data automation project was not found."), ("ServiceError", "Rate exceeded")],
    ids=["project-replaced", "throttled"],
)
def test_a_job_that_failed_for_a_passing_cause_is_started_again(aws, status, message):
    keep_running(aws.bda)
    extract(aws.ports, aws.upload(KEY, MIXED).work)
    aws.bda.finish(aws.bda.jobs[0], status, message)
    aws.bda.on_start = aws.bda.finish
    assert read(aws).wanted


def test_both_services_encrypt_their_results_with_the_stacks_key(aws):
    key = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
    restack(aws, KMS_KEY_ARN=key)
    aws.apply(collection(parser="bda", parsing={"forms": True}))
    read(aws, MIXED)
    assert aws.bda.jobs[0].request["encryptionConfiguration"] == {"kmsKeyId": key}
    assert aws.textract.jobs[0].request["KMSKeyId"] == key


def test_a_docx_is_sent_to_bda_as_it_is(aws):
    keep_running(aws.bda)
    aws.apply(collection(parser="bda"))
    letter = docx.Document()
    letter.add_paragraph(FIRST)
    letter.save(body := io.BytesIO())
    extract(aws.ports, aws.upload("in/a.docx", body.getvalue()).work)
    [job] = aws.bda.jobs
    assert (job.key.rpartition("/")[2], job.body) == ("input.docx", body.getvalue())


def test_a_page_with_hidden_text_is_sent_as_a_picture(aws):
    canvas = Canvas(body := io.BytesIO(), pagesize=(600, 800))
    canvas.drawString(60, 500, FIRST)
    canvas.setFillGray(1)
    canvas.drawString(60, 400, "The secret is in white on white.")
    canvas.save()
    aws.apply(collection(parser="bda"))
    read(aws, body.getvalue())
    assert page_texts(aws.bda.jobs[0].body) == [scanned_words(600)]


def test_a_region_with_no_parser_service_sends_scans_to_the_model(aws):
    restack(aws, AWS_REGION="eu-north-1", PARSER="model", BDA_PROJECT="")
    aws.model.answer = lambda request: "The deposit is three months of rent."
    assert read(aws, MIXED).wanted.content.parser == "model"
    assert aws.bda.jobs == aws.textract.jobs == []


@pytest.mark.parametrize(
    ("operation", "code"),
    [
        ("start_document_analysis", "InvalidKMSKeyException"),
        ("start_document_analysis", "InvalidS3ObjectException"),
        ("start_document_analysis", "IdempotentParameterMismatchException"),
        ("get_document_analysis", "InvalidKMSKeyException"),
    ],
)
def test_a_refused_textract_call_is_a_deployment_fault_and_frees_its_slot(aws, operation, code):
    def refuse(request):
        raise ServiceError(code, "Refused.")

    setattr(aws.textract, operation, refuse)
    aws.apply(collection(parser="textract"))
    with pytest.raises(Misconfigured, match=code):
        extract(aws.ports, aws.upload(KEY, MIXED).work)
    assert aws.ports.ledger.holder("slots#textract") == "{}"


def test_a_throttled_start_only_delays(aws):
    aws.bda.throttles = 1
    client(bda.RUNTIME).meta.events.register_first("needs-retry", lambda **_: False)
    assert extract(aws.ports, aws.upload(KEY, MIXED).work).until == "time"
    assert read(aws).wanted


def test_a_file_waits_for_room_when_the_quota_is_full(aws):
    restack(aws, BDA_QUOTAS="documents=1")
    keep_running(aws.bda)
    first, second = (aws.upload(key, MIXED).work for key in (KEY, "in/b.pdf"))
    assert [extract(aws.ports, work).until for work in (first, second)] == ["event", "time"]
    assert aws.document("in/b.pdf").reason == "Waiting for a parser: room at Bedrock Data Automation."
    aws.bda.finish(aws.bda.jobs[0])
    aws.bda.on_start = aws.bda.finish
    assert read(aws, key="in/b.pdf").wanted


def test_the_cap_holds_a_file_until_that_version_is_approved(aws):
    aws.apply(collection(spend_cap=0.01))
    assert "$0.02" in read(aws, MIXED).held.reason
    assert aws.bda.jobs == []
    review.approve(aws.ports, KEY, "tester")
    assert not read(aws).held
    assert read(aws, pdf(503, 504)).held.code == "spend-cap"
    assert len(aws.bda.jobs) == 1


def test_weak_words_keep_the_reading_and_its_figures_in_quarantine(aws):
    aws.bda.confidence = 0.4
    assert read(aws, MIXED).held.code == "weak-words"
    assert all(key.startswith("quarantine/") for key in stored_keys(aws.ports))


def test_textract_gives_every_page_of_a_real_reply(aws, shared):
    sample = shared / "aws/samples/textract/async-multipage/response.json"
    aws.apply(collection(parser="textract"))
    aws.textract.replay, aws.textract.blocks_per_call = sample, 40
    read(aws, pdf(501, 502))
    assert extraction(aws).blocks == read_textract_reply(sample).blocks


def test_a_page_on_which_textract_failed_is_named(aws):
    aws.apply(collection(parser="textract"))
    aws.textract.failing_pages = [2]
    assert read(aws, MIXED).held.reason == "The parser did not read page 2."


def test_the_model_takes_other_scripts_page_by_page(aws):
    aws.apply(collection(parser="bda", parsing={"prompt": "These are leases."}))
    aws.model.answer = lambda request: f"```markdown\n{JAPANESE}\n```"
    read(aws, pdf(FIRST, JAPANESE, LAST))
    assert page_texts(aws.bda.jobs[0].body) == [FIRST, LAST]
    [request] = aws.model.requests
    assert request["system"][0]["text"].endswith("These are leases.")
    assert paragraphs(aws) == [(1, FIRST), (2, JAPANESE), (3, LAST)]


def test_an_answer_that_is_cut_off_is_not_indexed(aws):
    aws.model.answer = lambda request: ("Half of a", "max_tokens")
    assert read(aws, pdf(JAPANESE, 501), "in/b.pdf").held.code == "pages-unread"
    assert paragraphs(aws, "in/b.pdf") == [(1, JAPANESE)]


@pytest.mark.parametrize("parser", ["bda", "textract"])
def test_a_scan_in_a_script_that_the_parser_passed_over_is_read_again_by_the_model(aws, parser):
    aws.apply(collection(parser=parser))
    aws.model.answer = lambda request: ARABIC
    assert read(aws, pdf(FIRST, writing(), 502)).wanted
    assert paragraphs(aws) == [(1, FIRST), (2, ARABIC), (3, scanned_words(502))]
    assert [hard.read_by for hard in extraction(aws).hard_pages] == ["model", parser]
    assert [score.sound for score in extraction(aws).scores] == [[], []]


def test_a_new_generation_pays_for_neither_look_again(aws):
    aws.model.answer = lambda request: ARABIC
    read(aws, pdf(writing()))
    aws.apply(collection(audience="legal"))
    assert read(aws).wanted
    assert (len(aws.bda.jobs), len(aws.model.requests)) == (1, 1)


@pytest.mark.parametrize(
    ("confidence", "answer", "code"),
    [
        (0.99, "The same words, in English.", "unread-ink"),
        (0.4, "A guess at a blurred page.", "unread-ink"),
        (0.99, (ARABIC, "max_tokens"), "pages-unread"),
        (0.99, f"{ARABIC} {'[illegible] ' * 4}", "unread-ink"),
    ],
    ids=["latin", "blurred", "cut-off", "illegible"],
)
def test_a_second_look_never_lifts_a_doubt_that_it_has_not_answered(aws, confidence, answer, code):
    aws.bda.confidence, aws.model.answer = confidence, lambda request: answer
    held = read(aws, pdf(writing())).held
    assert (held and held.code, len(aws.model.requests)) == (code, 1)
    assert (paragraphs(aws) == [(1, scanned_words(600))]) == ("[illegible]" not in answer)


def test_the_cap_covers_both_looks_together(aws):
    aws.apply(collection(spend_cap=0.02))
    aws.model.answer = lambda request: ARABIC
    assert "$0.03" in read(aws, pdf(writing())).held.reason
    review.approve(aws.ports, KEY, "tester")
    assert read(aws).wanted
    assert (len(aws.bda.jobs), len(aws.model.requests)) == (1, 1)


def test_a_filter_that_answers_with_an_error_holds_the_file_and_is_not_asked_again(aws):
    asked = []

    def refuse(request):
        asked.append(request)
        raise invalid("The model returned the following errors: Output blocked by content filtering policy")

    aws.model.answer = refuse
    aws.apply(collection(parser="model"))
    assert read(aws, pdf(501)).held.code == "pages-unread"
    aws.apply(collection(parser="model", audience="legal"))
    assert (read(aws).held.code, len(asked)) == ("pages-unread", 1)


def test_a_throttled_model_is_asked_only_for_the_pages_that_it_has_not_answered(aws):
    refusals = iter([False, False, True])

    def answer(request):
        if next(refusals, False):
            raise ServiceError("ThrottlingException", "Too many tokens.")
        return "Some words."

    aws.model.answer = answer
    client("bedrock-runtime").meta.events.register_first("needs-retry", lambda **_: False)
    aws.apply(collection(parser="model"))
    assert read(aws, pdf(*range(501, 507))).wanted
    assert len(aws.model.requests) == len(paragraphs(aws)) == 6


def use_two_blueprints_and_a_query(aws):
    blueprints = aws.ports.parsers.engine("bda").blueprints
    for name in ("invoice", "order"):
        blueprints.promote(name, json.dumps({"class": name, "properties": {"total": {}}}))
    parsing = {"blueprints": ["invoice", "order@1"], "queries": {"total": "What is the total?"}}
    aws.apply(collection(parsing=parsing, field_metadata={"amount": "total"}))
    aws.textract.answers = {"total": "120"}


def test_each_part_of_a_packet_gets_its_blueprint(aws):
    use_two_blueprints_and_a_query(aws)
    document = read(aws, pdf("Invoice for tiles, total: 120", "Order for tiles, total: 120"))
    parts = [(part.document_type, part.pages) for part in extraction(aws).parts]
    assert parts == [("invoice", [1]), ("order", [2]), (None, [1, 2])]
    assert document.wanted.metadata["amount"] == "120"


def test_a_disagreement_between_a_blueprint_and_a_query_holds_the_file(aws):
    use_two_blueprints_and_a_query(aws)
    assert read(aws, pdf("Invoice for tiles, total: 720")).held.code == "parsers-disagree"


def test_functions_share_the_project_for_a_set_of_blueprints(aws):
    use_two_blueprints_and_a_query(aws)
    read(aws, pdf("Invoice for tiles, total: 120"))
    restack(aws)
    read(aws, pdf("Order for glue, total: 120"))
    assert len(aws.bda.projects) == 2


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        (picture(kind="WEBP"), "jpeg"),
        (picture((12_000, 300)), "jpeg"),
        (picture(kind="TIFF"), "pdf"),
        (picture(), "png"),
    ],
    ids=["webp", "wide", "tiff", "png"],
)
def test_a_picture_is_converted_only_if_the_parser_would_refuse_it(aws, body, sent):
    assert read(aws, body, "in/odd #name.dat").wanted
    assert aws.bda.jobs[0].key.endswith(f"input.{sent}")


def test_a_recording_goes_on_by_itself_once_the_stack_has_bda(aws):
    restack(aws, BDA_PROJECT="")
    recover_stalled(aws.ports)
    assert "Parser=auto" in read(aws, audio(), "in/a.wav").held.repair
    restack(aws)
    recover_stalled(aws.ports)
    assert read(aws, key="in/a.wav").wanted.metadata["modality"] == "audio"


def notice_for(owner):
    return Notice(id="1", key="a", owner=owner, held=Held(code="c", reason="r", repair="p"))


def test_a_notice_can_be_filtered_by_owner(aws):
    sns, sqs = boto3.client("sns"), boto3.client("sqs")
    topic, queue = sns.create_topic(Name="held")["TopicArn"], sqs.create_queue(QueueName="q")["QueueUrl"]
    only = {"FilterPolicy": '{"owner": ["hr"]}', "RawMessageDelivery": "true"}
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint="arn:aws:sqs:us-east-1:123456789012:q", Attributes=only)
    for owner in ("hr", None):
        notify(topic, notice_for(owner))
    messages = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)["Messages"]
    assert [Notice.model_validate_json(message["Body"]) for message in messages] == [notice_for("hr")]


def test_a_notice_that_the_event_bus_refuses_is_tried_again(aws):
    topic = boto3.client("sns").create_topic(Name="held")["TopicArn"]
    client("events").meta.events.register(
        "after-call", lambda parsed, **_: parsed.update(Entries=[{"ErrorCode": "InternalFailure"}])
    )
    with pytest.raises(Retry):
        notify(topic, notice_for("hr"))


def test_locally_a_scan_waits_for_the_extra_and_ingest_then_goes_on_by_itself(tmp_path, monkeypatch):
    from docweir.runtime import loop
    from docweir.runtime.store import open_store
    from tests.doubles.bedrock import WordEmbedder
    from tests.unit.parsers.test_media import scan

    pytest.importorskip("rapidocr")
    (tmp_path / "in").mkdir()
    scan().save(tmp_path / "in/a.png")

    def ingest():
        store = open_store(tmp_path / "store", embedder=WordEmbedder())
        return loop.ingest(store, tmp_path / "in", loop.Progress()).documents["in/a.png"]

    with monkeypatch.context() as without:
        without.setattr(media, "installed", lambda: False)
        assert media.INSTALL in ingest().held.repair
    assert ingest().live.content.parser == "ocr"
