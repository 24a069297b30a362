"""Resolves a template for given parameters as CloudFormation would, in milliseconds and with nothing deployed."""

import json
import re
from functools import cache

from cfnlint.decode import cfn_yaml

from scripts.toolchain import ROOT

ACCOUNT = "123456789012"
NESTED_STACK = "AWS::CloudFormation::Stack"
NO_VALUE = object()
# What Ref or GetAtt gives, where a schema has a pattern for it. {arn} stands for Region and account.
VALUES = {
    "AWS::S3::Bucket.Ref": "{name}",
    "AWS::S3::Bucket.Arn": "arn:aws:s3:::{name}",
    "AWS::IAM::Role.Arn": f"arn:aws:iam::{ACCOUNT}:role/{{name}}",
    "AWS::SQS::Queue.Arn": "arn:aws:sqs:{arn}:{name}",
    "AWS::Serverless::Function.Arn": "arn:aws:lambda:{arn}:function:{name}",
    "AWS::Bedrock::KnowledgeBase.Ref": "KBRESOLVED",
    "AWS::S3Vectors::VectorBucket.VectorBucketArn": "arn:aws:s3vectors:{arn}:bucket/{name}",
    "AWS::S3Vectors::Index.IndexArn": "arn:aws:s3vectors:{arn}:bucket/vectors/index/{name}",
    "AWS::OpenSearchServerless::Collection.Arn": "arn:aws:aoss:{arn}:collection/{name}",
}


class Refused(Exception):
    """CloudFormation would not start on these parameters."""


@cache
def load(path):
    """Return the template as plain dicts. A relative path starts at the repository's root."""
    return json.loads(json.dumps(cfn_yaml.load(str(ROOT / path))))


class Resolved:
    """A template with values for its parameters. Raises Refused for values that CloudFormation would refuse."""

    def __init__(self, path="template.yaml", region="us-east-1", **given):
        self.template, self.folder, self.region = load(path), (ROOT / path).parent, region
        self.conditions, self._children = {}, {}
        self.values = {
            "AWS::AccountId": ACCOUNT,
            "AWS::NoValue": NO_VALUE,
            "AWS::Partition": "aws",
            "AWS::Region": region,
            "AWS::StackId": f"arn:aws:cloudformation:{region}:{ACCOUNT}:stack/Docs/1234abcd-12ab-34cd-56ef-12345678",
            "AWS::StackName": "Docs",
        }
        self._take_parameters(given)
        self._check_rules()

    def _take_parameters(self, given):
        declared = self.template["Parameters"]
        assert given.keys() <= declared.keys()
        for name, rules in declared.items():
            value = given[name] if name in given else rules["Default"]
            is_allowed = value in rules.get("AllowedValues", [value])
            if not is_allowed or not re.fullmatch(rules.get("AllowedPattern", "(?s).*"), str(value)):
                raise Refused(name)
            self.values[name] = value.split(",") if rules["Type"] == "CommaDelimitedList" else value

    def _check_rules(self):
        for name, rule in self.template.get("Rules", {}).items():
            holds = all(self.value(each["Assert"]) for each in rule["Assertions"])
            if self.value(rule.get("RuleCondition", True)) and not holds:
                raise Refused(name)

    def resources(self, kinds=("AWS::",)):
        """Yield (logical id, type, properties) for all that would be made, in nested stacks too."""
        for path, kind, properties in self.resources_by_path(kinds):
            yield path.rpartition("/")[2], kind, properties

    def resources_by_path(self, kinds=("AWS::",)):
        """The same, but a nested stack's resource is named STACK/RESOURCE."""
        for name, resource in self.template["Resources"].items():
            if not self._exists(resource):
                continue
            if resource["Type"] == NESTED_STACK:
                for path, kind, properties in self._child(name).resources_by_path(kinds):
                    yield f"{name}/{path}", kind, properties
            elif resource["Type"].startswith(kinds):
                yield name, resource["Type"], self.properties(name)

    def makes(self, name):
        return self._exists(self.template["Resources"][name])

    def properties(self, name):
        return self.value(self._resource(name).get("Properties", {}))

    def outputs(self):
        outputs = self.template["Outputs"].items()
        return {name: self.value(output["Value"]) for name, output in outputs if self._exists(output)}

    def value(self, node):
        """Return the node with each intrinsic function replaced by its result."""
        if isinstance(node, list):
            return [each for each in map(self.value, node) if each is not NO_VALUE]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("Ref", name)]:
                return self._get(name)
            case [("Condition", str(name))]:
                return self._holds(name)
            case [("Fn::If", [name, then, otherwise])]:
                return self.value(then if self._holds(name) else otherwise)
            case [(function, arguments)] if function.startswith("Fn::"):
                return self._call(function.removeprefix("Fn::"), self.value(arguments))
        members = {name: self.value(member) for name, member in node.items()}
        return {name: member for name, member in members.items() if member is not NO_VALUE}

    def _call(self, function, arguments):
        if function == "Sub":
            text, local = (arguments, {}) if isinstance(arguments, str) else arguments
            return re.sub(r"\$\{([\w:.]+)\}", lambda m: str(local[m[1]] if m[1] in local else self._get(m[1])), text)
        return {
            "And": lambda *some: all(some),
            "Contains": lambda some, one: one in some,
            "Equals": lambda left, right: str(left) == str(right),
            "FindInMap": lambda name, key, column: self.template["Mappings"][name][key][column],
            "GetAtt": lambda *parts: self._get(".".join(parts)),
            "Join": lambda glue, parts: glue.join(parts),
            "Not": lambda one: not one,
            "Or": lambda *some: any(some),
            "Select": lambda index, some: some[int(index)],
            "Split": lambda mark, text: text.split(mark),
        }[function](*arguments)

    def _get(self, reference):
        """Return the value of a parameter, or of a resource's Ref or attribute."""
        if reference in self.values:
            return self.values[reference]
        name, _, attribute = reference.partition(".")
        kind = self._resource(name.replace("FunctionRole", "Function"))["Type"]  # SAM makes those roles
        if kind == NESTED_STACK:
            return self._child(name).outputs()[attribute.removeprefix("Outputs.")]
        if (kind, attribute) == ("AWS::SSM::Parameter", "Value"):
            return self.properties(name)["Value"]
        if reference == "SecondKnowledgeBase":
            return "KBSECONDID"
        form = VALUES.get(f"{kind}.{attribute or 'Ref'}", "{name}")
        return form.format(name=name.lower(), arn=f"{self.region}:{ACCOUNT}")

    def _resource(self, name):
        resource = self.template["Resources"][name]
        assert self._exists(resource), f"{name} is referred to while its condition is false"
        return resource

    def _child(self, name):
        if name not in self._children:
            properties = self.properties(name)
            path = self.folder / properties["TemplateURL"]
            self._children[name] = Resolved(path, self.region, **properties["Parameters"])
        return self._children[name]

    def _exists(self, entry):
        return "Condition" not in entry or self._holds(entry["Condition"])

    def _holds(self, name):
        if name not in self.conditions:
            self.conditions[name] = self.value(self.template["Conditions"][name])
        return self.conditions[name]
