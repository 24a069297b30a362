"""Checks that a customer-managed key allows every role and service that has to use it."""

import json
import re
from fnmatch import fnmatchcase
from typing import Any

from docweir.aws.client import client
from docweir.deployment.setup.findings import Checks, Messages, Note, Setup

PATTERN = r"^(arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$"
_LOG_GROUP = "kms:EncryptionContext:aws:logs:arn"
Statement = dict[str, Any]


def checks(setup: Setup) -> Checks:
    if setup["KmsKeyArn"]:
        yield "the key is usable", _usable
        yield "the key's policy lets in the stack and the services", _policy
    second = setup.second
    if second and second["KmsKeyArn"]:
        yield "the second index's key is usable", lambda _: _usable(second)
        yield "that key's policy would do for the whole stack", lambda _: _policy(second)


def statements(setup: Setup) -> list[Statement]:
    """Return the statements that the key's policy needs.

    The stack's roles get their permissions through IAM, but only the key's policy can give them to a service.
    """
    use = ["kms:Decrypt", "kms:GenerateDataKey*"]
    full_use = [*use, "kms:Encrypt", "kms:ReEncrypt*", "kms:DescribeKey"]
    our_account = {"aws:SourceAccount": setup.account}
    our_log_groups = {_LOG_GROUP: f"arn:{setup.partition}:logs:{setup.region}:{setup.account}:log-group:*"}
    needed = [
        _for_account(setup, [*full_use, "kms:CreateGrant"]),
        _for_service("events", use, {"StringEqualsIfExists": our_account}),  # it does not always send the account
        _for_service("cloudwatch", use, {"StringEqualsIfExists": our_account}),
        _for_service(f"logs.{setup.region}", full_use, {"ArnLike": our_log_groups}),
    ]
    if setup.makes_s3_vectors:
        needed.append(_for_service("indexing.s3vectors", ["kms:Decrypt"], {"StringEquals": our_account}))
    return needed


def trusts_iam(key: str, setup: Setup) -> Messages:
    """Check that an existing bucket's key lets IAM policies grant its use. A key that AWS manages needs no check."""
    found = client("kms").describe_key(KeyId=key)["KeyMetadata"]
    if found["KeyManager"] == "CUSTOMER":
        yield from _missing_statements(found["Arn"], [_for_account(setup, ["kms:Decrypt"])])


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _usable(setup: Setup) -> Messages:
    key = client("kms").describe_key(KeyId=setup["KmsKeyArn"])["KeyMetadata"]
    if key["KeyManager"] != "CUSTOMER":
        yield "AWS manages this key, so no service can be added to its policy. Make a key of your own."
    elif not re.fullmatch(PATTERN, setup["KmsKeyArn"]):
        yield f"KmsKeyArn must be the key's ARN, not its id or an alias. Write KmsKeyArn={key['Arn']}"
    if key["Arn"].split(":")[3] != setup.region:
        yield f"The key is not in {setup.region}. Use one that is."
    if key["KeySpec"] != "SYMMETRIC_DEFAULT":
        yield f"The key is {key['KeySpec']}. The services take only a symmetric encryption key."
    if key["KeyState"] != "Enabled":
        yield f"The key is {key['KeyState']}. Enable it."


def _policy(setup: Setup) -> Messages:
    return _missing_statements(setup["KmsKeyArn"], statements(setup))


def _missing_statements(key: str, needed: list[Statement]) -> Messages:
    policy = json.loads(client("kms").get_key_policy(KeyId=key, PolicyName="default")["Policy"])
    for need in needed:
        [who] = need["Principal"].values()
        relevant = [each for each in as_list(policy["Statement"]) if _applies_to(each, who)]
        allowing = [each for each in relevant if each["Effect"] == "Allow"]
        understood = [each for each in allowing if each.get("Condition") in (None, need.get("Condition"))]
        has_denial = len(allowing) < len(relevant)
        if not _allows_actions(allowing, need):
            yield f"The policy of {key} does not let in {who}. Add this statement: {json.dumps(need)}"
        elif has_denial or not _allows_actions(understood, need):
            yield Note(f"A condition or denial for {who} was not evaluated. The policy must allow: {json.dumps(need)}")


def _applies_to(statement: Statement, who: str) -> bool:
    principal = statement.get("Principal", {})
    if principal == "*":
        return True
    account = who.split(":")[4:5]  # a bare account id stands for the account's root
    spellings = {who, "*", *account}
    return any(spellings.intersection(as_list(names)) for names in principal.values())


def _allows_actions(allowing: list[Statement], need: Statement) -> bool:
    patterns = []
    for statement in allowing:
        patterns += [action.lower() for action in as_list(statement.get("Action", []))]
    for action in need["Action"]:
        example = action.lower().replace("reencrypt*", "reencryptfrom").rstrip("*")  # one real action that it covers
        if not any(fnmatchcase(example, pattern) for pattern in patterns):
            return False
    return True


def _for_account(setup: Setup, actions: list[str]) -> Statement:
    principal = {"AWS": f"arn:{setup.partition}:iam::{setup.account}:root"}
    return {"Effect": "Allow", "Principal": principal, "Action": actions, "Resource": "*"}


def _for_service(service: str, actions: list[str], condition: dict[str, Any]) -> Statement:
    principal = {"Service": f"{service}.amazonaws.com"}
    return {"Effect": "Allow", "Principal": principal, "Action": actions, "Resource": "*", "Condition": condition}


PREREQUISITES = (_usable,)
