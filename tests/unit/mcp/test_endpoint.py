"""The endpoint's function with no authorizer in front of it, so that each refusal is the function's own."""

import asyncio
import json
import logging

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from functions.endpoint import app
from tests.doubles.issuer import Issuer
from tests.world import CONTEXT, collection

HOST = "abcdef1234.execute-api.us-east-1.amazonaws.com"
RESOURCE = f"https://{HOST}/mcp"


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture(autouse=True)
def function(local, issuer, monkeypatch):
    local.apply(collection(), collection("in/hr/", audience="hr"))
    local.upload("in/leave.md", "You get thirty days of holiday.")
    local.upload("in/hr/pay.md", "The holiday bonus is secret.")
    local.drain()
    monkeypatch.setattr(app, "function_ports", lambda: local.ports)
    monkeypatch.setenv("ENDPOINT_ISSUER", issuer.url)
    monkeypatch.setenv("ENDPOINT_CLAIMS", "tenant,groups")


def invoke(method, path, headers, body=""):
    context = {"domainName": HOST, "http": {"method": method, "path": path}, "stage": "$default"}
    event = {"version": "2.0", "rawPath": path, "headers": headers, "requestContext": context, "body": body}
    return app.handler(event | {"isBase64Encoded": False}, CONTEXT)


def search(token, path="/search", headers=None, **body):
    headers = {"authorization": f"Bearer {token}"} | (headers or {})
    return invoke("POST", path, headers, json.dumps({"query": "holiday"} | body))


def keys(reply):
    return sorted(hit["key"] for hit in json.loads(reply["body"])["hits"])


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (["staff"], ["in/leave.md"]),
        ("hr", ["in/hr/pay.md"]),
        (["staff", "hr", "x" * 200, 7], ["in/hr/pay.md", "in/leave.md"]),
        (["staff hr"], []),
    ],
)
def test_the_groups_in_the_token_decide_what_is_found(issuer, groups, expected):
    assert keys(search(issuer.token(RESOURCE, groups=groups))) == expected


def test_the_tenant_in_the_token_decides_what_is_found(issuer):
    assert keys(search(issuer.token(RESOURCE, tenant="other"))) == []


def test_the_user_names_the_claims_and_the_audience(issuer, monkeypatch):
    monkeypatch.setenv("ENDPOINT_CLAIMS", "custom:org,cognito:groups")
    monkeypatch.setenv("ENDPOINT_AUDIENCE", "api://docweir")
    token = issuer.token("api://docweir", **{"custom:org": "acme", "cognito:groups": ["hr"]})
    assert keys(search(token)) == ["in/hr/pay.md"]


@pytest.mark.parametrize("path", ["/search", "/mcp"])
def test_a_bad_token_gets_401(issuer, path):
    statuses = {fault: search(token, path)["statusCode"] for fault, token in issuer.bad_tokens(RESOURCE).items()}
    assert statuses == dict.fromkeys(statuses, 401)


@pytest.mark.parametrize("missing", [{"tenant": None}, {"groups": None}, {"groups": []}, {"tenant": ["acme"]}])
def test_a_token_without_the_claims_gets_nothing(issuer, missing):
    assert search(issuer.token(RESOURCE, **missing))["statusCode"] == 403


def test_the_body_cannot_name_the_caller(issuer):
    assert search(issuer.token(RESOURCE), audiences=["hr"])["statusCode"] == 400


def test_a_bad_body_is_explained(issuer):
    reply = search(issuer.token(RESOURCE), limit=1000)
    assert (reply["statusCode"], "limit" in reply["body"]) == (400, True)


def test_another_sites_page_is_refused(issuer):
    assert search(issuer.token(RESOURCE), "/mcp", {"origin": "https://other.example"})["statusCode"] == 403


def test_a_client_with_no_token_is_led_to_the_issuer(issuer):
    challenge = invoke("POST", "/mcp", {})["headers"]["WWW-Authenticate"]
    path = challenge.partition(f'resource_metadata="https://{HOST}')[2].rstrip('"')
    metadata = json.loads(invoke("GET", path, {})["body"])
    assert (metadata["resource"], metadata["authorization_servers"]) == (RESOURCE, [issuer.url])


def test_an_issuer_that_does_not_answer_gives_503(issuer, monkeypatch):
    monkeypatch.setenv("ENDPOINT_ISSUER", f"{issuer.url}/absent")
    assert search(issuer.token(RESOURCE))["statusCode"] == 503


def test_neither_the_token_nor_a_link_is_logged(issuer, caplog):
    caplog.set_level(logging.INFO, "docweir")
    token = issuer.token(RESOURCE)
    [hit] = json.loads(search(token)["body"])["hits"]
    logged = str([vars(record) for record in caplog.records])
    assert "staff" in logged
    assert token not in logged
    assert hit["url"] not in logged


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_sdks_client_gets_the_tools_over_http(issuer, mode):
    async def gateway(request):
        arguments = request.method, request.url.path, dict(request.headers), request.content.decode()
        reply = await asyncio.to_thread(invoke, *arguments)
        return httpx2.Response(reply["statusCode"], headers=reply["headers"], text=reply["body"])

    headers = {"Authorization": f"Bearer {issuer.token(RESOURCE)}"}
    async with (
        httpx2.AsyncClient(transport=httpx2.MockTransport(gateway), headers=headers) as http,
        mcp.Client(streamable_http_client(RESOURCE, http_client=http), mode=mode) as client,
    ):
        found = await client.call_tool("search", {"query": "holiday"})
        forbidden = await client.call_tool("fetch", {"key": "in/hr/pay.md"})
    assert [hit["key"] for hit in found.structured_content["hits"]] == ["in/leave.md"]
    assert forbidden.is_error


@pytest.mark.parametrize(
    ("audience", "client_id", "status"),
    [(None, "our-app", 200), (None, "other-app", 401), (None, None, 401), ("https://other.example", "our-app", 401)],
)
def test_a_token_with_no_audience_is_judged_by_its_client_id(issuer, monkeypatch, audience, client_id, status):
    """Amazon Cognito's access tokens are like this, and API Gateway has the same rule."""
    monkeypatch.setenv("ENDPOINT_AUDIENCE", "our-app")
    assert search(issuer.token(audience, client_id=client_id))["statusCode"] == status


def test_a_filter_that_does_not_fit_beside_the_policys_is_explained(issuer, local):
    local.apply(collection(audience=["staff", "a", "b", "c", "d"]))
    where = {"in": {"key": "region", "value": [str(number) for number in range(96)]}}
    reply = search(issuer.token(RESOURCE), filter=where)
    assert (reply["statusCode"], "too large" in reply["body"]) == (400, True)


def test_another_path_is_not_found():
    assert invoke("POST", "/other", {})["statusCode"] == 404


def test_a_method_other_than_post_is_refused(issuer):
    assert invoke("GET", "/mcp", {"authorization": f"Bearer {issuer.token(RESOURCE)}"})["statusCode"] == 405
