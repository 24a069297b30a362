"""The README and the tutorials, run as they are written, against the output that they show.

The steps that need a build or a stack run in tests/deployed, in test_examples, test_samples and test_chunker_only.
"""

import re
import shutil

import pytest

from tests.doubles.server import Server, invalid
from tests.examples import ROOT, assert_shown, commands, steps

pytestmark = pytest.mark.slow


class ModelThatQuotes:
    """Searches for the question, and then repeats the first passage that it got, with its number."""

    services = ("bedrock-runtime",)

    def __init__(self):
        self.requests = []

    def converse(self, request):
        self.requests.append(request)
        [last] = request["messages"][-1]["content"]
        if "text" in last:
            tool_use = {"toolUseId": "use-1", "name": "search", "input": {"query": last["text"]}}
            return self.reply({"toolUse": tool_use}, "tool_use")
        if last["toolResult"]["toolUseId"] != "use-1" or "toolConfig" not in request:
            raise invalid("The toolResult does not match a toolUse.")
        passage = last["toolResult"]["content"][0]["json"]["passages"][0]
        return self.reply({"text": f"{' '.join(passage['text'].split())} [{passage['number']}]"}, "end_turn")

    def reply(self, block, stop_reason):
        return {
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": stop_reason,
            "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
            "metrics": {"latencyMs": 1},
        }


@pytest.fixture
def model():
    double = ModelThatQuotes()
    with Server(double) as server:
        double.environment = server.environment
        yield double


def follow(place, run, **variables):
    """Run each step but the installation, compare its output with the page, and return the last output."""
    for script, shown in steps(place):
        if not script.startswith("make demo"):
            printed = run(script, **variables)
            if shown:
                assert_shown(shown, printed)
    return printed


def test_the_readme_after_the_demo(run):
    demo = re.search(r"(?m)^demo:.*\n((?:\t.*\n)+)", (ROOT / "Makefile").read_text())[1]
    run("\n".join(re.findall(r"\$\(BIN\)/(docweir .*)", demo)))
    follow("README.md", run)


def test_the_laptop_tutorial(run, tmp_path):
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "Documents/policies")
    assert "20 weeks" in follow("laptop.md", run)


def test_the_first_step_of_the_chunker_tutorial(run):
    follow("chunker-alone.md#1-see-the-chunks-of-a-file", run)


def test_the_assistant_tutorial(run, model):
    follow("assistant.md", run, **model.environment)


def test_the_assistants_model_gets_no_link_and_nothing_of_another_audience(run, model):
    run("\n".join(commands("assistant.md#1-apply-a-policy")))
    [(script, _)] = steps("assistant.md#4-add-a-model")
    run(script.replace("--audience hr", "--audience staff"), **model.environment)
    sent = str(model.requests)
    assert "20 weeks" in sent
    assert "32 weeks" not in sent
    assert "file://" not in sent


def test_output_that_differs_from_the_page_fails():
    with pytest.raises(AssertionError, match="The page shows"):
        assert_shown("…\n6 live (… changed).\n", "Store: here\n5 live (6 changed).\n")
