"""A second index is built, switched to and dropped, on a local store and on a stack."""

from dataclasses import replace

import pytest

from docweir import Client
from docweir.errors import UsageError
from docweir.governance.apply import apply, plan
from docweir.governance.erase import erase
from docweir.governance.golden import Golden
from docweir.indexing.sync import publish
from docweir.model.embedding import MODELS
from docweir.recovery.reconcile import reconcile
from docweir.recovery.stalled import recover_stalled
from docweir.reindex import commands, planning, writing
from docweir.reindex.status import status
from tests.doubles.jobs import scanned_words
from tests.media import pdf
from tests.two_indexes import chunks_in, deploy_second, read_settings, texts_in
from tests.world import aws_world, collection, policy

pytestmark = pytest.mark.slow

MODEL = "titan2-256"
FILES = {"in/a.md": "Apples are red.", "in/b.md": "Bananas are yellow."}
TEXTS = sorted(FILES.values())
CASE = {"question": "apples", "caller": {"tenant": "acme", "audiences": ["staff"]}, "must_find": ["in/a.md"]}
LONG = "\n\n".join(f"Rule {number} says how long the supplier keeps its records." for number in range(150))


def fill(world, route="chunker", model=MODEL):
    if hasattr(world, "bedrock"):
        deploy_second(world, route, model)
    world.apply(collection())
    for key, text in FILES.items():
        world.upload(key, text)
    world.drain()
    return world


def start(world):
    commands.start(world.ports, None if world.second else MODEL)
    world.drain()


def found(world, audience="staff"):
    return sorted(world.texts(tenant="acme", audiences=[audience]))


def answering(world):
    return status(world.ports).answering.slot


def require_case(world, case):
    golden = {"g": Golden(cases=[case])}
    apply(world.ports, plan(world.ports, policy(collection(golden="g")), golden), "tester")
    world.drain()


def try_again_later(world):
    world.wait(3600)
    recover_stalled(world.ports)
    world.drain()


@pytest.fixture
def switched(world):
    start(fill(world))
    return world


def test_search_moves_to_the_new_index_and_the_old_one_is_kept(switched):
    state = status(switched.ports)
    assert (state.answering.slot, state.answering.model, state.phase) == ("second", MODEL, "kept")
    assert found(switched) == texts_in(switched.ports, "second") == texts_in(switched.ports, "first") == TEXTS


def test_every_search_during_the_build_finds_every_document(world, monkeypatch):
    monkeypatch.setattr(writing, "JOB_DOCUMENTS", 1)
    commands.start(fill(world).ports, MODEL)
    confirmed = set()
    for _ in world.sync_machine():
        assert found(world) == TEXTS
        confirmed.add(status(world.ports).confirmed)
    assert {0, 1} <= confirmed
    assert answering(world) == "second"


def test_changes_behind_the_sweep_reach_the_new_index_before_it_answers(world, monkeypatch):
    monkeypatch.setattr(writing, "JOB_DOCUMENTS", 1)
    commands.start(fill(world).ports, MODEL)
    building = world.sync_machine()
    while not status(world.ports).confirmed:
        next(building)
    world.delete("in/a.md")
    world.upload("in/0.md", "Cherries are dark.")
    world.drain()
    for _ in building:
        assert found(world) == ["Bananas are yellow.", "Cherries are dark."]
    world.drain()
    assert answering(world) == "second"
    assert texts_in(world.ports, "second") == texts_in(world.ports, "first") == found(world)
    assert world.document("in/a.md").state == "deleted"


def test_a_new_version_reaches_both(switched):
    switched.upload("in/a.md", "Apples are green.")
    switched.drain()
    expected = ["Apples are green.", "Bananas are yellow."]
    assert texts_in(switched.ports, "first") == texts_in(switched.ports, "second") == expected


def test_a_change_of_access_reaches_both(switched):
    switched.apply(collection(audience="hr"))
    switched.drain()
    for slot in ("first", "second"):
        assert [chunk.metadata["audience"] for chunk in chunks_in(switched.ports, slot)] == ["hr", "hr"]


def test_an_erase_leaves_nothing_in_either_and_its_receipt_says_so(switched):
    erase(switched.ports, "in/a.md", "tester")
    switched.drain()
    document = switched.document("in/a.md")
    assert "standby index" in document.receipt.check
    for slot in ("first", "second"):
        assert texts_in(switched.ports, slot) == ["Bananas are yellow."]
        assert not list(switched.ports.slots.objects(slot).keys(f"published/{document.id}"))


def test_no_receipt_is_given_while_the_old_index_still_has_the_text(aws):
    start(fill(aws))
    with aws.bedrock.lagging("retrieval"):
        aws.delete("in/a.md")
        aws.drain()
        assert aws.document("in/a.md").receipt is None
        assert "standby" in aws.document("in/a.md").change.delay
        assert found(aws) == ["Bananas are yellow."]
    try_again_later(aws)
    assert aws.document("in/a.md").receipt


def test_a_receipt_names_what_only_the_standby_may_keep(aws):
    start(fill(aws, model="nova-multimodal"))
    commands.switch(aws.ports)
    aws.drain()
    aws.delete("in/a.md")
    aws.drain()
    assert any("supplemental storage" in each.what for each in aws.document("in/a.md").receipt.remains)


def test_search_can_go_back_to_the_old_index(switched):
    switched.upload("in/c.md", "Cherries are dark.")
    switched.drain()
    commands.switch(switched.ports)
    switched.drain()
    assert answering(switched) == "first"
    assert found(switched) == [*TEXTS, "Cherries are dark."]


def test_a_drop_empties_the_old_index_and_frees_its_slot(switched):
    commands.drop(switched.ports)
    switched.drain()
    assert status(switched.ports).standby is None
    assert texts_in(switched.ports, "first") == []
    assert not list(switched.ports.slots.objects("first").keys("published/"))
    assert not list(switched.ports.objects.keys("standby/"))
    assert found(switched) == TEXTS


def test_the_scheduled_repairs_publish_nothing_again_after_a_switch(switched):
    writes = [switched.document(key).writes for key in FILES]
    recover_stalled(switched.ports)
    reconcile(switched.ports)
    assert [switched.document(key).writes for key in FILES] == writes


def test_a_client_that_is_older_than_the_second_index_follows_search_there(aws, monkeypatch):
    monkeypatch.setattr("docweir.runtime.stack.stack_ports", lambda _: aws.ports)
    client = Client(stack="docweir")
    start(fill(aws))
    commands.drop(aws.ports)
    aws.drain()
    assert client.search("apples", tenant="acme", audiences=["staff"])[0].key == "in/a.md"


def test_a_sync_that_began_before_the_switch_publishes_to_the_new_index(local):
    before_the_switch = fill(local).ports
    start(local)
    local.upload("in/c.md", "Cherries are dark.")
    local.read()
    publish(before_the_switch, "late")
    assert "Cherries are dark." in texts_in(local.ports, "second")


def test_a_golden_case_that_fails_on_the_new_index_keeps_search_on_the_old_one(aws, monkeypatch):
    require_case(fill(aws), CASE)
    search = aws.second.index.search
    monkeypatch.setattr(aws.second.index, "search", lambda text, *more: [] if text == "apples" else search(text, *more))
    aws.second.index.text_search = None
    start(aws)
    state = status(aws.ports)
    assert (state.answering.slot, state.confirmed, state.is_stuck) == ("first", 2, True)
    assert "in/a.md" in state.failed_cases[0]


def test_search_switches_when_the_golden_cases_pass(local):
    require_case(fill(local), CASE)
    start(local)
    assert answering(local) == "second"


def test_failing_golden_cases_can_be_skipped(local):
    require_case(fill(local), CASE | {"must_say": ["pears"]})
    start(local)
    assert answering(local) == "first"
    commands.switch(local.ports, skip_golden_cases=True)
    local.drain()
    assert answering(local) == "second"


def test_a_document_that_the_new_index_refuses_stays_live_and_stops_the_switch(aws):
    fill(aws).second.refuse("Apples", "The model is not enabled")
    start(aws)
    state = status(aws.ports)
    assert "The model is not enabled" in state.failures["in/a.md"]
    assert (state.answering.slot, found(aws)) == ("first", TEXTS)


def test_a_failed_job_is_tried_again(aws):
    fill(aws).second.fail_next_job("Internal error")
    start(aws)
    assert status(aws.ports).is_stuck
    try_again_later(aws)
    assert answering(aws) == "second"


def test_an_index_that_reports_success_and_loses_chunks_never_answers(aws):
    fill(aws).second.lose_chunks("Apples")
    start(aws)
    assert answering(aws) == "first"
    assert "No retrieval had proved it" in status(aws.ports).failures["in/a.md"]


def test_a_build_can_be_given_up(aws):
    fill(aws).second.refuse("Apples", "The model is not enabled")
    start(aws)
    commands.drop(aws.ports)
    aws.drain()
    assert (status(aws.ports).standby, texts_in(aws.ports, "second"), found(aws)) == (None, [], TEXTS)


def test_no_parser_is_paid_again(aws):
    fill(aws).upload("in/scan.pdf", pdf(501))
    aws.drain()
    start(aws)
    assert any(scanned_words(501) in text for text in texts_in(aws.ports, "second"))
    assert len(aws.bda.jobs) == 1


def test_chunks_are_cut_to_fit_the_new_model_and_only_where_needed(aws):
    fill(aws, model="cohere-english").apply(collection(chunking={"max_tokens": 2000}))
    aws.upload("in/rules.md", LONG)
    aws.drain()
    short = aws.document("in/a.md").live.id
    start(aws)
    assert answering(aws) == "second"
    assert max(map(len, texts_in(aws.ports, "second"))) <= MODELS["cohere-english"].max_characters
    assert all(f"Rule {number} " in " ".join(found(aws)) for number in range(150))
    assert aws.document("in/a.md").live.id == short


@pytest.mark.parametrize(("old", "new"), [("chunker", "direct"), ("chunker", "managed"), ("managed", "chunker")])
def test_the_route_can_change(old, new):
    with aws_world(old) as world:
        start(fill(world, new, "titan2-1024"))
        assert (answering(world), found(world)) == ("second", TEXTS)
        world.delete("in/a.md")
        world.drain()
        assert world.document("in/a.md").receipt
        assert texts_in(world.ports, "first") == texts_in(world.ports, "second") == ["Bananas are yellow."]
        commands.drop(world.ports)
        world.drain()
        assert (status(world.ports).standby, texts_in(world.ports, "first")) == (None, [])


def test_a_native_collection_moves_too(aws):
    deploy_second(aws)
    for double, variable in ((aws.bedrock, "NATIVE_DATA_SOURCES"), (aws.second, "SECOND_NATIVE_DATA_SOURCES")):
        prefix = double.source.prefix.replace("published/", "native/default/")
        source_id = double.source.id[:-1] + "N"
        double.add(replace(double.source, id=source_id, prefix=prefix, chunking=("FIXED_SIZE", 300)))
        aws.stack[variable] = f"default={source_id}"
    read_settings(aws)
    aws.apply(collection(native="default"))
    aws.upload("in/a.txt", "Apples are red.")
    aws.drain()
    assert aws.document("in/a.txt").live.content.original
    start(aws)
    assert answering(aws) == "second"
    assert "Apples are red." in found(aws)[0]


def test_the_plan_prices_the_new_model_and_changes_nothing(aws):
    cheap = planning.plan(fill(aws).ports)
    aws.stack["SECOND_EMBEDDING_MODEL"] = "cohere-english"
    read_settings(aws)
    expensive = planning.plan(aws.ports)
    assert (cheap.documents, cheap.chunks) == (2, 2)
    assert 0 < cheap.usd < expensive.usd
    assert status(aws.ports).standby is None


def test_a_stack_with_one_index_says_how_to_deploy_another(aws):
    with pytest.raises(UsageError, match="SecondVectorStore"):
        commands.start(aws.ports)


def test_a_third_index_is_refused_until_one_is_dropped(local):
    start(fill(local))
    with pytest.raises(UsageError, match="reindex drop"):
        commands.start(local.ports, "another")


@pytest.mark.parametrize("command", [commands.switch, commands.drop])
def test_the_only_index_cannot_be_left_or_dropped(local, command):
    with pytest.raises(UsageError, match="only the index that answers"):
        command(local.ports)


def test_a_drop_that_was_confirmed_before_a_switch_is_refused(local):
    start(fill(local))
    with pytest.raises(UsageError, match="just switched"):
        commands.drop(local.ports, "second")
