"""All prices, in US dollars in us-east-1, at the first tier, before tax and the free tier."""

from docweir.model.embedding import DEFAULT, MODELS, EmbeddingModel

AS_OF = "2026-11"

# Bedrock Data Automation, standard output
BDA_PAGE = 0.010
BDA_IMAGE = 0.003
BDA_MINUTE = {"audio": 0.006, "video": 0.050}
BDA_BLUEPRINT_PAGE = 0.040  # with up to 30 fields
BDA_BLUEPRINT_IMAGE = 0.005
BDA_BLUEPRINT_MINUTE = {"audio": 0.009, "video": 0.084}
# Textract. Layout and signatures are free beside tables.
TEXTRACT_PAGE = {"tables": 0.015, "forms": 0.050, "queries": 0.015, "expenses": 0.010}
MODEL_PAGE = 0.016  # 2,200 tokens in and 1,000 out, at Claude Sonnet's price; the default model costs a fifth
# A million input and output tokens, by a part of the model's id. The last row, Claude Sonnet's price, fits any id.
MODEL_MILLION_TOKENS = {
    "auto": (0.30, 2.50),
    "nova-2-lite": (0.30, 2.50),
    "nova-lite": (0.06, 0.24),
    "nova-pro": (0.80, 3.20),
    "haiku-4-5": (1.10, 5.50),
    "": (2.20, 11.00),
}
BATCH_SHARE = 0.5  # batch inference costs this share of the on-demand price
TOKEN_BYTES = 4
# The index. model/embedding.py has the embedding models' prices.
VECTORS_GB_WRITTEN = 0.20
VECTORS_GB_MONTH = 0.06
VECTOR_QUERY = 2.50 / 1e6
VECTORS_GB_QUERIED = 0.004 / 1000
MANAGED_GB_MONTH = 5.00  # of the data that it is given
MANAGED_RETRIEVAL = 1 / 1000
OPENSEARCH_HOUR = 0.24  # the least capacity, without standby replicas
OPENSEARCH_GB_MONTH = 0.024
# CloudWatch and X-Ray
DASHBOARD_MONTH = 3.00
ALARM_METRIC_MONTH = 0.10
METRIC_MONTH = 0.30
LOG_BYTE = 0.50 / 1e9
TRACE = 5 / 1e6
# The other services
S3_READ = 0.0004 / 1000
S3_WRITE = 0.005 / 1000  # also a listing
S3_GB_MONTH = 0.023
DYNAMODB_READ = 0.125 / 1e6
DYNAMODB_WRITE = 0.625 / 1e6
DYNAMODB_GB_MONTH = 0.25 + 0.20  # with point-in-time recovery
SQS_REQUEST = 0.40 / 1e6
LAMBDA_CALL = 0.20 / 1e6
LAMBDA_GB_SECOND = 0.0000133334  # arm64
DOCUMENT_PLUMBING = 0.0005  # Lambda, Step Functions, S3 and DynamoDB for one document, as benchmarks/backfill bounds it
PARSER_PLUMBING = 0.0003  # on top of that, for a document that goes to a parser
CHUNK_BYTES = 512  # of a usual chunk's text
METADATA_BYTES = 600  # of a usual chunk


def model_usd(model_id: str, question_bytes: int, attributes: int) -> float:
    """Return the price of asking the model for a document's attributes, at about 20 tokens for each answer."""
    reading, writing = next(price for name, price in MODEL_MILLION_TOKENS.items() if name in model_id)
    return (reading * question_bytes / TOKEN_BYTES + writing * 20 * attributes) / 1e6


def embedding_usd(model: EmbeddingModel, text_bytes: float, pictures: int = 0) -> float:
    """Return the price of embedding this much text, and these pictures if the model takes any."""
    return text_bytes / TOKEN_BYTES / 1e6 * model.million_tokens_usd + pictures * (model.image_usd or 0)


def index_gb(model: EmbeddingModel, vectors: float, text_bytes: float) -> float:
    """Return the size of so many vectors with their metadata and their text."""
    return (vectors * (4 * model.dimensions + METADATA_BYTES) + text_bytes) / 1e9


def indexing_usd(text_bytes: float, model: EmbeddingModel = MODELS[DEFAULT], pictures: int = 0) -> float:
    """Return the price of embedding this much text and these pictures, and of writing their vectors."""
    written = index_gb(model, text_bytes / CHUNK_BYTES + pictures, text_bytes)
    return embedding_usd(model, text_bytes, pictures) + written * VECTORS_GB_WRITTEN


def parser_usd(modality: str, pages: int, seconds: float = 0) -> float:
    """Return what BDA charges for these pages, or for a recording of this length. An image counts as a page."""
    if modality in BDA_MINUTE:
        return seconds / 60 * BDA_MINUTE[modality]
    return pages * BDA_PAGE
