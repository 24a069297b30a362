"""Corrects ministack's IAM, Step Functions, S3 and EventBridge where they differ from AWS."""

from ministack import app
from ministack.core import iam_evaluator
from ministack.services import eventbridge, s3, stepfunctions

# Loopback stands for TLS, or the TLS-only policies would refuse every call.

app.pin_request_origin = lambda source_ip, _is_secure: iam_evaluator.pin_request_origin(source_ip, True)

# A Distributed Map's Items is ignored and its ItemSelector is read as JSONPath, while all our machines are in JSONata.

stepfunctions._resolve_params_obj = stepfunctions._apply_jsonata_template
_distributed_map = stepfunctions._run_distributed_map
stepfunctions._run_distributed_map = lambda state, raw, effective, processor, execution, context: _distributed_map(
    state | {"ItemsPath": "$.items"},
    raw,
    effective | {"items": stepfunctions._apply_jsonata_template(state["Items"], raw, context)},
    processor,
    execution,
    context,
)

# A test decides when things happen: S3's event is queued before its call returns, and no schedule fires.

s3._fire_s3_event_async = s3._fire_s3_event
eventbridge._tick_scheduled_rules = lambda: None

# GetObject ignores Range when a version is named.

_get_object = s3._get_object


def _get_object_range(bucket, key, headers, query=None):
    status, reply_headers, body = _get_object(bucket, key, headers, query)
    if status != 200 or "range" not in headers:
        return status, reply_headers, body
    first, last = s3._parse_range(headers["range"], len(body))
    kept = {name: value for name, value in reply_headers.items() if not name.lower().startswith("x-amz-checksum")}
    kept |= {"Content-Length": str(last + 1 - first), "Content-Range": f"bytes {first}-{last}/{len(body)}"}
    return 206, kept, body[first : last + 1]


s3._get_object = _get_object_range
