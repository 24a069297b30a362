"""CloudFormation's custom resource IndexGuard. It fails a deploy that would leave search blank."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir.aws.custom_resource import Reply, Request, send_reply
from docweir.aws.telemetry import logger, observed
from docweir.deployment.index_guard import refusal


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Reply:
    request = Request.model_validate(event)
    try:
        reason = refusal(request)
    except Exception as error:  # noqa: BLE001  without a reply, CloudFormation would wait for its timeout
        reason = f"docweir could not check which index is in use. Deploy again. {type(error).__name__}: {error}"
    if reason:
        logger.warning("Deploy refused", cause=reason)
    return send_reply(request, reason)
