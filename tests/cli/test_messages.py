"""With --lang zh, all of cuwhy's own words are Chinese."""

import re
from pathlib import Path

import pytest
from made_up_environment import neutral, venv

ROOT = Path(__file__).parents[2]
CHINESE = re.compile("[\u4e00-\u9fff]")
LITERAL = r'"((?:\\.|[^"\\])*)"'


def used():
    files = [file for file in (ROOT / "src").rglob("*") if file.suffix in (".cpp", ".h")]
    code = "".join(file.read_text() for file in files)
    calls = re.finditer(rf"\btr\(\s*((?:{LITERAL}\s*)+)", code)
    return {"".join(re.findall(LITERAL, call[1])) for call in calls}


def translated():
    return re.findall(
        rf"^msgid {LITERAL}\nmsgstr {LITERAL}$", (ROOT / "messages/zh.po").read_text(), re.M
    )


def test_the_catalogue_has_each_message_once_and_no_other():
    assert sorted(english for english, _ in translated()) == sorted(used())


def test_no_message_is_the_start_or_the_end_of_another():
    loose = re.compile(r"^[ ,;:.]|(?<!N\])[ :(]$|[a-z]\{\d\}$")
    assert {english for english in used() if loose.search(english)} == {", ", "; "}


def test_a_translation_loses_no_value():
    def places(text):
        return set(re.findall(r"\{\d\}", text))

    assert not [english for english, zh in translated() if places(english) != places(zh)]


@pytest.mark.parametrize(
    "command",
    ["", "setup", "explain", "check", "fix", "run", "bisect", "archs", "snapshot", "causes", "mcp"],
)
def test_help(cuwhy, command):
    english, chinese = (cuwhy(*command.split(), "--lang", to, "-h").stdout for to in ("en", "zh"))
    assert not CHINESE.search(english)
    entries = re.split(r"\n(?=  \S)", chinese)
    assert len(entries) > 3
    assert not [entry for entry in entries if not CHINESE.search(entry)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["explain", "gone.log"], "无法读取 gone.log：没有这个文件或目录"),
        (["explain", "--tried", "{0}"], "--tried 不认识 `{0}`"),
        (["check", "--gpu", "toaster"], "请给出它的架构"),
        (["check", "--no-such-flag"], "不认识 --no-such-flag；--help 会列出正确的用法"),
        (["explian"], "不认识 explian"),
        (["explain", "--tried"], "--tried 需要一个值"),
        (["explain", "--job", "1", "--job", "2"], "--job 只能给一次"),
        (["run", "--experiments", "maybe"], "--experiments 只接受 ask、yes、no，而不是 `maybe`"),
        (["run", "--rerun-limit", "soon"], "`soon` 不能作为 --rerun-limit 的值"),
        (["archs"], "缺少参数 `file`"),
        (["fix", "--undo", "--apply"], "--apply 不能与 --undo 同时使用"),
        ([], "请给出命令"),
    ],
)
def test_errors(cuwhy, tmp_path, arguments, words):
    for how in ({"env": {"LC_ALL": "zh_CN.UTF-8"}}, {}):
        result = cuwhy(*([] if how else ["--lang=zh"]), *arguments, cwd=tmp_path, **how)
        assert result.status == 2
        assert words in result.stderr


def test_the_jobs_own_flag_does_not_choose_the_language(cuwhy, tmp_path):
    result = cuwhy("run", "--rerun-limit", "0", "--", "true", "--lang", "zh", cwd=tmp_path)
    assert "--rerun-limit takes" in result.stderr


def test_evidence(cuwhy, tmp_path):
    venv(tmp_path / "env")
    answer = cuwhy(
        "check", "--env", tmp_path / "env", "--json", "--lang", "zh", env=neutral(tmp_path)
    )
    assert "没有任何目录含有 torch" in answer.json["causes"][0]["evidence"][0]["text"]
