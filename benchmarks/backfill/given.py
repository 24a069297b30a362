"""All that the simulation takes as given: AWS's quotas, the prices that prices.py lacks, and the assumed times."""

from dataclasses import dataclass

# ---- Default quotas
BDA_JOBS = 25
TEXTRACT = {"us-east-1": (10, 10, 600), "eu-central-1": (2, 5, 100)}  # starts and gets a second, open jobs
TEXTRACT_BLOCKS_A_CALL = 1000
EMBEDDINGS_A_SECOND = 6000 / 60
MODEL_CALLS_A_SECOND, MODEL_TOKENS_A_SECOND = 2000 / 60, 8_000_000 / 60
BATCH_RECORDS, BATCH_BYTES, BATCH_JOBS = range(100, 50_001), 5e9, 20
RATES = {  # calls a second
    "start_ingestion_job": 0.1,
    "get_ingestion_job": 10,
    "get_knowledge_base_documents": 5,
    "ingest_knowledge_base_documents": 5,
    "delete_knowledge_base_documents": 5,
    "retrieve": 20,
    "retrieve from a managed knowledge base": 600 / 60,
    "start_execution": 150,
}
STATUSES_A_CALL = 10
DIRECT_DOCUMENTS, DIRECT_CALLS_AT_ONCE = 10, 10
LAMBDA_CONCURRENCY, PAYLOAD_BYTES, HISTORY_EVENTS, ITEM_BYTES = 1000, 256 * 1024, 25_000, 400 * 1024

# ---- Dollars
LAMBDA_CALL, STATE_TRANSITION = 0.20 / 1e6, 0.025 / 1000
S3_READ, S3_WRITE = 0.0004 / 1000, 0.005 / 1000
DYNAMODB_READ, DYNAMODB_WRITE = 0.125 / 1e6, 0.625 / 1e6
SQS_REQUEST, SNS_PUBLISH, EVENT = 0.40 / 1e6, 0.50 / 1e6, 1 / 1e6
LOG_BYTE, TRACE, VECTOR_QUERY = 0.50 / 1e9, 5 / 1e6, 2.50 / 1e6

# ---- Seconds that one team measured on a managed knowledge base. The other kind, and deletions, are taken to be alike.
DIRECT_SECONDS = (2.5, 6)  # until a small document is INDEXED
DIRECT_LAG_SECONDS = (1, 3)  # and from then until it is retrievable
MANAGED_RETRIEVAL_SECONDS = 0.67

# ---- Assumptions, in seconds. None has been measured on AWS.
SECONDS = {
    "get_item": 0.005,
    "put_item": 0.008,
    "update_item": 0.008,
    "batch_get_item": 0.05,
    "query": 0.008,
    "get_object": 0.02,
    "put_object": 0.03,
    "delete_object": 0.02,
    "list": 0.025,
    "retrieve": 0.3,
    "retrieve from a managed knowledge base": MANAGED_RETRIEVAL_SECONDS,
    "start_execution": 0.04,
    "send_task_success": 0.04,
    "describe_execution": 0.04,
    "converse": 2,
}
OTHER_CALL = 0.15
LISTED_KEY, QUERIED_ID, SCANNED_RECORD = 0.0002, 0.00002, 0.0005  # on top, for each one in a reply
INDEX_LAG, TRANSITION, EVENT_DELAY = 0.2, 0.03, 1
HANDLER, COLD_START = 0.01, 1.5
READ_PAGE, DRAW_PAGE, CHUNK_PAGE = 0.03, 0.05, 0.003
CHECK_PAGE = 0.12  # the search for lost lines, as measured in docs/explanation/figures.md
PARSER_JOB, PARSER_PAGE = 30, 2
BATCH_QUEUE, BATCH_RECORD = 600, 0.1
INGESTION_JOB, INGESTION_SCAN, VECTOR_LAG = 8, 0.003, 5  # the scan is of every published file, changed or not
LOST_EVENTS, FAILED_RECORDS = 0.01, 0.01  # shares, of the parsers' events and of a batch's records
LOG_LINE_BYTES, CALL_LOG_BYTES = 450, 900  # a call's: Lambda's own three lines, and the metrics
TOKEN_CHARACTERS = 900


@dataclass(frozen=True, slots=True)
class File:
    """It stands for a PDF. Only a line of its text really exists, and the services go by these figures."""

    pages: int
    kind: str  # text, scan or corrupt

    @property
    def chunks(self):
        return 6 * self.pages

    @property
    def text_bytes(self):
        return 3000 * self.pages

    @property
    def question_bytes(self):
        return min(self.text_bytes, 24_000) + 1500

    @property
    def parser_seconds(self):
        return PARSER_JOB + PARSER_PAGE * self.pages

    @property
    def textract_calls(self):
        return -(-600 * self.pages // TEXTRACT_BLOCKS_A_CALL)
