"""The resource types that ministack lacks. Each resource is saved in resources/ while it exists, for the doubles."""

import itertools
import json
from functools import reduce
from urllib.parse import quote

from ministack.services.cloudformation.provisioners import _RESOURCE_HANDLERS

from tests.deployed.emulator.account import ACCOUNT, FOLDER, REGION

BEDROCK, VECTORS, AOSS = (f"arn:aws:{service}:{REGION}:{ACCOUNT}" for service in ("bedrock", "s3vectors", "aoss"))
ATTRIBUTES = {  # the first is what Ref gives. # is the resource's number, and other fields are its properties
    "AWS::Bedrock::KnowledgeBase": {
        "KnowledgeBaseId": "KBDOUBLE0#",
        "KnowledgeBaseArn": f"{BEDROCK}:knowledge-base/KBDOUBLE0#",
    },
    "AWS::Bedrock::DataSource": {"Ref": "{KnowledgeBaseId}|DSDOUBLE0#", "DataSourceId": "DSDOUBLE0#"},
    "AWS::Bedrock::DataAutomationProject": {"ProjectArn": f"{BEDROCK}:data-automation-project/base-project-#"},
    "AWS::S3Vectors::VectorBucket": {"VectorBucketArn": f"{VECTORS}:bucket/vectors-#"},
    "AWS::S3Vectors::Index": {"IndexArn": "{VectorBucketArn}/index/chunks-#"},
    "AWS::OpenSearchServerless::SecurityPolicy": {"Ref": "{Type}|{Name}"},
    "AWS::OpenSearchServerless::AccessPolicy": {"Ref": "{Type}|{Name}"},
    "AWS::OpenSearchServerless::Collection": {
        "Id": "collection#",
        "Arn": f"{AOSS}:collection/collection#",
    },
    "AWS::OpenSearchServerless::CollectionIndex": {"Ref": "{Id}|{IndexName}"},
    "AWS::Logs::DeliverySource": {"Ref": "{Name}"},
    "AWS::Logs::DeliveryDestination": {
        "Ref": "destination-#",
        "Arn": f"arn:aws:logs:{REGION}:{ACCOUNT}:delivery-destination:{{Name}}",
    },
    "AWS::Logs::Delivery": {"Ref": "delivery-#"},
    "AWS::CloudWatch::Alarm": {"Ref": "alarm-#"},  # ministack refuses metric math
}
REPLACED_BY = {
    "AWS::Bedrock::KnowledgeBase": ("StorageConfiguration", "KnowledgeBaseConfiguration"),
    "AWS::Bedrock::DataSource": (
        "KnowledgeBaseId",
        "VectorIngestionConfiguration.ChunkingConfiguration",
        "VectorIngestionConfiguration.ParsingConfiguration",
    ),
    "AWS::S3Vectors::VectorBucket": ("EncryptionConfiguration",),
    "AWS::S3Vectors::Index": (
        "VectorBucketArn",
        "IndexName",
        "EncryptionConfiguration",
        "MetadataConfiguration.NonFilterableMetadataKeys",
    ),
}
RESOURCES = FOLDER / "resources"
RESOURCES.mkdir(exist_ok=True)


def placeholder(kind):
    """Return the handlers that create, update and delete a resource of this type."""
    numbers = itertools.count(1)

    def path(physical_id):
        return RESOURCES / f"{quote(physical_id, safe='')}.json"

    def save(logical_id, properties, attributes):
        physical_id = next(iter(attributes.values()))
        record = {"Type": kind, "LogicalId": logical_id, "Properties": properties, "Attributes": attributes}
        path(physical_id).write_text(json.dumps(record))
        return physical_id, attributes

    def create(logical_id, properties, _stack_name):
        if "ProjectName" in properties and properties["ProjectName"] in project_names():
            raise ValueError(f"A project named {properties['ProjectName']} exists already")
        number = str(next(numbers))
        attributes = {name: text.replace("#", number).format(**properties) for name, text in ATTRIBUTES[kind].items()}
        return save(logical_id, properties, attributes)

    def change(physical_id, old, new, stack_name):
        record = json.loads(path(physical_id).read_text())
        if all(member(old, name) == member(new, name) for name in REPLACED_BY.get(kind, ())):
            return save(record["LogicalId"], new, record["Attributes"])
        if "Name" in new and all(old.get(name) == new.get(name) for name in ("Name", "KnowledgeBaseId")):
            raise ValueError(f"A replacement is made before the old resource goes, and {new['Name']} exists already")
        path(physical_id).unlink()
        return create(record["LogicalId"], new, stack_name)

    return {"create": create, "update": change, "delete": lambda physical_id, _: path(physical_id).unlink(True)}


def project_names():
    return {json.loads(path.read_text())["Properties"].get("ProjectName") for path in RESOURCES.glob("*.json")}


def member(properties, dotted):
    return reduce(lambda found, name: found.get(name, {}), dotted.split("."), properties)


_RESOURCE_HANDLERS.update({kind: placeholder(kind) for kind in ATTRIBUTES})
