"""The ways in which a log arrives, and what is said when it is no log."""

import bz2
import contextlib
import gzip
import json
import lzma
import os
import pty
import random
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import pytest

CAUSE = "label-out-of-range"
LOG = """\
epoch 1 step 10 loss 2.31
Traceback (most recent call last):
  File "train.py", line 30, in <module>
    loss = criterion(logits, labels)
IndexError: Target 10 is out of bounds.
"""
NOISE = random.Random(1).randbytes(100_000)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def code_cell(count, source, *outputs):
    return {"cell_type": "code", "execution_count": count, "source": source, "outputs": outputs}


def printed(text):
    return {"output_type": "stream", "name": "stdout", "text": text.splitlines(keepends=True)}


def raised(name, value):
    traceback = [f"\x1b[0;31m{name}\x1b[0m: {value}"]
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": traceback}


def assert_refused(result, *words):
    assert (result.status, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    for word in words:
        assert word in line


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b" \n\r\n\t\n", "empty", id="blank"),
        pytest.param(gzip.compress(b""), "empty", id="empty-gzip"),
        pytest.param(NOISE, "binary", id="noise"),
        pytest.param(Path(sys.executable).read_bytes()[:100_000], "binary", id="program"),
        pytest.param(gzip.compress(NOISE), "binary", id="binary-gzip"),
        pytest.param(gzip.compress(LOG.encode())[:-30], "truncated", id="truncated-gzip"),
        pytest.param(
            notebook(code_cell(1, "x", printed(LOG)))[:-9].encode(), "cut short", id="cut-notebook"
        ),
        pytest.param(
            notebook(code_cell(None, LOG)).encode(), "no saved output", id="unrun-notebook"
        ),
    ],
)
def test_a_file_that_is_no_log(cuwhy, tmp_path, content, reason):
    (tmp_path / "job.out").write_bytes(content)
    assert_refused(cuwhy("explain", "--json", "job.out", cwd=tmp_path), "job.out", reason)


def test_a_missing_file_is_refused_even_beside_a_good_one(cuwhy, tmp_path):
    (tmp_path / "good.log").write_text(LOG)
    assert_refused(cuwhy("explain", "good.log", "gone.log", cwd=tmp_path), "gone.log", "No such")


def test_an_empty_folder_or_pipe(cuwhy, tmp_path):
    assert_refused(cuwhy("explain", tmp_path), "no log")
    assert_refused(cuwhy("explain"), "standard input", "empty")


def test_an_unreadable_file(cuwhy):
    # Root reads anything, so there a copy of the program runs as nobody.
    user = 65534 if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        program = shutil.copy(cuwhy.path, folder) if user else cuwhy.path
        (folder / "private.log").write_text(LOG)
        (folder / "private.log").chmod(0)
        done = subprocess.run(
            [program, "explain", "private.log"], cwd=folder, user=user, capture_output=True
        )
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr == b"cuwhy: cannot read private.log: Permission denied\n"


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstd, lzma.compress, bz2.compress])
def test_compression_is_told_by_content(cuwhy, tmp_path, compress):
    data = compress(LOG.encode())
    (tmp_path / "job.out").write_bytes(data)
    for result in (cuwhy("explain", "--json", tmp_path / "job.out"), cuwhy.explain(data)):
        assert result.ids[0] == CAUSE
        assert result.json["causes"][0]["evidence"][0]["line"] == 5


def test_appended_gzip_members_are_all_read(cuwhy):
    data = gzip.compress(b"starting\n") + gzip.compress(LOG.encode())
    assert cuwhy.explain(data).ids[0] == CAUSE


def test_a_folder_is_searched_for_logs_alone(cuwhy, tmp_path):
    (tmp_path / "rank1").mkdir()
    (tmp_path / "rank1/stderr.gz").write_bytes(gzip.compress(LOG.encode()))
    (tmp_path / "rank0.log").write_text("")
    (tmp_path / "model.pt").write_bytes(NOISE)
    (tmp_path / "README.md").write_text("RuntimeError: CUDA error: out of memory\n")
    result = cuwhy("explain", "--json", tmp_path)
    assert result.ids[0] == CAUSE
    assert result.json["failure"]["source"] == str(tmp_path / "rank1/stderr.gz")


def test_a_notebook_fails_in_the_cell_that_ran_last(cuwhy):
    log = notebook(
        code_cell(7, "train()", raised("IndexError", "Target 10 is out of bounds.")),
        code_cell(3, "model.cuda()", raised("RuntimeError", "CUDA error: out of memory")),
    )
    assert cuwhy.explain(log).ids[0] == CAUSE


def test_a_notebook_has_stream_outputs(cuwhy):
    assert cuwhy.explain(notebook(code_cell(1, "!python train.py", printed(LOG)))).ids[0] == CAUSE


def test_source_and_markdown_are_not_output(cuwhy):
    log = notebook({"cell_type": "markdown", "source": LOG}, code_cell(1, LOG, printed("done\n")))
    assert cuwhy.explain(log).json["verdict"] == "inconclusive"


@contextlib.contextmanager
def asked_for_a_paste(cuwhy):
    """Yields the keyboard and the waiting program, and checks that it restores the terminal."""
    keyboard, terminal = pty.openpty()
    settings = termios.tcgetattr(terminal)
    # Without echo, a long paste cannot block on a screen that nobody reads.
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    with subprocess.Popen(
        [cuwhy.path, "explain", "--json"],
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=cuwhy.environment(),
    ) as process:
        try:
            assert select.select([process.stderr], [], [], 60)[0]
            assert b"Ctrl-D" in process.stderr.readline()
            while process.poll() is None and termios.tcgetattr(terminal)[3] & termios.ICANON:
                time.sleep(0.01)
            with open(keyboard, "wb", closefd=False) as keys:
                yield keys, process
            assert termios.tcgetattr(terminal) == settings
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_paste_may_have_long_lines_and_no_last_newline(cuwhy):
    # A terminal in its usual mode drops what follows the 4095th byte of a line.
    paste = LOG.replace("IndexError: ", "IndexError: " + "batch " * 800).rstrip("\n")
    with asked_for_a_paste(cuwhy) as (keys, process):
        keys.write(paste.replace("\n", "\r").encode() + b"\x04")
        keys.flush()
        answer = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, answer["causes"][0]["id"]) == (1, CAUSE)


def test_ctrl_c_abandons_a_paste(cuwhy):
    with asked_for_a_paste(cuwhy) as (keys, process):
        keys.write(b"Traceback\x03")
        keys.flush()
        assert process.communicate(timeout=60)[0] == b""
    assert process.returncode == -2


@pytest.mark.parametrize(
    "code",
    ["\x1b[2J", "\x1b]0;title\x07", "\x1b]52;c;aGk=\x1b\\", "\x1bc", "\x9b2J", "\u202e", "\x08"],
)
def test_control_codes_never_reach_the_terminal(cuwhy, tmp_path, code):
    log = tmp_path / f"job{code}.log"
    log.write_text(LOG.replace("bounds.", f"bounds. {code}").replace("labels", f"labels{code}"))
    answered = cuwhy("explain", "--why", log)
    refused = cuwhy("explain", f"gone{code}.log")
    assert CAUSE in answered.stdout
    assert (answered.stdout + refused.stderr).replace("\n", "").isprintable()


def test_invalid_bytes_give_valid_output(cuwhy):
    log = LOG.encode().replace(b"bounds.", b"bounds. \xff\xc0\xe4\xb8")
    assert cuwhy.explain(log).ids[0] == CAUSE
    assert CAUSE in cuwhy("explain", "--why", stdin=log).stdout


@pytest.mark.parametrize("name", ["a;MARK", "$(MARK)", "`MARK`", "a|MARK", "a'&&MARK'", "a>MARK"])
def test_a_name_from_a_log_stays_one_word_of_a_command(cuwhy, name):
    logs = [
        f"bash: {name}: command not found",
        f"ModuleNotFoundError: No module named '{name}'",
        f"ImportError: lib{name}.so.1: cannot open shared object file: No such file or directory",
        f"ImportError: /opt/{name}/_C.so: undefined symbol: _ZN2at4_ops5zeros4callEv",
    ]
    commands = [
        command
        for log in logs
        for cause in cuwhy.explain(log).json["causes"]
        for fix in cause["fixes"]
        for command in fix["commands"]
    ]
    assert commands
    for command in commands:
        # Outside single quotes and backslashes, the shell would act on the name.
        bare = "".join(command.replace("\\'", "").split("'")[::2])
        assert "MARK" not in bare, command
        assert shlex.split(command)
