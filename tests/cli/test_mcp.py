"""`cuwhy mcp` with the official SDK's client, and with messages that no client should send."""

import asyncio
import json
from pathlib import Path

import pytest
from live_jobs import PLAIN, running
from made_up_environment import venv, write

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/cudnn-failure.log"


@pytest.fixture
def ask(cuwhy, tmp_path):
    """Gives the tools, and the result of each call. The SDK checks it against the tool's schema."""
    from mcp import Client, StdioServerParameters

    async def talk(calls):
        server = StdioServerParameters(
            command=str(cuwhy.path), args=["mcp"], cwd=tmp_path, env=cuwhy.environment(PLAIN)
        )
        async with Client(server) as client:
            return (await client.list_tools()).tools, [
                await client.call_tool(*call) for call in calls
            ]

    return lambda *calls: asyncio.run(talk(calls))


def test_the_tools_give_the_programs_own_answers(cuwhy, ask, tmp_path):
    write(tmp_path / "project/requirements.txt", "torch==1.4.0\n")
    target = {"requirements": "project", "gpu": "3090", "python": "3.8"}
    tools, results = ask(
        ("explain", {"paths": [str(EXAMPLE)], "log_only": True}),
        ("explain", {"text": EXAMPLE.read_text(), "pid": None}),
        ("check", target),
        ("plan_fix", target),
    )
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ["explain", "check", "plan_fix"], True
    )
    answers = [result.structured_content for result in results]
    assert answers[0] == cuwhy("explain", "--json", "--log-only", EXAMPLE).json
    assert [answer["causes"][0]["id"] for answer in answers] == ["gpu-newer-than-build"] * 4
    assert json.loads(results[0].content[0].text) == answers[0]
    assert "torch==1.8.1" in json.dumps(answers[3]["repair"])
    assert (tmp_path / "project/requirements.txt").read_text() == "torch==1.4.0\n"


def test_nothing_of_the_users_is_run_or_changed(ask, tmp_path):
    site = venv(tmp_path / "env")
    site.torch("1.4.0", "10.1")
    write(tmp_path / "train.py", "import tqdm\nfrom torch._six import inf\n")
    log = "Traceback (most recent call last):\n  File \"train.py\", line 1, in <module>\n    import tqdm\nModuleNotFoundError: No module named 'tqdm'\n"
    before = set(tmp_path.rglob("*"))
    target = {"env": "env", "gpu": "4090", "project": "."}
    _, results = ask(
        ("check", {"env": "env"}), ("plan_fix", target), ("plan_fix", target | {"text": log})
    )
    assert [result.is_error for result in results] == [False] * 3
    assert "tqdm" in json.dumps(results[2].structured_content["repair"])
    # The environment's Python leaves a mark if it is started.
    assert set(tmp_path.rglob("*")) == before


def test_a_live_process_is_explained(cuwhy, ask, tmp_path):
    with running(cuwhy, tmp_path, "ready()\ninput()") as job:
        _, [result] = ask(("explain", {"pid": job.wait().process.pid, "seconds": 1}))
    assert result.structured_content["causes"][0]["id"] == "waiting-for-input"


def test_a_bad_call_is_an_error_that_the_agent_can_read(ask):
    calls = {
        "give one of": {},
        "`text`, `paths`": {"text": "a", "pid": 4},
        "No such file": {"paths": ["absent.log"]},
        "`-` is neither": {"paths": ["-"]},
        "`/dev/stdin` is neither": {"paths": ["/dev/stdin"]},
        "of the type array": {"paths": "a.log"},
        "no argument `apply`": {"text": "a", "apply": True},
    }
    _, results = ask(*(("explain", arguments) for arguments in calls.values()))
    for words, result in zip(calls, results, strict=True):
        assert result.is_error
        assert words in result.content[0].text


def test_the_server_outlives_bad_messages(cuwhy):
    lines = [
        "nonsense",
        "[" * 100_000,
        "[]",
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        '{"id": 1, "method": "resources/list"}',
        '{"id": 2, "method": "tools/call", "params": {"name": "apply"}}',
        '{"id": 3, "method": "tools/call", "params": 7}',
        '{"id": "x", "method": "ping"}',
    ]
    result = cuwhy("mcp", stdin="\n".join(lines))
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert [reply.get("error", {}).get("code") for reply in replies] == [
        -32700,
        -32700,
        -32600,
        -32601,
        -32602,
        -32602,
        None,
    ]
    assert (result.status, replies[-1]["id"]) == (0, "x")
