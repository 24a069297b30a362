"""One stack on a bucket, a knowledge base and a key that were there before it, from the setup check to the teardown.

The tests run in order: the last two update the stack and delete it.
"""

import json

import pytest

from docweir.model.record import INBOX_VERSIONS
from tests.deployed.stack import NAME, account, eventually, note
from tests.doubles.account import BASE_ID, ROLE

BUCKET, PREFIX = "their-files", "shared/docs/"
OLD, OUTSIDE = f"{PREFIX}old.md", "shared/docs-private/secret.md"
TRUST = {
    "Statement": [{"Effect": "Allow", "Principal": {"Service": "bedrock.amazonaws.com"}, "Action": "sts:AssumeRole"}]
}
ADMINISTRATION = {"Effect": "Allow", "Principal": {"AWS": "000000000000"}, "Action": "kms:*", "Resource": "*"}


def failures(results):
    return [finding["failure"] for result in results for finding in result["findings"]]


@pytest.fixture(scope="module")
def deployment(built, tmp_path_factory):
    """As a user would: check, do what the check says, and deploy."""
    with account(built, tmp_path_factory.mktemp("existing")) as stack:
        s3, kms = stack.client("s3"), stack.client("kms")
        s3.create_bucket(Bucket=BUCKET)
        for key in (OLD, OUTSIDE):
            s3.put_object(Bucket=BUCKET, Key=key, Body=note("what was there before"))
        stack.client("iam").create_role(RoleName=ROLE, AssumeRolePolicyDocument=json.dumps(TRUST))
        policy = {"Version": "2012-10-17", "Statement": [ADMINISTRATION]}
        key = kms.create_key(Policy=json.dumps(policy))["KeyMetadata"]["Arn"]
        parameters = {"ExistingInbox": f"{BUCKET}:{PREFIX}", "ExistingKnowledgeBase": f"{BASE_ID}:{ROLE}"}
        parameters |= {"KmsKeyArn": key}

        options = [f"--parameter={name}={value}" for name, value in parameters.items()]
        events, *statements = failures(stack.docweir("check", "--setup", *options, status=1))
        assert events.startswith("EventBridge is off")
        s3.put_bucket_notification_configuration(
            Bucket=BUCKET, NotificationConfiguration={"EventBridgeConfiguration": {}}
        )
        policy["Statement"] += [json.loads(each.partition("Add this statement: ")[2]) for each in statements]
        kms.put_key_policy(KeyId=key, PolicyName="default", Policy=json.dumps(policy))

        stack.deploy(**parameters)
        stack.key = key
        yield stack


def keys(stack, bucket):
    return {each["Key"] for each in stack.client("s3").list_objects_v2(Bucket=bucket).get("Contents", ())}


def roles(stack):
    return {name: role for name, role in stack.ids.items() if name.endswith("Role")}


def test_the_setup_check_passes_after_its_fixes(stack):
    assert len(stack.docweir("check", "--setup")) > 10


def test_the_stack_makes_nothing_that_it_was_given(stack):
    assert not {"InboxBucket", "KnowledgeBase", "KnowledgeBaseRole", "VectorBucket"} & stack.ids.keys()
    assert (stack.inbox, stack.outputs["KnowledgeBaseId"]) == (BUCKET, BASE_ID)


def test_an_unversioned_file_goes_live_is_overwritten_and_is_deleted_with_a_true_receipt(stack):
    key = f"{PREFIX}a b.md"
    stack.upload(key, note("apples"))
    first = stack.settled(key)
    assert (first.state, "apples" in stack.text(key)) == ("live", True)
    stack.upload(key, note("pears"))
    second = stack.settled(key)
    assert (second.epoch, second.previous.id) == (first.epoch, first.live.id)
    assert [hit["key"] for hit in stack.docweir("search", "pears")] == [key]
    stack.delete(key)
    receipt = stack.settled(key).receipt
    assert not stack.chunks(key)
    assert receipt.remains
    assert INBOX_VERSIONS not in [remainder.what for remainder in receipt.remains]
    eventually(lambda: not stack.stored(key), "the purge")


def test_a_file_that_predates_the_stack_waits_for_a_backfill(stack):
    stack.invoke("ReconcileFunction", {})
    stack.wait_until_idle()
    assert "docweir backfill" in stack.document(OLD).reason
    assert not stack.chunks(OLD)
    stack.docweir("backfill", "", "--yes")
    eventually(lambda: stack.document(OLD).state == "live", lambda: stack.document(OLD))
    assert stack.document(OUTSIDE) is None


def test_the_drill_passes_and_leaves_the_bucket_as_it_was(stack):
    assert all(result["passed"] for result in stack.docweir("check", "--lifecycle", "--timeout", "180"))
    assert keys(stack, BUCKET) == {OLD, OUTSIDE}


def test_no_role_may_read_outside_the_prefix(stack):
    def readers(key):
        arn = f"arn:aws:s3:::{BUCKET}/{key}"
        return {name for name, role in roles(stack).items() if stack.may(role, "s3:GetObjectVersion", arn)}

    assert "ExtractFunctionRole" in readers(OLD)
    assert not readers(OUTSIDE)


def test_the_rule_takes_only_events_under_the_prefix(stack):
    pattern = json.loads(stack.client("events").describe_rule(Name=stack.rule("InboxRule"))["EventPattern"])
    assert pattern["detail"] == {"bucket": {"name": [BUCKET]}, "object": {"key": [{"prefix": PREFIX}]}}


def test_every_role_that_touches_data_may_use_the_key(stack):
    """The emulator does not ask KMS on a service's behalf."""
    touching = [role for name, role in roles(stack).items() if not name.endswith("MachineRole")]
    for role in (*touching, ROLE):
        assert all(stack.may(role, f"kms:{action}", stack.key) for action in ("Decrypt", "GenerateDataKey")), role
        assert not stack.may(role, "kms:Decrypt", stack.key + "0")


def test_the_stack_moves_to_an_opensearch_knowledge_base_of_its_own(stack):
    stack.deploy(ExistingKnowledgeBase="", VectorStore="opensearch", AllowBlankSearch="today")
    assert stack.client("iam").list_role_policies(RoleName=ROLE)["PolicyNames"] == []
    storage = stack.properties("KnowledgeBase")["StorageConfiguration"]["OpensearchServerlessConfiguration"]
    assert stack.may(stack.ids["KnowledgeBaseRole"], "aoss:APIAccessAll", storage["CollectionArn"])
    assert json.loads(stack.properties("EncryptionPolicy")["Policy"])["KmsARN"] == stack.key
    stack.invoke("TickFunction", {})
    eventually(lambda: "before" in stack.text(OLD) and stack.document(OLD).state == "live", "the file, published anew")
    stack.wait_until_idle()


def test_the_documented_teardown_leaves_nothing_but_the_users_own(deployment):
    stack, projects = deployment, deployment.bda.projects
    ours = {stack.ids[name] for name in ("WorkBucket", "IntermediateBucket", "SupplementalBucket")}
    stack.client("s3").put_object(Bucket=stack.ids["SupplementalBucket"], Key="figure.png", Body=b"figure")
    assert all(keys(stack, bucket) for bucket in ours)
    copy, neighbour = (f"arn:aws:bedrock:us-east-1:000000000000:data-automation-project/{name * 12}" for name in "ab")
    projects[copy], projects[neighbour] = ({"projectName": f"{name}-{'0' * 32}"} for name in (NAME, f"{NAME}-prod"))

    assert stack.docweir("teardown", "--yes", status=1) == []
    # The call that `sam delete` makes. It cannot run here, as it takes only AWS's own URL for a nested template.
    cloudformation = stack.client("cloudformation")
    cloudformation.delete_stack(StackName=NAME)
    cloudformation.get_waiter("stack_delete_complete").wait(StackName=NAME, WaiterConfig={"Delay": 1})
    assert stack.recorded() == []
    assert stack.docweir("teardown", status=1) == []  # unconfirmed
    assert {each["name"] for each in stack.docweir("teardown", "--yes")} == {*ours, stack.ids["Ledger"], copy}
    assert stack.docweir("teardown", "--yes") == []

    assert not ours & {bucket["Name"] for bucket in stack.client("s3").list_buckets()["Buckets"]}
    assert stack.client("dynamodb").list_tables()["TableNames"] == []
    assert (copy in projects, neighbour in projects) == (False, True)
    assert keys(stack, BUCKET) == {OLD, OUTSIDE}
