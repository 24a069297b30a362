"""The MCP tools, through the SDK's own client."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import mcp
import pytest
from click.testing import CliRunner

from docweir.api import Client
from docweir.cli import main
from docweir.errors import Retry
from docweir.mcp import tools
from scripts.toolchain import ROOT
from tests.world import collection

COMMAND = str(Path(sys.executable).with_name("docweir"))


@pytest.fixture
def server(local):
    local.apply(collection(link="https://wiki.example.com/{path}"), collection("in/hr/", audience="hr"))
    local.upload("in/leave.md", "# Leave\n\n## Holiday\n\nYou get thirty days of holiday.")
    local.upload("in/travel.md", "# Travel\n\nBook trains early.")
    local.upload("in/hr/pay.md", "# Pay\n\nThe secret holiday bonus is large.")
    local.drain()
    return tools.build_server(Client.from_ports(local.ports), "acme", ["staff"])


async def call(server, name, **arguments):
    async with mcp.Client(server) as client:
        return await client.call_tool(name, arguments)


async def test_search_gives_structured_hits_with_links(server):
    [hit] = (await call(server, "search", query="days of holiday", limit=1)).structured_content["hits"]
    assert (hit["url"], hit["relevant"], hit["key"]) == ("https://wiki.example.com/leave.md", True, "in/leave.md")


async def test_no_tool_has_an_argument_for_the_caller(server):
    async with mcp.Client(server) as client:
        listed = (await client.list_tools()).tools
    assert [tool.name for tool in listed] == ["search", "fetch", "list_documents"]
    for tool in listed:
        assert not {"tenant", "audience", "audiences"} & set(tool.input_schema["properties"])


async def test_a_caller_in_the_arguments_changes_nothing(server):
    result = await call(server, "search", query="secret holiday bonus", audiences=["hr"], tenant="acme")
    assert "is large" not in result.model_dump_json()


async def test_fetch_gives_a_section(server):
    result = await call(server, "fetch", key="in/leave.md", section="Holiday")
    assert "thirty days" in result.structured_content["text"]


async def test_fetch_of_a_forbidden_key_is_an_error_that_the_model_can_read(server):
    result = await call(server, "fetch", key="in/hr/pay.md")
    assert result.is_error
    assert "No document that you may see" in result.content[0].text


async def test_the_list_comes_in_pages(server, monkeypatch):
    monkeypatch.setattr(tools, "LIST_PAGE", 1)
    first = (await call(server, "list_documents")).structured_content
    second = (await call(server, "list_documents", after=first["next_after"])).structured_content
    assert [page["documents"][0]["key"] for page in (first, second)] == ["in/leave.md", "in/travel.md"]
    assert second["next_after"] is None


async def test_the_command_serves_a_real_store_over_stdio(tmp_path):
    store = ["--store", str(tmp_path / "store")]
    subprocess.run([COMMAND, "ingest", ROOT / "examples/handbook/office", *store], check=True, capture_output=True)
    command = mcp.StdioServerParameters(command=COMMAND, args=["mcp", *store], env=dict(os.environ))
    result = await call(command, "search", query="When is the building open?")
    assert result.structured_content["hits"][0]["url"] == (ROOT / "examples/handbook/office/building.txt").as_uri()


async def test_fetch_with_only_a_last_page_starts_at_the_first(server):
    result = await call(server, "fetch", key="in/leave.md", last_page=2)
    assert "has no such text on pages 1 to 2" in result.content[0].text


async def test_a_busy_service_is_an_error_that_the_model_can_read(server, monkeypatch):
    monkeypatch.setattr(Client, "search", mock.Mock(side_effect=Retry("The knowledge base is busy.")))
    result = await call(server, "search", query="holiday")
    assert result.is_error
    assert "The knowledge base is busy." in result.content[0].text


def test_the_command_refuses_an_empty_tenant():
    result = CliRunner().invoke(main, ["mcp", "--tenant", ""])
    assert (result.exit_code, "--tenant or --audience" in result.stderr) == (2, True)
