"""PEP 440 and PEP 508, with `packaging` as the oracle."""

import random
import subprocess
from pathlib import Path

import pytest
from made_up_environment import NEUTRAL, venv
from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet

PROBE = Path(__file__).parents[2] / "build/tests/cuwhy-requirement-probe"


def assert_agrees(cases):
    questions = "".join("\t".join(map(str, question)) + "\n" for question, _ in cases)
    done = subprocess.run([PROBE], input=questions, capture_output=True, text=True, check=True)
    answers = zip(cases, done.stdout.split(), strict=True)
    assert [case for case, answer in answers if answer != str(case[1])][:10] == []
    assert 0.1 < sum(holds for _, holds in cases) / len(cases) < 0.9


def some_version(rng):
    def maybe(*forms):
        return rng.choice(forms) if rng.random() < 0.3 else ""

    return (
        maybe("", "", "1!", "0!", "v")
        + rng.choice(["2", "2.0", "2.0", "2.0.0", "2.0.1", "2.1", "02.10", "2.0.0.0.1"])
        + maybe("a0", "a1", "-beta.1", "RC1", "c1", "pre")
        + maybe(".post0", ".post1", "-2", "_rev1", ".post")
        + maybe(".dev0", ".dev1", "dev")
        + maybe("+cu118", "+CPU.cxx11_abi", "+cpu-cxx11-abi", "+01", "+1")
    )


def test_ranges():
    rng = random.Random(440)
    signs = ["==", "!=", "<", "<=", ">", ">=", "~=", "==="]
    cases = []
    while len(cases) < 6000:
        text = ", ".join(
            rng.choice(signs) + some_version(rng) + rng.choice(["", "", ".*"])
            for _ in range(rng.choice([1, 1, 1, 2, 3]))
        )
        try:
            wanted = SpecifierSet(text)
        except InvalidSpecifier:
            continue
        # To cuwhy, === takes a version, as every real one does.
        if any(one.operator == "===" and "*" in one.version for one in wanted):
            continue
        for candidate in (some_version(rng) for _ in range(4)):
            holds = all(one.contains(candidate, prereleases=True) for one in wanted)
            cases.append((("version", f"torch ({text})", candidate), holds))
    assert_agrees(cases)


def some_marker(rng, depth=0):
    if depth < 3 and rng.random() < 0.5:
        both = rng.choice([" and ", " or "]).join(some_marker(rng, depth + 1) for _ in range(2))
        return rng.choice([both, f"({both})"])
    words, order = ["==", "!=", "in", "not in"], ["==", "!=", "<", "<=", ">", ">=", "~="]
    name, signs, values = rng.choice(
        [
            ("python_version", [*order, "in", "not in"], ["3.9", "3.10", "3.11"]),
            ("python_full_version", order, ["3.10.0", "3.10.4", "3.11.0rc1", "3.9"]),
            ("python_full_version", ["==", "!="], ["3.10.*"]),
            ("sys_platform", words, ["linux", "darwin", "win32", "linux darwin"]),
            ("platform_system", words, ["Linux", "linux", "Windows"]),
            ("platform_machine", words, ["x86_64", "aarch64", "AMD64", "x86_64 arm64"]),
            ("os_name", words, ["nt", "posix"]),
            ("platform_python_implementation", words, ["CPython", "PyPy"]),
            ("extra", ["==", "!="], ["cu-dnn", "Cu_DNN", "test"]),
        ]
    )
    value = rng.choice(values)
    sides = [name, rng.choice([f'"{value}"', f"'{value}'"])]
    if "*" not in value and rng.random() < 0.2:
        sides.reverse()
    return f" {rng.choice(signs)} ".join(sides)


def test_markers():
    rng = random.Random(508)
    systems = [
        ("linux", "Linux", "posix", ["x86_64", "aarch64"]),
        ("win32", "Windows", "nt", ["AMD64", "ARM64"]),
        ("darwin", "Darwin", "posix", ["x86_64", "arm64"]),
    ]
    cases = []
    for _ in range(2000):
        system, arm = rng.randrange(3), rng.randrange(2)
        python, extra = rng.choice(["3.9.18", "3.10.4", "3.11.0"]), rng.choice(["", "cu.dnn"])
        platform, name, os_name, machines = systems[system]
        place = {
            "sys_platform": platform,
            "platform_system": name,
            "os_name": os_name,
            "platform_machine": machines[arm],
            "platform_python_implementation": "CPython",
            "python_version": python.rpartition(".")[0],
            "python_full_version": python,
            "extra": extra,
        }
        marker = some_marker(rng)
        question = ("marker", f"torch; {marker}", system, arm, python, extra)
        cases.append((question, Marker(marker).evaluate(place)))
    assert_agrees(cases)


def check(cuwhy, site):
    return cuwhy("check", "--json", "--env", site, "--gpu", "A100", env=NEUTRAL).json


@pytest.mark.parametrize(
    ("wanted", "fits"),
    [
        (">=2.1,<2.2", False),
        ("<2.2,>=2.1", False),
        (">=2.1,!=2.4.1", False),
        (">=1!1.0", False),
        ("~=2.1", True),
        ("==2.4.0", True),
        ("==2.1.0; python_version < '3.9'\nRequires-Dist: torch>=2.4", True),
    ],
)
def test_every_clause_of_a_companions_requirement_counts(cuwhy, tmp_path, wanted, fits):
    site = venv(tmp_path / "env")
    site.torch("2.4.1")
    site.install("torchvision", "0.16.0", requires=[f"torch{wanted}"])
    ids = [cause["id"] for cause in check(cuwhy, tmp_path / "env")["causes"]]
    assert ids == ([] if fits else ["companion-version-mismatch"])


@pytest.mark.parametrize(
    ("marker", "applies"),
    [
        ('platform_system == "Linux" and python_version < "3.11"', False),
        ('sys_platform != "darwin"', True),
        ('platform_machine != "x86_64"', False),
    ],
)
def test_markers_in_torchs_metadata(cuwhy, tmp_path, marker, applies):
    site = venv(tmp_path / "env")
    site.torch("2.4.1", requires=[f"triton==3.0.0; {marker}"])
    site.install("triton", "2.1.0")
    answer = check(cuwhy, tmp_path / "env")
    found = [one["id"] for one in answer["causes"] + answer["other_faults"]]
    assert ("companion-version-mismatch" in found) == applies
