"""cuwhy.exe reads what the Linux program reads, and answers alike."""

import gzip
import json
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from under_wine import ROOT

FAILURE = "第 3 轮：正在加载数据，请稍候，训练马上开始\n" * 9 + (
    "Traceback (most recent call last):\n"
    '  File "C:\\用户\\训练.py", line 3, in <module>\n'
    "OSError: [WinError 1455] 页面文件太小，无法完成操作。\n"
)


def examples():
    for file in sorted((ROOT / "knowledge").rglob("*.toml")):
        logs = [
            row["log"] for row in tomllib.loads(file.read_text()).get("example", []) if "log" in row
        ]
        yield from (log.encode() for log in logs)


@pytest.mark.parametrize("every", [25, pytest.param(1, marks=pytest.mark.slow)])
def test_the_answers_are_those_of_linux(cuwhy, computer, every):
    def differs(log):
        there = computer("explain", "--json", "--log-only", stdin=log)
        here = cuwhy.explain(log)
        return (there.status, there.stdout) != (here.status, here.stdout)

    logs = list(examples())[::every]
    with ThreadPoolExecutor(2) as pool:
        assert [
            log for log, other in zip(logs, pool.map(differs, logs), strict=True) if other
        ] == []
    assert len(logs) > 20


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig", "gzip"])
def test_a_log_as_windows_saves_it(computer, encoding):
    text = FAILURE.replace("\n", "\r\n")
    saved = gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)
    (computer.folder / "训练 日志.txt").write_bytes(saved)
    result = computer("explain", "--lang", "zh", "训练 日志.txt", "--report", "报告.md")
    assert result.status == 1
    assert "训练 日志.txt:12" in result.stdout
    assert "页面文件太小，无法完成操作。" in result.stdout
    assert "WinError 1455" in (computer.folder / "报告.md").read_text()


@pytest.mark.parametrize(
    "words",
    [
        ["explain", "--pid", "8"],
        ["explain", "--job", "8"],
        ["check", "--nodes", "n1"],
        ["run", "--stall-limit", "9", "cmd"],
    ],
)
def test_what_needs_linux_says_so_in_a_line(computer, words):
    result = computer(*words)
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert "only on Linux" in result.stderr


def test_a_snapshot_opens_on_the_other_system(cuwhy, computer, driver):
    saved = computer("snapshot", FAKE_GPUS="name=NVIDIA GeForce RTX 4060 Laptop GPU,cc=89")
    assert (saved.json["os"], saved.json["gpus"][0]["launch"]["result"]) == ("windows", "ok")
    # As PowerShell's > writes it.
    (computer.folder / "laptop.json").write_bytes(saved.stdout.encode("utf-16"))
    (computer.folder / "requirements.txt").write_text("torch==2.4.1\n")
    flags = ("check", "--json", "-r", "requirements.txt", "--python", "3.11", "--machine")
    answer = cuwhy(*flags, "laptop.json", cwd=computer.folder)
    assert answer.ids[0] == "cpu-only-build"
    assert (
        computer(*flags, ROOT / "tests/fixtures/snapshot-format-1.json").json["verdict"]
        == "healthy"
    )


@pytest.mark.parametrize(("fault", "result"), [("hang", "hung"), ("crash", "crashed")])
def test_a_driver_that_hangs_or_crashes_is_survived(computer, driver, fault, result):
    saved = computer(
        "snapshot", FAKE_FAIL=f"cuInit={fault}", FAKE_PID="pid", CUWHY_DRIVER_TIMEOUT=2
    )
    assert saved.json["cuda"]["start"]["result"] == result


def test_evidence_from_linux_opens(computer):
    for log, cause in (
        ("train.log", "gpu-oom-other-process"),
        ("stalled.log", "waiting-for-input"),
    ):
        assert (
            computer("explain", "--json", ROOT / "tests/fixtures/run-format-1" / log).ids[0]
            == cause
        )


def test_commands_are_for_the_shell_that_asks(computer):
    log = (ROOT / "examples/cudnn-failure.log").read_text().splitlines()[23] + "\n"
    (computer.folder / "a.log").write_text(
        log.replace(
            "cuDNN error: CUDNN_STATUS_EXECUTION_FAILED",
            "CUDA error: an illegal memory access was encountered",
        )
    )
    result = computer.run("cmd", "/c", computer.program, "explain", "a.log")
    assert 'set "CUDA_LAUNCH_BLOCKING=1"' in result.stdout


def test_an_agent_is_served(computer):
    call = {"name": "explain", "arguments": {"text": FAILURE}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    answer = computer("mcp", stdin=json.dumps(request).encode() + b"\r\n").json
    assert answer["result"]["structuredContent"]["causes"][0]["id"] == "host-oom"


def test_the_wheel_installs_and_serves_python(computer):
    computer.make_venv()
    wheel = Path(os.environ["CUWHY_WHEEL"])
    assert computer.run(computer.python, "-m", "pip", "install", "--no-index", wheel).status == 0
    assert computer.run(computer.prefix / "Scripts/cuwhy.exe", "--version").stdout.startswith(
        "cuwhy "
    )
    assert (
        computer.run(computer.python, "-m", "cuwhy", "explain", stdin=FAILURE.encode()).status == 1
    )
    code = "import cuwhy, sys; print(cuwhy.explain(sys.stdin.buffer.read().decode())['causes'][0]['id'])"
    called = computer.run(computer.python, "-c", code, stdin=FAILURE.encode(), WINEPATH="")
    assert called.stdout.strip() == "host-oom"
