"""What `cuwhy fix` plans. Nothing here installs anything."""

import pytest
from fix_fixtures import NUMPY_2, first_fix
from made_up_environment import conda, venv, write
from test_stories import CUBLAS_ON_AMPERE, CUDA_9_ON_TURING, ILLEGAL_ACCESS, SEVEN_REMEDIES

STABLE = "https://download.pytorch.org/whl/torch_stable.html"
REPLICA_MODEL = "import torch\nclass M(torch.nn.Module):\n    def forward(self, x):\n        return x.to(next(self.parameters()).dtype)\nnet = torch.nn.DataParallel(M())\n"


def test_story_2_gets_the_nearest_build_the_newest_and_what_breaks_next(fix, tmp_path):
    write(tmp_path / "modeling.py", REPLICA_MODEL)
    result = fix("-", "--driver", "470.103.01", stdin=CUBLAS_ON_AMPERE)
    nearest, newest = result.json["causes"][0]["fixes"]
    assert nearest["install"] == {
        "torch": "1.8.1",
        "cuda": "11.1",
        "torchvision": "0.9.1",
        "python": "3.7",
    }
    assert nearest["commands"] == [
        f"pip install torch==1.8.1+cu111 torchvision==0.9.1+cu111 -f {STABLE}"
    ]
    assert (newest["install"]["torch"], newest["install"]["cuda"]) == ("2.7.1", "11.8")
    assert [(f["file"], f["line"]) for f in result.json["repair"]["breaks_next"]] == [
        ("modeling.py", 4)
    ]
    assert result.status == 1
    assert "modeling.py:4" in fix("-", "--lang", "zh", stdin=CUBLAS_ON_AMPERE, json=False).stdout


def test_story_4_goes_back_with_conda(fix, tmp_path):
    plan = first_fix(fix("-", "--tried", SEVEN_REMEDIES, stdin=ILLEGAL_ACCESS))
    pins = "pytorch==1.11.0 torchvision==0.12.0 torchaudio==0.11.0 cudatoolkit=11.3"
    assert plan["commands"] == [f'conda install {pins} "mkl<2024.1" -c pytorch']
    write(tmp_path / ".condarc", "channels:\n  - https://mirror.example/anaconda/cloud/pytorch/\n")
    plan = first_fix(fix("-", "--tried", SEVEN_REMEDIES, stdin=ILLEGAL_ACCESS))
    assert plan["commands"][0].endswith("-c https://mirror.example/anaconda/cloud/pytorch/")


def test_a_log_from_elsewhere_gets_commands_for_there(fix):
    text = fix("-", stdin=ILLEGAL_ACCESS, json=False, MAMBA_EXE="/bin/true").stdout
    assert "  conda install pytorch==1.11.0" in text and "`--env DIR --apply`" in text


def test_story_7_needs_only_its_log(fix, tmp_path):
    result = fix("-", stdin="bash: tensorboard: command not found\n", PATH=tmp_path / "none")
    assert first_fix(result)["commands"] == ["pip install tensorboard"]


def test_story_6_keeps_the_release(fix):
    install = first_fix(fix("-", stdin=CUDA_9_ON_TURING))["install"]
    assert (install["torch"], install["cuda"]) == ("1.0.1", "10.0")


def test_story_7_installs_tensorboard_alone(fix, tmp_path):
    venv(tmp_path / "env").torch()
    result = fix(
        "-",
        stdin="$ tensorboard --logdir runs\nbash: tensorboard: command not found\n",
        VIRTUAL_ENV=tmp_path / "env",
    )
    assert first_fix(result)["commands"] == [
        f"{tmp_path}/env/bin/python3 -m pip install tensorboard"
    ]


def test_a_sound_environment_needs_nothing(fix, tmp_path):
    venv(tmp_path / "env").torch()
    result = fix("--env", "env", "--gpu", "A100", "--apply", "--yes")
    assert (result.status, result.json["verdict"], result.json["outcome"]) == (0, "healthy", None)


def test_a_kept_pin_names_its_limits(fix, tmp_path):
    write(tmp_path / "requirements.txt", "torch==1.7.1\n")
    result = fix("-r", "requirements.txt", "--gpu", "RTX 3090", "--python", "3.8")
    assert first_fix(result)["commands"] == [f"pip install torch==1.7.1+cu110 -f {STABLE}"]
    assert "CUDA 11.0 predates sm_86" in result.json["repair"]["limits"][0]


def test_a_driver_upgrade_is_the_last_resort(fix, tmp_path):
    venv(tmp_path / "env").torch()
    result = fix("--env", "env", "--gpu", "RTX 5090", "--driver", "470.82")
    gpu, driver = result.json["repair"]["conflict"]
    assert "sm_120" in gpu and "470.82" in driver
    assert "upgrade the driver" in first_fix(result)["summary"]
    assert "install" not in first_fix(result)


def test_another_packages_pin_steers_the_plan_or_is_named(fix, tmp_path):
    site = venv(tmp_path / "env")
    site.torch()
    site.install(
        "strict",
        "1.0",
        requires=["torch (!=2.7.*) ; python_version >= '3'", "torch<2; extra == 'old'"],
    )
    assert first_fix(fix("--env", "env", "--gpu", "RTX 5090"))["install"]["torch"] == "2.8.0"
    site.install("vllm", "0.6.0", requires=["torch==2.4.1"])
    conflict = fix("--env", "env", "--gpu", "RTX 5090").json["repair"]["conflict"]
    assert len(conflict) == 2 and "vllm (it requires torch==2.4.1)" in conflict[1]


def test_another_python_gets_an_environment_beside_the_old(fix, tmp_path):
    site = venv(tmp_path / "env")
    site.torch()
    site.install("tqdm", "4.66.0")
    result = fix("--env", "env", "--driver", "440.33", "--gpu", "V100", SHELL="/usr/bin/fish")
    create, activate, install = first_fix(result)["commands"]
    new = f"{tmp_path}/env-torch-1.12.1"
    assert (first_fix(result)["install"]["python"], result.json["repair"]["new_environment"]) == (
        "3.10",
        new,
    )
    assert new in create and new in activate
    assert install.endswith("torch==1.12.1 tqdm==4.66.0")


def test_conda_serves_its_own_environments_while_its_channel_can(fix, tmp_path):
    conda(tmp_path / "env", "pytorch-2.4.1-py3.11_cuda12.1_cudnn9.1.0_0").torch(
        "2.4.1", installer="conda"
    )
    [command] = first_fix(fix("--env", "env", "--driver", "470.82"))["commands"]
    assert command.startswith(f"conda install -p {tmp_path}/env pytorch==2.4.1 pytorch-cuda=11.8")
    commands = first_fix(fix("--env", "env", "--gpu", "RTX 5090"))["commands"]
    assert (
        commands[0].startswith("conda create") and "pip install torch==2.7.1+cu128" in commands[2]
    )


def test_mirrors_stay_in_use(fix, tmp_path):
    venv(tmp_path / "env").torch()

    def command(*args):
        return first_fix(fix("--env", "env", "--driver", "470.82", *args))["commands"][0]

    config = write(
        tmp_path / ".config/pip/pip.conf", "[global]\nindex-url = https://mirror.example/simple\n"
    )
    assert command().endswith(
        "torch==2.4.1+cu118 --extra-index-url https://download.pytorch.org/whl/cu118"
    )
    config.write_text("[global]\nfind-links = https://mirror.example/pytorch-wheels/cu121/\n")
    assert "-f https://mirror.example/pytorch-wheels/cu118" in command()
    assert "https://other.example/t/cu118" in command("--torch-mirror", "https://other.example/t/")
    assert command("--pypi-only").endswith("pip install torch==2.0.1")


def test_tied_packages_get_their_wheels_or_a_rebuild(fix, tmp_path):
    site = venv(tmp_path / "env")
    site.torch()
    for name, version in (
        ("flash-attn", "2.6.3"),
        ("xformers", "0.0.28.post1"),
        ("mmcv", "2.2.0"),
        ("torch-scatter", "2.1.2"),
        ("apex", "0.1"),
    ):
        site.install(name, version, requires=["torch==2.4.1"])

    def tied(*target):
        return {
            package["name"]: package
            for package in fix("--env", "env", *target).json["repair"]["tied"]
        }

    older = tied("--driver", "470.82", "--gpu", "A100")
    assert older["flash-attn"]["wheel"].endswith(
        "/v2.6.3/flash_attn-2.6.3+cu118torch2.4cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"
    )
    assert (
        older["mmcv"]["wheel"]
        == "https://download.openmmlab.com/mmcv/dist/cu118/torch2.4.0/index.html"
    )
    assert older["torch-scatter"]["wheel"] == "https://data.pyg.org/whl/torch-2.4.0+cu118.html"
    newer = tied("--gpu", "RTX 5090")
    assert (newer["xformers"]["version"], newer["mmcv"]["wheel"]) == ("0.0.31.post1", None)
    assert "cu12torch2.7cxx11abiTRUE" in newer["flash-attn"]["wheel"]
    toolkit, build = newer["apex"]["rebuild"]
    assert "cuda-version=12.8" in toolkit and "sudo" not in toolkit
    assert "TORCH_CUDA_ARCH_LIST=12.0" in build


def test_the_files_for_a_server_with_no_internet(fix):
    downloads = fix("-", "--offline", stdin=CUBLAS_ON_AMPERE).json["repair"]["downloads"]
    assert downloads["files"] == [
        f"https://download.pytorch.org/whl/cu111/{stem}%2Bcu111-cp37-cp37m-linux_x86_64.whl"
        for stem in ("torch-1.8.1", "torchvision-0.9.1")
    ]
    assert "--python-version 3.7" in downloads["fetch"][0]
    assert downloads["install"][0].endswith("--no-index -f wheels")


@pytest.mark.parametrize(
    ("encoding", "end", "mark"),
    [("utf-8", "\n", ""), ("utf-8-sig", "\r\n", "\ufeff"), ("utf-16", "\r\n", "")],
)
def test_requirements_keep_their_layout(rewrite, encoding, end, mark):
    before = [
        "torch==1.4.0  # the paper's",
        "TorchVision == 0.5.0 ; os_name == 'posix'",
        "tqdm",
        "",
    ]
    after = [
        f"-f {STABLE}",
        "torch==1.8.1+cu111  # the paper's",
        "TorchVision==0.9.1+cu111 ; os_name == 'posix'",
        "tqdm",
        "",
    ]
    edited = rewrite(
        "requirements.txt",
        end.join(before).encode(encoding),
        "--gpu",
        "RTX 3090",
        "--python",
        "3.7",
    )
    assert edited.removeprefix("\ufeff") == end.join(after)
    assert edited.startswith(mark)


def test_a_frozen_list_loses_the_old_torchs_libraries(rewrite):
    frozen = "--extra-index-url https://download.pytorch.org/whl/cu117\nnvidia-cublas-cu11==11.10.3.66\nnvidia-ml-py==12.5\ntorch==2.0.1+cu117\ntriton==2.0.0\nxformers==0.0.20\n"
    assert rewrite(
        "requirements.txt", frozen, "--gpu", "RTX 5090", "--python", "3.10"
    ).splitlines() == [
        "nvidia-ml-py==12.5",
        "--extra-index-url https://download.pytorch.org/whl/cu128",
        "torch==2.7.1+cu128",
        "xformers==0.0.31.post1",
    ]


def test_an_old_torch_is_kept_from_numpy_2(rewrite):
    edited = rewrite(
        "requirements.txt", "torch==2.1.2\nnumpy==2.1.0\n", "--gpu", "A100", "--python", "3.10"
    )
    assert edited == "torch==2.1.2\nnumpy<2\n"


def test_an_environment_file_gets_its_cuda_channel_and_python(rewrite):
    before = "channels:\n  - pytorch\ndependencies:\n  - python=3.7\n  - pytorch=1.4.0=py3.7_cuda10.1.243_cudnn7.6.3_0\n  - cudatoolkit=10.1\n"
    lines = rewrite("environment.yml", before, "--gpu", "RTX 4090").splitlines()
    assert {"  - nvidia", "  - python=3.8", "  - pytorch=2.0.1", "  - pytorch-cuda=11.8"} <= set(
        lines
    )
    assert "  - cudatoolkit=10.1" not in lines


@pytest.mark.parametrize(
    ("before", "pin"),
    [
        (
            '[project]\nname = "x"\ndependencies = ["tqdm", "torch==2.4.1"]\n',
            '["tqdm", "torch==2.7.1+cu128"]',
        ),
        (
            '[tool.poetry.dependencies]\npython = "^3.10"\ntorch = "2.4.1"\n',
            'torch = "2.7.1+cu128"',
        ),
    ],
)
def test_pyproject_gets_the_pin_and_its_index(rewrite, before, pin):
    edited = rewrite("pyproject.toml", before, "--gpu", "RTX 5090", "--python", "3.11")
    assert pin in edited and 'url = "https://download.pytorch.org/whl/cu128"' in edited


def test_a_file_locked_with_hashes_gets_a_plan_but_no_diff(fix, tmp_path):
    write(tmp_path / "requirements.txt", "torch==2.4.1 \\\n  --hash=sha256:00\n")
    result = fix("-r", "requirements.txt", "--gpu", "RTX 5090", "--python", "3.11")
    assert (first_fix(result)["install"]["torch"], result.json["repair"]["diff"]) == ("2.7.1", "")


@pytest.mark.parametrize(
    "args",
    [
        ["--torch-mirror", "--pre"],
        ["--project", "nowhere"],
        ["a.log", "-r", "b.txt"],
        ["--apply", "--undo"],
        ["--undo"],
    ],
)
def test_bad_arguments_get_one_line(fix, args):
    result = fix(*args)
    assert (result.status, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


REPLICA_LOG = """\
StopIteration: Caught StopIteration in replica 0 on device 0.
Original Traceback (most recent call last):
  File "/home/user/proj/modeling.py", line 4, in forward
    return x.to(next(self.parameters()).dtype)
StopIteration
"""


def test_story_3_is_patched_only_in_its_own_project(fix, cuwhy, tmp_path):
    advice = cuwhy.explain(REPLICA_LOG).json["causes"][0]["fixes"]
    assert any("cuwhy fix" in one["summary"] for one in advice)
    write(tmp_path / "other.py", REPLICA_MODEL)
    assert fix("-", stdin=REPLICA_LOG).json["repair"]["diff"] == ""
    assert "`--project DIR`" in fix("-", stdin=REPLICA_LOG, json=False).stdout
    write(tmp_path / "modeling.py", REPLICA_MODEL)
    found = fix("-", stdin=REPLICA_LOG).json["repair"]["at_fault"]
    assert [(one["file"], one["line"], one["patched"]) for one in found] == [
        ("modeling.py", 4, True),
        ("other.py", 4, True),
    ]


def test_no_build_is_called_the_nearest_to_an_unknown_one(fix, cuwhy):
    log = "UserWarning: NVIDIA GeForce RTX 5070 with CUDA capability sm_120 is not compatible with the current PyTorch installation.\n"
    assert "nearest" not in first_fix(cuwhy.explain(log))["summary"]
    assert "nearest" in first_fix(cuwhy.explain(log + "torch: 2.4.1\n"))["summary"]
    assert "`pip list`" in fix("-", stdin=log).json["repair"]["notes"][0]


@pytest.mark.parametrize("python", [[], ["--python", "3.11"]])
def test_no_environment_is_offered_for_a_torch_that_cannot_run(cuwhy, tmp_path, python):
    file = write(tmp_path / "requirements.txt", "torch==1.4.0\n")
    text = cuwhy("check", "-r", file, "--gpu", "RTX 3090", *python).stdout
    assert "torch==1.8.1+cu111" in text and "torch-1.4.0" not in text


def test_condas_numpy_is_not_left_to_pip(fix, tmp_path):
    site = conda(tmp_path / "env", "numpy-2.1.0-py311_0")
    site.torch("1.13.1")
    site.install("numpy", "2.1.0", installer="conda")
    result = fix("-", "--env", "env", stdin=NUMPY_2, CONDA_EXE="/bin/true")
    assert first_fix(result)["commands"] == [f'/bin/true install -p {tmp_path}/env "numpy<2"']
