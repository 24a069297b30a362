"""A deployed stack changes its index while someone keeps searching. The tests share it, and run in order."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts.local import sample
from tests.deployed.permissions import KEY, Deployed, Recording, missing, unused
from tests.deployed.resolver import Resolved
from tests.deployed.stack import NAME, deploy, eventually, note

OTTERS, BADGERS, VOLES = "wild/otters.md", "wild/badgers.md", "wild/voles.md"
MODEL = "titan2-256"
# For native files, pictures, and two executions that meet. The publish function's own tests show that they are needed.
OFF_THIS_PATH = "/native/|supplementalbucket|DescribeExecution"
POLICY = """
collections:
  - {prefix: wild/, tenant: default, audience: private, owner: owner@example.com, purpose: Testing, trust: reviewed,
     retention: forever, golden: golden.yaml}
"""
GOLDEN = f"cases: [{{question: otters, caller: {{tenant: default, audiences: [private]}}, must_find: [{OTTERS}]}}]"


@pytest.fixture(scope="module")
def deployment(built, tmp_path_factory):
    with deploy(built, tmp_path_factory.mktemp("reindex")) as stack:
        (stack.folder / "golden.yaml").write_text(GOLDEN)
        (stack.folder / "docweir.yaml").write_text(POLICY)
        stack.apply("docweir.yaml")
        stack.upload(OTTERS, note("otters"))
        stack.upload(BADGERS, note("badgers"))
        assert [stack.settled(key).state for key in (OTTERS, BADGERS)] == ["live", "live"]
        yield stack


def finds_otters(stack):
    reply = stack.invoke("SearchFunction", {"query": "otters", "tenant": "default", "audiences": ["private"]})
    return OTTERS in [hit["key"] for hit in reply["hits"]]


def while_searching(stack, action):
    """Return the action's result. Every search until then must find its document."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(action)
        eventually(lambda: pytest.fail("A search was blank.") if not finds_otters(stack) else running.done(), "its end")
        return running.result()


def text_in(double):
    return " ".join(chunk.text for chunk in double.index.search("all", None, 100))


def test_a_plain_deploy_with_another_model_is_refused_and_changes_nothing(stack):
    def deploy_another_model():
        with pytest.raises(RuntimeError, match="sam deploy failed"):
            stack.deploy(EmbeddingModel=MODEL)
        del stack.parameters["EmbeddingModel"]

    while_searching(stack, deploy_another_model)
    events = stack.client("cloudformation").describe_stack_events(StackName=NAME)["StackEvents"]
    assert any("docweir reindex start" in event.get("ResourceStatusReason", "") for event in events)
    assert stack._ids(NAME) == stack.ids
    assert finds_otters(stack)


def test_the_same_is_refused_in_the_deploy_that_upgrades_from_0_2_0(stack):
    [described] = stack.client("cloudformation").describe_stacks(StackName=NAME)["Stacks"]
    place = {"Bucket": stack.ids["IntermediateBucket"], "Key": "reply"}
    first_request = {
        "RequestType": "Create",
        "StackId": described["StackId"],
        "ResponseURL": stack.client("s3").generate_presigned_url("put_object", place),
        "ResourceProperties": Resolved(VectorStore="opensearch").properties("IndexGuard"),
    }
    stack.invoke("GuardFunction", sample("guard") | first_request)
    assert "Changing VectorStore would" in json.load(stack.client("s3").get_object(**place)["Body"])["Reason"]


def test_search_moves_to_a_second_index_and_is_never_blank(stack):
    while_searching(stack, lambda: stack.deploy(SecondVectorStore="s3vectors", SecondEmbeddingModel=MODEL))
    [plan] = stack.docweir("reindex", "start", "--dry-run")
    assert (plan["documents"], plan["new"]["model"], plan["usd"] > 0) == (2, MODEL, True)
    [state] = while_searching(stack, lambda: stack.docweir("reindex", "start", "--yes", "--wait"))
    assert (state["answering"]["model"], state["phase"]) == (MODEL, "kept")
    stack.wait_until_idle()
    stack.bedrock.retrievals.clear()
    assert finds_otters(stack)
    assert stack.docweir("search", "otters", "--tenant", "default", "--audience", "private")[0]["key"] == OTTERS
    assert not stack.bedrock.retrievals


def test_an_upload_and_an_erase_reach_both(stack):
    stack.upload(VOLES, note("voles"))
    stack.docweir("erase", BADGERS, "--yes")
    assert stack.settled(VOLES).state == "live"
    assert "standby index" in eventually(lambda: stack.document(BADGERS).receipt, "the receipt").check
    stack.wait_until_idle()
    for text in map(text_in, (stack.bedrock, stack.second)):
        assert ("voles" in text, "badgers" in text) == (True, False)


def test_the_drill_passes_while_the_old_index_is_kept(stack):
    assert stack.docweir("check", "--lifecycle")  # it exits with 1 if a step fails


def test_the_scheduled_functions_find_nothing_wrong_with_the_new_index(stack):
    writes = stack.document(OTTERS).writes
    stack.invoke("TickFunction", {})
    stack.invoke("ReconcileFunction", {})
    assert stack.invoke("CheckFunction", {})["failed"] == 0
    assert stack.document(OTTERS).writes == writes


def test_the_old_index_is_emptied_and_then_takes_the_next_change(stack):
    [state] = stack.docweir("reindex", "drop", "--yes", "--wait")
    assert (state["standby"], text_in(stack.bedrock)) == (None, "")
    stack.wait_until_idle()
    while_searching(stack, lambda: stack.deploy(EmbeddingModel="cohere-english"))
    [state] = while_searching(stack, lambda: stack.docweir("reindex", "start", "--yes", "--wait"))
    assert (state["answering"]["slot"], state["answering"]["model"]) == ("first", "cohere-english")
    stack.docweir("reindex", "drop", "--yes", "--wait")
    assert ("otters" in text_in(stack.bedrock), text_in(stack.second)) == (True, "")


def test_the_reindex_function_has_the_permissions_that_it_used_and_no_others(stack):
    recording = [Recording.read(stack.folder)]
    assert missing(recording) == []
    left = unused(recording, [Deployed(**stack.parameters)])
    ours = [" ".join(each) for each in left if each[0] in ("ReindexFunction", "GuardFunction")]
    assert [permission for permission in ours if not re.search(OFF_THIS_PATH, permission)] == []


def test_search_moves_to_another_store_route_and_key(stack):
    managed = {"SecondVectorStore": "managed", "SecondIndexRoute": "direct", "SecondEmbeddingModel": "titan2-1024"}
    while_searching(stack, lambda: stack.deploy(SecondKmsKeyArn=KEY, **managed))
    assert KEY in json.dumps(stack.properties("SecondKnowledgeBase"))
    stack.second.pace = 0.2
    [state] = while_searching(stack, lambda: stack.docweir("reindex", "start", "--yes", "--wait"))
    assert (state["answering"]["vector_store"], state["answering"]["route"]) == ("managed", "direct")
    stack.docweir("reindex", "drop", "--yes", "--wait")
    assert (text_in(stack.bedrock), "otters" in text_in(stack.second)) == ("", True)


def test_the_rest_of_the_stack_then_takes_the_new_key(stack):
    while_searching(stack, lambda: stack.deploy(KmsKeyArn=KEY))
    stack.upload("wild/stoats.md", note("stoats"))
    assert stack.settled("wild/stoats.md").state == "live"
    assert "stoats" in text_in(stack.second)
    assert missing([Recording.read(stack.folder)]) == []
