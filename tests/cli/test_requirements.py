"""`check -r`: the build that a file would install, and whether it would run."""

import json

import pytest

WHL = "https://download.pytorch.org/whl"
STABLE = f"-f {WHL}/torch_stable.html"
NEWER, OLDER = "gpu-newer-than-build", "gpu-older-than-build"
NO_WHEEL, CPU = "no-matching-wheel", "cpu-only-build"
COMPANION, NUMPY = "companion-version-mismatch", "numpy-abi-mismatch"


@pytest.fixture
def check(cuwhy, tmp_path):
    def run(text, *args, name="requirements.txt", gpu="RTX 3090", python="3.8", form=("--json",)):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        target = ["--gpu", gpu, *(["--python", python] if python else [])]
        return cuwhy("check", *form, "-r", name, *target, *args, cwd=tmp_path)

    return run


def conda(*dependencies, channels="pytorch, defaults"):
    lines = "".join(f"  - {line}\n" for line in dependencies)
    return f"name: x\nchannels: [{channels}]\ndependencies:\n{lines}"


def assert_predicts(result, build, causes):
    assert result.ids == causes
    assert result.status == (1 if causes else 0)
    assert build in json.dumps(result.json)


def test_story_1_is_told_before_the_install(check):
    result = check("tqdm\n# the model\ntorch==1.4.0\n", python=None)
    assert result.ids == [NEWER]
    cause = result.json["causes"][0]
    assert {"source": "requirements.txt", "line": 3, "text": "torch==1.4.0"} in cause["evidence"]
    assert cause["fixes"][0]["install"]["torch"] == "1.8.1"


@pytest.mark.parametrize(
    ("text", "build", "causes"),
    [
        ("torch==1.12.1", "1.12.1 (CUDA 10.2)", [NEWER]),
        ("Torch >= 1.4, < 1.8  # old", "1.7.1 (CUDA 10.2)", [NEWER]),
        ("torch~=1.10.0", "1.10.2 (CUDA 10.2)", [NEWER]),
        ("torch>=1.4", "2.4.1 (CUDA 12.1)", []),
        ("torch==1.8.*", "1.8.1 (CUDA 10.2)", [NEWER]),
        ("torchvision==0.5.0", "1.4.0 (CUDA 10.1)", [NEWER]),
        ("torch==1.4.0 \\\n  --hash=sha256:00", "1.4.0 (CUDA 10.1)", [NEWER]),
        (f"{STABLE}\ntorch==1.8.1+cu111\ntorchvision==0.9.1+cu111", "1.8.1 (CUDA 11.1)", []),
        (f"--extra-index-url {WHL}/cu113\ntorch==1.12.1", "1.12.1 (CUDA 11.3)", []),
        (f"--extra-index-url {WHL}/cu113\ntorch", "2.4.1 (CUDA 12.1)", []),
        (f"--index-url {WHL}/cu113\ntorch\ntorchvision", "1.12.1 (CUDA 11.3)", []),
        (f"{WHL}/cu111/torch-1.9.0%2Bcu111-cp38-cp38-linux_x86_64.whl", "1.9.0 (CUDA 11.1)", []),
        ("-i https://pypi.tuna.tsinghua.edu.cn/simple\ntorch==1.9.0", "(CUDA 10.2)", [NEWER]),
        ("-f https://data.pyg.org/whl/torch-1.12.0+cu113.html\ntorch==1.12.0", "10.2", [NEWER]),
        ("-i https://wheels.example.org/simple\ntorch==1.9.0", "does not settle", []),
        (f"{STABLE}\ntorch==1.9.0", "sorts last", []),
        ("torch==1.4.0; os_name=='nt'\ntorch==2.0.1; python_version<'3.10'", "2.0.1", []),
        (f"--extra-index-url {WHL}/cpu\ntorch==2.0.1", "2.0.1", [CPU]),
        ("torch==1.8.1+cu111", f"{WHL}/cu111", [NO_WHEEL]),
        (f"torch==1.8.1+cu111 {STABLE}", f"{WHL}/cu111", [NO_WHEEL]),
        (f"{STABLE}\ntorch==2.4.1+cu118", f"{WHL}/cu118", [NO_WHEEL]),
        (f"-i {WHL}/cu113\ntorch==2.0.1", "none of the file's indexes", [NO_WHEEL]),
        ("torch==1.14.0", "never published", [NO_WHEEL]),
        ("torch==1.13.0a0+d0d6b1f", "never published", [NO_WHEEL]),
        ("torch==2.0.1\ntorch>=2.1", "contradict", [NO_WHEEL]),
        ("torch==2.5.1", "no build for Python 3.8", [NO_WHEEL]),
        ("torch==2.0.1\ntorchvision==0.15.1", "torchvision==0.15.2", [COMPANION]),
        ("torch==2.0.1\ntorchaudio==0.13.1", "torchaudio==2.0.2", [COMPANION]),
        ("torch==2.0.1\ntorchvision==0.2.2", "2.0.1", []),
        (f"{STABLE}\ntorch==1.9.0+cu111\ntorchvision==0.10.0+cu102", "another CUDA", [COMPANION]),
        (f"{WHL}/cu111/torch-1.9.0%2Bcu111-cp39-cp39-linux_x86_64.whl", "python=3.9", [NO_WHEEL]),
        (f"-i {WHL}/cu118\ntorch\ntransformers", "may lack transformers", []),
        ("pytorch==1.4.0", "placeholder", [NO_WHEEL]),
        ("torchvision==0.19.1\ntorchaudio==0.13.1", "torchaudio==2.4.1", [COMPANION]),
        ("torch==0.4.1", "0.4.1", [NEWER]),
        ("torch==9.0.0\ntorchvision==3.0.0", "the tables of 20", []),
        ("torch>=9", "the tables of 20", []),
        ("requests", "does not name torch", []),
    ],
)
def test_pip(check, text, build, causes):
    assert_predicts(check(text), build, causes)


@pytest.mark.parametrize(
    ("text", "gpu", "python", "build", "causes"),
    [
        ("torch==1.13.1", "RTX 4090", "3.10", "1.13.1", []),
        ("torch==2.8.0", "GTX 1080 Ti", "3.10", "torch==2.8.0+cu126", [OLDER]),
        ("torch", "sm_200", "3.12", "do not say whether", []),
        ("torch", "H100", "3.29", "newest torch", []),
        (
            "torch==1.13.1\ntorchvision==0.14.1",
            "A100",
            "3.11",
            "torchvision 0.14.1 has",
            [NO_WHEEL],
        ),
        ("torch==2.1.2\nnumpy==2.0.2", "A100", "3.10", "numpy<2", [NUMPY]),
        ("torch==2.1.2\nnumpy", "A100", "3.10", "keeps NumPy 2 out", []),
        ("torch==2.3.1\nnumpy==2.0.2", "A100", "3.10", "2.3.1", []),
        # torchaudio 2.11.0 asks for no torch, so the installer takes it beside any.
        ("torch==2.4.1\ntorchaudio", "A100", "3.10", "torchaudio 2.11.0", [COMPANION]),
    ],
)
def test_other_targets(check, text, gpu, python, build, causes):
    assert_predicts(check(text, gpu=gpu, python=python), build, causes)


@pytest.mark.parametrize(
    ("changes", "text", "causes"),
    [
        ({"os": "windows"}, "torch==2.4.1", [CPU]),
        ({"os": "windows"}, f"-i {WHL}/cu121\ntorch==2.4.1", []),
        ({"os": "windows"}, f"-i {WHL}/cu121\ntorch==2.3.1\nnumpy>=2", [NUMPY]),
        ({"os": "linux", "processor": "aarch64"}, "torch==2.4.1", [CPU]),
        ({"os": "linux", "processor": "aarch64"}, "torch==2.11.0", []),
    ],
)
def test_other_platforms(cuwhy, check, tmp_path, changes, text, causes):
    (tmp_path / "node.json").write_text(json.dumps({**cuwhy("snapshot").json, **changes}))
    assert check(text, "--machine", "node.json", python="3.11").ids == causes


def test_driver(check):
    assert check("torch==2.4.1", "--driver", "470.103.01").ids == ["driver-too-old"]
    assert check(f"-i {WHL}/cu118\ntorch==2.4.1", "--driver", "470.103.01").ids == []


@pytest.mark.parametrize(
    ("text", "build", "causes"),
    [
        (conda("pytorch=1.7.1", "cudatoolkit=10.2"), "conda install pytorch==", [NEWER]),
        (conda("pytorch=1.11", "cudatoolkit=11.1.74"), "1.11.0 (CUDA 11.1)", []),
        (conda("pytorch=1.9.0=py3.8_cuda10.2_cudnn7.6.5_0"), "1.9.0 (CUDA 10.2)", [NEWER]),
        (
            conda("pytorch::pytorch 2.1.*", "pytorch-cuda=11.8", channels=""),
            "2.1.2 (CUDA 11.8)",
            [],
        ),
        (conda("pytorch=1.10"), "does not settle", []),
        (conda("pytorch=1.4"), "torch 1.4.0 has no", [NEWER]),
        (conda("pytorch=2.0.1", "cpuonly"), "2.0.1", [CPU]),
        (conda("pytorch=1.12.1", "cudatoolkit=11.1"), "CPU build", [CPU]),
        (conda("python=3.8", "pytorch", "cudatoolkit=11.3"), "may take a CPU build", []),
        (conda("python=3.10", "pytorch=1.8.1", "cudatoolkit=11.1"), "python=3.9", [NO_WHEEL]),
        (conda("pytorch=1.12.1=cuda112py39*", channels="conda-forge"), "(CUDA 11.2)", []),
        (conda("pytorch=1.9", "cudatoolkit=10.2", channels="conda-forge"), "10.2", [NEWER]),
        (conda("cudatoolkit=11.3", "pip:\n    - torch==1.10.0"), "1.10.0 (CUDA 10.2)", [NEWER]),
        (conda("pytorch=1.10.0", "cudatoolkit=11.3", "pip: [torch>=1.7]"), "(CUDA 11.3)", []),
        (
            conda("pytorch=1.10.0", "cudatoolkit=11.3", "pip: [torchvision==0.13.0]"),
            "10.2",
            [NEWER],
        ),
    ],
)
def test_conda(check, text, build, causes):
    assert_predicts(check(text, name="environment.yml", python=None), build, causes)


UV_INDEXES = "".join(
    f'[[tool.uv.index]]\nname = "{name}"\nurl = "{WHL}/{name}"\nexplicit = true\n'
    for name in ("cpu", "cu113")
)


@pytest.mark.parametrize(
    ("text", "build", "causes"),
    [
        ('[project]\ndependencies = ["torch==1.12.1"]', "(CUDA 10.2)", [NEWER]),
        ('[tool.poetry.dependencies]\npython = "^3.8"\ntorch = "~1.9"', "1.9.1", [NEWER]),
        (
            '[project]\ndependencies = ["torch==1.12.1"]\n'
            f'[tool.uv.sources]\ntorch = {{ index = "cu113" }}\n{UV_INDEXES}',
            "(CUDA 11.3)",
            [],
        ),
        (
            '[project.optional-dependencies]\ncpu = ["torch<1.13"]\ngpu = ["torch<1.13"]\n'
            "[tool.uv.sources]\n"
            'torch = [{ index = "cpu", extra = "cpu" }, { index = "cu113", extra = "gpu" }]\n'
            + UV_INDEXES,
            "`gpu`",
            [],
        ),
        ('[project]\nrequires-python = ">=3.10"\ndependencies = ["torch"]', "admit", [NO_WHEEL]),
    ],
)
def test_pyproject(check, text, build, causes):
    assert_predicts(check(text, name="pyproject.toml"), build, causes)


def test_pyproject_in_other_scripts(check, tmp_path):
    (tmp_path / "依赖 100%25.txt").write_text("torch==1.4.0\n")
    text = (
        '[project]\ndescription = """\\\n「é」。"""\nurls = {"主页" = "a", "文档" = "b"}\n'
        '[tool.setuptools.dynamic]\ndependencies = {file = "依赖 100%25.txt"}\n'
    )
    assert check(text, name="pyproject.toml").ids == [NEWER]
    for stray in "é。":
        refused = check(f"[project]\nname{stray} = 1\n", name="pyproject.toml")
        assert refused.status == 2
        assert "pyproject.toml:2: not valid TOML" in refused.stderr


def test_evidence_is_the_line_of_the_included_file(check, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/base.txt").write_text("torch\n-c limits.txt\n")
    (tmp_path / "more/limits.txt").write_text("\ntorch<1.7\n")
    evidence = check("-r more/base.txt\n-r more/base.txt").json["causes"][0]["evidence"]
    assert {"source": "more/limits.txt", "line": 2, "text": "torch<1.7"} in evidence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "torch==1.4.0\n# 依赖\ntqdm\n"),
        ("environment.yml", conda("pytorch=1.7.1", "cudatoolkit=10.2")),
        ("pyproject.toml", '[project]\ndependencies = [\n"torch==1.4.0"]\n'),
    ],
)
def test_files_saved_on_windows(check, name, text, encoding):
    clean = check(text, name=name)
    assert clean.ids == [NEWER]
    assert check(text.replace("\n", "\r\n").encode(encoding), name=name).json == clean.json


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("requirements.txt", "torch\n-r requirements.txt", "includes itself"),
        ("requirements.txt", "-r missing.txt", "requirements.txt:1"),
        ("requirements.txt", "tqdm\ntorch=>1.4", "requirements.txt:2"),
        pytest.param("requirements.txt", "#\n" * 3_000_000, "4 MiB", id="huge"),
        pytest.param("requirements.txt", "a\n" * 30_000, "20,000", id="many"),
        pytest.param("requirements.txt", "torch\n" * 300, "200 lines", id="many-of-torch"),
        ("environment.yml", "dependencies: [a", "YAML"),
        ("pyproject.toml", "[project", "TOML"),
        ("setup.py", "setup()", "give a requirements.txt"),
    ],
)
def test_refusals(check, name, text, reason):
    result = check(text, name=name)
    assert (result.status, result.stdout) == (2, "")
    assert reason in result.stderr
    assert result.stderr.count("\n") == 1


def test_passwords_are_not_quoted(check):
    result = check("-i https://me:secret@download.pytorch.org/whl/cpu\ntorch==2.0.1")
    assert "download.pytorch.org/whl/cpu" in result.stdout
    assert "secret" not in result.stdout


def test_chinese(check):
    assert "将安装" in check("torch==2.0.1", form=("--lang", "zh")).stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", ""),
        ("requirements.txt", "tqdm\n"),
        ("requirements.txt", "-i https://wheels.example.org/simple\ntorch==1.9.0\n"),
        ("environment.yml", conda("pytorch=1.12.1", channels="conda-forge")),
    ],
)
def test_what_could_not_be_judged_is_not_healthy(check, name, text):
    result = check(text, name=name)
    assert (result.status, result.json["verdict"]) == (0, "inconclusive")
    assert result.json["next_step"]


def test_no_channels_build_of_an_old_torch_knows_a_new_gpu(check):
    text = conda("pytorch=1.8.0", channels="conda-forge")
    assert check(text, name="environment.yml", gpu="RTX 5090").ids == [NEWER]
