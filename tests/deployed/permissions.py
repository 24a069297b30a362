"""What the transformed template grants, what recorded calls need, and the differences between the two."""

import json
import re
import subprocess
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from itertools import product
from typing import NamedTuple

from moto.iam.aws_managed_policies import aws_managed_policies_data

from scripts.toolchain import environment
from tests.deployed.resolver import ACCOUNT, VALUES, Resolved, load
from tests.deployed.stack import whole_lines

# What AWS asks of a role with no call of ours to show it. PassRole, ListBucket, the parsers' access to S3 and the
# polling of the queue are not here, because `needs` and `polling` work them out from what was called and deployed.
UNSEEN = (
    "kms:",  # S3, DynamoDB, SQS, SNS and the parsers use the key in the caller's name
    "logs:",  # Lambda writes the function's log
    "xray:",  # and its traces
)
KEY = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/1234abcd-12ab-34cd-56ef-1234567890ab"
OPTIONS = {"ExistingInbox": "their-files:docs/", "KmsKeyArn": KEY, "NativeSources": "bda+model"}
VARIANTS = [{}, OPTIONS, OPTIONS | {"ExistingKnowledgeBase": "KBEXISTING:their-role"}, {"VectorStore": "opensearch"}]
# The outputs that a command's user attaches beside OperatorPolicy. With None, it takes the deployer's permissions.
COMMANDS = {
    "erase": ["ErasePolicy"],
    "blueprint": ["BdaPolicy"],
    "search": ["ModelPolicy"],
    "check --setup": None,
    "teardown": None,
}
_HERE = f"us-east-1:{ACCOUNT}"
_ARNS = {
    "AWS::DynamoDB::Table.Arn": f"arn:aws:dynamodb:{_HERE}:table/{{name}}",
    "AWS::Events::Rule.Arn": f"arn:aws:events:{_HERE}:rule/{{name}}",
    "AWS::IAM::ManagedPolicy.Ref": "{logical}",
    "AWS::IAM::Role.Arn": VALUES["AWS::IAM::Role.Arn"],
    "AWS::IAM::Role.Ref": "{logical}",
    "AWS::Lambda::Function.Arn": f"arn:aws:lambda:{_HERE}:function:{{name}}",
    "AWS::Logs::LogGroup.Arn": f"arn:aws:logs:{_HERE}:log-group:{{name}}:*",
    "AWS::SNS::Topic.Ref": f"arn:aws:sns:{_HERE}:{{name}}",
}
_RESOLVED_IDS = {"KnowledgeBase": "KBRESOLVED", "SecondKnowledgeBase": "KBSECONDID"}
_TRANSFORM = """
import json, sys
from types import SimpleNamespace
from samtranslator.translator.transform import transform
json.dump(transform(json.load(sys.stdin), {}, SimpleNamespace(load=dict)), sys.stdout)
"""


class Permission(NamedTuple):
    action: str
    resource: str

    def covers(self, need):
        return fnmatchcase(need.action, self.action) and fnmatchcase(need.resource, self.resource)


@cache
def transformed(path):
    """Return the template after SAM's own transform, which wants all code to be in a bucket."""
    template = load(path)
    if "Transform" not in template:
        return template
    text = re.sub(r'"(CodeUri|ContentUri|DefinitionUri)": "', r"\g<0>s3://code/", json.dumps(template))
    command = [environment("sam") / "bin/python", "-c", _TRANSFORM]
    return json.loads(subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout)


@cache
def _aws_managed():
    return {name: policy["Document"] for name, policy in json.loads(aws_managed_policies_data).items()}


def listed(value):
    return value if isinstance(value, list) else [value]


class Deployed(Resolved):
    """The transformed template under some parameters, nested stacks included."""

    def __init__(self, path="template.yaml", **parameters):
        super().__init__(path, **parameters)
        self.template = transformed(path)
        self.made = list(self.resources())

    def of(self, kind):
        return {name: properties for name, each, properties in self.made if each == f"AWS::{kind}"}

    def role_of(self, arn):
        [name] = (name for name in self.of("IAM::Role") if arn.endswith(f"/{name.lower()}"))
        return name

    def statements(self):
        """Return the statements of each role, of the user's role, and of each managed policy."""
        managed = {name: each["PolicyDocument"] for name, each in self.of("IAM::ManagedPolicy").items()}
        documents = defaultdict(list, {name: [document] for name, document in managed.items()})
        for name, role in self.of("IAM::Role").items():
            documents[name] += [policy["PolicyDocument"] for policy in role.get("Policies", ())]
            for arn in role.get("ManagedPolicyArns", ()):
                documents[name].append(managed.get(arn) or _aws_managed()[arn.rpartition("/")[2]])
        for _, kind, policy in self.made:
            for name in policy.get("Roles", ()) if kind.startswith("AWS::IAM::") else ():
                documents[name].append(policy["PolicyDocument"])
        statements = defaultdict(list)
        for name, policies in documents.items():
            for policy in policies:
                statements[name] += listed(policy["Statement"])
        return dict(statements)

    def grants(self):
        """Return, for each holder, every pair of an action and a resource that it is allowed."""
        grants = {}
        for holder, statements in self.statements().items():
            grants[holder] = set()
            for statement in statements:
                if statement["Effect"] == "Allow":
                    # The guard cannot refer to the ledger, so it has a pattern for CloudFormation's name.
                    resources = [each.replace("Docs-Ledger-*", "ledger") for each in listed(statement["Resource"])]
                    pairs = product(listed(statement["Action"]), resources)
                    grants[holder].update(Permission(*pair) for pair in pairs)
        return grants

    def function_grants(self):
        grants = self.grants()
        return {name: grants[self.role_of(each["Role"])] for name, each in self.of("Lambda::Function").items()}

    def polling(self):
        """Yield (function, permission) for the calls that Lambda makes to a queue with a function's role."""
        for mapping in self.of("Lambda::EventSourceMapping").values():
            [function] = (name for name in self.of("Lambda::Function") if name.lower() == mapping["FunctionName"])
            for action in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"):
                yield function, Permission(f"sqs:{action}", mapping["EventSourceArn"])

    def plain(self, permission):
        """Rewrite the permission for the stack's own inbox and knowledge base, so that variants can be compared."""
        bucket, _, prefix = self.values["ExistingInbox"].partition(":")
        base, resource = self.values["ExistingKnowledgeBase"].partition(":")[0], permission.resource
        if bucket:
            resource = resource.replace(f"{bucket}/{prefix}", f"{bucket}/").replace(f":{bucket}", ":inboxbucket")
        return permission._replace(resource=resource.replace(base, "KBRESOLVED") if base else resource)

    def _get(self, reference):
        name, _, attribute = reference.partition(".")
        kind = reference not in self.values and self._resource(name)["Type"]
        if kind == "AWS::StepFunctions::StateMachine":
            return f"arn:aws:states:{_HERE}:stateMachine:{self.properties(name)['StateMachineName']}"
        form = _ARNS.get(f"{kind}.{attribute or 'Ref'}")
        if form:
            return form.format(name=name.lower(), logical=name, arn=_HERE)
        return super()._get(reference)


def needs(service, operation, params):
    """Yield the permissions that AWS checks for a call. A resource that is not known here matches only `*`."""

    def bedrock(resource):
        return f"arn:aws:bedrock:{_HERE}:{resource}"

    def model(action, name):  # a profile passes the request on to the model, in any of its Regions
        yield action, bedrock(f"inference-profile/{name}")
        yield action, f"arn:aws:bedrock:us-west-2::foundation-model/{name.partition('.')[2]}"

    def parser(source, target):  # it reads and writes with its caller's permissions
        yield "s3:GetObject", f"arn:aws:s3:::{source.removeprefix('s3://')}"
        yield "s3:PutObject", f"arn:aws:s3:::{target.removeprefix('s3://')}/result"

    bucket, table = f"arn:aws:s3:::{params.get('Bucket')}", f"arn:aws:dynamodb:{_HERE}:table/"
    version = "Version" if "VersionId" in params else ""
    match service, operation:
        case "s3", "GetObject" | "HeadObject":
            yield f"s3:GetObject{version}", f"{bucket}/{params['Key']}"
            if not bucket.endswith("intermediatebucket"):  # where a missing key is a fault anyway
                yield "s3:ListBucket", bucket  # or a missing key is reported as a denial
        case "s3", "PresignGetObject":  # S3 checks the signer's permissions when the link is opened
            yield f"s3:GetObject{version}", f"{bucket}/{params['Key']}"
        case "s3", "PutObject" | "DeleteObject":
            yield f"s3:{operation}{version}", f"{bucket}/{params['Key']}"
        case "s3", "CreateMultipartUpload" | "UploadPart" | "CompleteMultipartUpload":
            yield "s3:PutObject", f"{bucket}/{params['Key']}"
        case "s3", "UploadPartCopy":
            yield "s3:PutObject", f"{bucket}/{params['Key']}"
            yield "s3:GetObjectVersion", "arn:aws:s3:::{Bucket}/{Key}".format(**params["CopySource"])
        case "s3", "AbortMultipartUpload":
            yield "s3:AbortMultipartUpload", f"{bucket}/{params['Key']}"
        case "s3", _:
            names = {"ListObjectsV2": "ListBucket", "ListObjectVersions": "ListBucketVersions"}
            yield f"s3:{names.get(operation, operation)}", bucket
        case "dynamodb", "BatchGetItem":
            yield from (("dynamodb:BatchGetItem", table + name) for name in params["RequestItems"])
        case "dynamodb", "TransactWriteItems":
            for item in params["TransactItems"]:
                yield from ((f"dynamodb:{kind}Item", table + each["TableName"]) for kind, each in item.items())
        case "dynamodb", _:
            index = f"/index/{params['IndexName']}" if "IndexName" in params else ""
            yield f"dynamodb:{operation}", table + params["TableName"] + index
        case "events", "PutEvents":
            for entry in params["Entries"]:
                yield "events:PutEvents", f"arn:aws:events:{_HERE}:event-bus/{entry.get('EventBusName', 'default')}"
        case "ssm", _:
            yield f"ssm:{operation}", f"arn:aws:ssm:{_HERE}:parameter{params['Name']}"
        case "sts", "GetCallerIdentity":
            pass  # anyone may
        case "cloudformation", _:
            yield f"cloudformation:{operation}", Resolved().values["AWS::StackId"]
        case "textract", "StartDocumentAnalysis" | "StartExpenseAnalysis":
            source, target = params["DocumentLocation"]["S3Object"], params["OutputConfig"]
            yield f"textract:{operation}", "*"
            yield "iam:PassRole", params["NotificationChannel"]["RoleArn"]
            yield from parser(f"{source['Bucket']}/{source['Name']}", f"{target['S3Bucket']}/{target['S3Prefix']}")
            output = f"arn:aws:s3:::{target['S3Bucket']}"  # which it writes in parts
            yield "s3:ListBucketMultipartUploads", output
            for action in ("s3:ListMultipartUploadParts", "s3:AbortMultipartUpload"):
                yield action, f"{output}/{target['S3Prefix']}/result"
        case _, "InvokeDataAutomationAsync":
            project = params.get("dataAutomationConfiguration", {}).get("dataAutomationProjectArn")
            profile = params["dataAutomationProfileArn"].replace("us-east-1", "us-west-1")  # work may run elsewhere
            for resource in filter(None, (project, profile, bedrock("blueprint/of-the-call-or-its-project"))):
                yield f"bedrock:{operation}", resource
            yield from parser(params["inputConfiguration"]["s3Uri"], params["outputConfiguration"]["s3Uri"])
        case _, "Converse":
            yield from model("bedrock:InvokeModel", params["modelId"])
        case _, "QueryVectors":
            yield "s3vectors:QueryVectors", params["indexArn"]
            yield "s3vectors:GetVectors", params["indexArn"]  # for the text query, the filter and the metadata
        case _, "Rerank":
            settings = params["rerankingConfiguration"]["bedrockRerankingConfiguration"]
            yield "bedrock:Rerank", "*"
            yield "bedrock:InvokeModel", settings["modelConfiguration"]["modelArn"]
        case _, "CreateModelInvocationJob":
            yield f"bedrock:{operation}", bedrock("model-invocation-job/new")
            yield "iam:PassRole", params["roleArn"]
            yield from model(f"bedrock:{operation}", params["modelId"])
        case _, "IngestKnowledgeBaseDocuments" | "DeleteKnowledgeBaseDocuments":
            for action in (operation, "StartIngestionJob"):  # AWS's policy for direct calls has both
                yield f"bedrock:{action}", bedrock(f"knowledge-base/{params['knowledgeBaseId']}")
        case _ if "knowledgeBaseId" in params:
            yield f"bedrock:{operation}", bedrock(f"knowledge-base/{params['knowledgeBaseId']}")
        case _:
            prefix = {"stepfunctions": "states"}.get(service, service.partition("-")[0])
            arns = [value for value in params.values() if str(value).startswith("arn:")]
            yield from ((f"{prefix}:{operation}", resource) for resource in arns or ["*"])


class Recording(NamedTuple):
    """One deployment: the template under each set of parameters that it had, and (caller, permission) for all needs."""

    stacks: list[Deployed]
    needed: set[tuple[str, Permission]]

    @classmethod
    def read(cls, folder):
        updates = [json.loads(line) for line in (folder / "deployed.jsonl").read_text().splitlines()]
        stacks = [Deployed(**update["parameters"]) for update in updates]
        names = {"000000000000": ACCOUNT, "stateMachine:docweir-": "stateMachine:Docs-"}
        names["execution:docweir-"] = "execution:Docs-"
        functions = {}
        for logical, physical in (pair for update in updates for pair in update["ids"].items()):
            functions[physical] = logical
            if logical.endswith("VectorIndex"):
                names[physical.rpartition(":")[2]] = f"bucket/vectors/index/{logical.lower()}"
            if logical.endswith(("Bucket", "Ledger", "Topic", "Role", "InboxInUse", "KnowledgeBase", "Source")):
                names[re.split("[:|]", physical)[-1]] = _RESOLVED_IDS.get(logical, logical.lower())
        pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
        needed = {pair for stack in stacks for pair in stack.polling()}
        for line in set(whole_lines(folder / "calls.jsonl")):
            call = json.loads(line)
            params = json.loads(pattern.sub(lambda found: names[found[0]], json.dumps(call["params"])))
            caller = functions.get(call["function"], call["function"])
            if COMMANDS.get(caller.removeprefix("docweir "), True):
                needed |= {(caller, Permission(*need)) for need in needs(call["service"], call["operation"], params)}
        return cls(stacks, needed)

    def matches(self):
        """Yield (caller, need, the grants that cover it). A command has the policies that its docs name."""
        held = defaultdict(dict)
        for stack in self.stacks:
            grants, functions = stack.grants(), stack.function_grants()
            for caller in {caller for caller, _ in self.needed}:
                policies = ["OperatorPolicy", *(COMMANDS.get(caller.removeprefix("docweir ")) or ())]
                permissions = functions[caller] if caller in functions else set().union(*map(grants.get, policies))
                held[caller] |= {permission: stack.plain(permission) for permission in permissions}
        for caller, need in self.needed:
            yield caller, need, {plain for permission, plain in held[caller].items() if permission.covers(need)}


def missing(recordings):
    """Return the recorded calls for which the caller has no permission."""
    return sorted({(caller, *need) for each in recordings for caller, need, found in each.matches() if not found})


def unused(recordings, stacks):
    """Return the functions' permissions that no recorded call needed."""
    used = {(caller, permission) for each in recordings for caller, _, found in each.matches() for permission in found}
    granted = {
        (function, stack.plain(permission))
        for stack in stacks
        for function, permissions in stack.function_grants().items()
        for permission in permissions
        if not permission.action.startswith(UNSEEN)
    }
    return sorted((function, *permission) for function, permission in granted - used)
