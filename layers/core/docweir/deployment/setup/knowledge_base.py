"""Checks that a knowledge base that the user already has can take our data sources."""

import re
from typing import Any

from docweir.aws.client import client, listed
from docweir.aws.knowledge_base import classic_mode_fault, get_vector_index
from docweir.deployment.setup.findings import Checks, Messages, Note, Setup
from docweir.deployment.setup.region import model_access
from docweir.model import embedding

MAX_DATA_SOURCES = 5
MAX_MANAGED_DATA_SOURCES = 200
_STORES = {"S3_VECTORS": "s3vectors", "OPENSEARCH_SERVERLESS": "opensearch"}
_NON_FILTERABLE_KEYS = ("AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA")
_FILTER_KEYS = ("tenant", "audience", "source_id", "revision", "chunk_id", "x-amz-bedrock-kb-data-source-id")
_USE_OUR_OWN = "Leave ExistingKnowledgeBase empty, and the stack makes its own."


def checks(setup: Setup) -> Checks:
    if setup["ExistingKnowledgeBase"]:
        yield "the knowledge base takes our chunks as they are", _kind
        yield "the stack can grant to the knowledge base's role", _role
        if setup["VectorStore"] != "managed":
            yield "the vector store takes our chunks and filters", _store
        yield "the embedding model takes our chunks", _embedding
        yield "the knowledge base has room for our data sources", _room


def _kind(setup: Setup) -> Messages:
    if not re.fullmatch("[0-9A-Za-z]{10}", _id(setup)):
        yield "ExistingKnowledgeBase must be ID:ROLE, where ID is the knowledge base's ten letters and digits."
        return
    base = _knowledge_base(setup)
    kind = base["knowledgeBaseConfiguration"]["type"]
    if kind not in ("VECTOR", "MANAGED"):
        yield f"It is a {kind.lower()} knowledge base, which cannot take chunks. {_USE_OUR_OWN}"
    elif kind == "MANAGED" and _vector_settings(setup).get("embeddingModelType") != "CUSTOM":
        yield (
            "It is a managed knowledge base with Bedrock's built-in embedding model, which cuts every text into "
            f"chunks of its own. Attach one that has a custom embedding model. Or: {_USE_OUR_OWN}"
        )
    elif kind == "MANAGED" and setup["VectorStore"] != "managed":
        yield "It is a managed knowledge base. Write VectorStore=managed IndexRoute=direct"
    elif kind == "VECTOR" and setup["VectorStore"] == "managed":
        yield "It has a vector store of its own. Write VectorStore=s3vectors or VectorStore=opensearch"
    elif base["status"] != "ACTIVE":
        yield f"It is {base['status']}. Wait until it is ACTIVE, or fix what Bedrock's console reports."


def _role(setup: Setup) -> Messages:
    name = _knowledge_base(setup)["roleArn"].rpartition("/")[2]
    correct = f"{_id(setup)}:{name}"
    if setup["ExistingKnowledgeBase"] != correct:
        yield f"The stack has to let the role {name} read its published files. Write ExistingKnowledgeBase={correct}"
    if "PermissionsBoundary" in client("iam").get_role(RoleName=name)["Role"]:
        yield Note("The role has a permissions boundary. It must allow the stack's buckets, chunker and key.")


def _store(setup: Setup) -> Messages:
    storage = _knowledge_base(setup)["storageConfiguration"]
    store = _STORES.get(storage["type"])
    if not store:
        yield f"The access filters need S3 Vectors or OpenSearch Serverless, not {storage['type']}. {_USE_OUR_OWN}"
        return
    if store != setup["VectorStore"]:
        yield f"Its store is {storage['type']}. Write VectorStore={store}"
    if setup["KmsKeyArn"]:
        yield Note("Its vectors stay under its own key, which KmsKeyArn cannot change.")
    if store == "s3vectors":
        yield from _s3_vectors(storage["s3VectorsConfiguration"])
    else:
        yield from _opensearch(storage["opensearchServerlessConfiguration"])


def _s3_vectors(place: Any) -> Messages:
    index = get_vector_index(place)
    mode_fault = classic_mode_fault(index)
    if mode_fault:
        yield mode_fault
    declared = index.get("metadataConfiguration", {}).get("nonFilterableMetadataKeys", [])
    missing = [key for key in _NON_FILTERABLE_KEYS if key not in declared]
    if missing:
        yield (
            f"The index lacks the non-filterable keys {', '.join(missing)}, so long chunks would be refused. "
            f"They can be declared only on a new index. {_USE_OUR_OWN}"
        )
    unusable = [key for key in _FILTER_KEYS if key in declared]
    if unusable:
        yield f"The index cannot filter on {', '.join(unusable)}, and that cannot be changed. {_USE_OUR_OWN}"


def _opensearch(place: Any) -> Messages:
    collection = place["collectionArn"].rpartition("/")[2]
    name = place["vectorIndexName"]
    schema = client("opensearchserverless").get_index(id=collection, indexName=name)["indexSchema"]
    fields = schema.get(name, schema).get("mappings", {}).get("properties", {})
    engine = fields.get(place["fieldMapping"]["vectorField"], {}).get("method", {}).get("engine", "unknown")
    if engine.lower() != "faiss":
        yield f"The index's engine is {engine}, and Bedrock filters only with faiss. {_USE_OUR_OWN}"
    for key in _FILTER_KEYS:
        field = fields.get(key, {"type": "keyword"})  # a new field gets a keyword of its own
        if "keyword" not in (field.get("type"), *field.get("fields", ())):
            yield f'The field {key} is {field.get("type")}, so it cannot be matched exactly. Add a subfield "keyword".'
    if any(fields.get(key, {}).get("type") != "keyword" for key in ("tenant", "audience")):
        yield Note(
            "tenant and audience are not both mapped as keywords, and AWS does not say that its filters are exact on "
            "text. `docweir search` checks each hit, but a direct Retrieve for HR-north might find HR-south."
        )
    if fields.get(place["fieldMapping"]["textField"], {}).get("index") in (False, "false"):
        yield Note("The text field is not indexed, so hybrid search will be semantic only.")


def _embedding(setup: Setup) -> Messages:
    model = _vector_settings(setup)["embeddingModelArn"]
    yield from model_access(model, setup)
    # The chunker takes its limit from the parameter, so the parameter has to name the knowledge base's model.
    # Other models, such as the first Titan, take as much text as the default does.
    names = embedding.names_of(model) or (embedding.DEFAULT,)
    if setup["EmbeddingModel"] not in names:
        yield f"Its embedding model is {model.rpartition('/')[2]}. Write EmbeddingModel={names[0]}"


def _room(setup: Setup) -> Messages:
    sources = listed("bedrock-agent", "list_data_sources", "dataSourceSummaries", knowledgeBaseId=_id(setup))
    theirs = [each for each in sources if not _is_ours(each["name"], setup)]
    needed = 1 + len(setup.native)
    most = MAX_MANAGED_DATA_SOURCES if setup["VectorStore"] == "managed" else MAX_DATA_SOURCES
    free = most - len(theirs)
    if needed > free:
        yield f"It has {len(theirs)} data sources of {most}, and the stack needs {needed}. Delete some."
    elif needed + len(setup.native) > free:
        yield Note("There is no room to replace the native data sources. Change them by way of NativeSources=none.")
    if setup.native - {"default"} and "supplementalDataStorageConfiguration" not in _vector_settings(setup):
        yield f"NativeSources needs supplemental storage for figures, which cannot be added later. {_USE_OUR_OWN}"
    for each in theirs:
        if _reads_the_inbox(each["dataSourceId"], setup):
            yield Note(f"Data source {each['name']} reads the same bucket. docweir never removes or hides its copies.")
    if theirs and setup["IndexRoute"] == "direct":
        yield Note("While a job runs on another data source, Bedrock may refuse direct calls. Changes then wait.")
    yield Note("Whoever calls Retrieve on it without a filter on tenant and audience will see every document.")


def _is_ours(name: str, setup: Setup) -> bool:
    """Return whether the stack that is being checked made the data source with this name."""
    return bool(setup.stack and re.match(rf"{re.escape(setup.stack)}-(published$|direct$|default-|bda-|model-)", name))


def _reads_the_inbox(data_source_id: str, setup: Setup) -> bool:
    bucket = setup["ExistingInbox"].partition(":")[0]
    if not bucket:
        return False
    found = client("bedrock-agent").get_data_source(knowledgeBaseId=_id(setup), dataSourceId=data_source_id)
    location = found["dataSource"]["dataSourceConfiguration"].get("s3Configuration", {})
    return bool(location.get("bucketArn", "").endswith(f":{bucket}"))


def _id(setup: Setup) -> str:
    return setup["ExistingKnowledgeBase"].partition(":")[0]


def _knowledge_base(setup: Setup) -> Any:
    return client("bedrock-agent").get_knowledge_base(knowledgeBaseId=_id(setup))["knowledgeBase"]


def _vector_settings(setup: Setup) -> Any:
    configuration = _knowledge_base(setup)["knowledgeBaseConfiguration"]
    if configuration["type"] == "MANAGED":
        return configuration.get("managedKnowledgeBaseConfiguration", {})
    return configuration["vectorKnowledgeBaseConfiguration"]


PREREQUISITES = (_kind,)
