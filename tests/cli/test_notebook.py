"""The IPython extension, in a real Jupyter kernel with real torch."""

import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from jupyter_client.manager import KernelManager

PACKAGE = Path(__file__).resolve().parents[2] / "python"
BAD_LABEL = "torch.nn.functional.cross_entropy(torch.zeros(2, 10), torch.tensor([3, 10]))"
BAD_WIDTH = "torch.nn.Linear(4, 2)(torch.zeros(3, 5))"
# No CPU raises these, so the tests raise them with torch's wording.
ILLEGAL_ACCESS = "CUDA error: an illegal memory access was encountered"
RESTART = "restart the kernel: this error destroyed"


@dataclass
class Cell:
    number: int
    status: str
    printed: str = ""
    value: str = ""
    errors: int = 0


def shell_environment(cuwhy, folder):
    path = f"{cuwhy.path.parent}:/usr/bin:/bin"
    unset = {"VIRTUAL_ENV": None, "CONDA_PREFIX": None}
    return cuwhy.environment({"PYTHONPATH": PACKAGE, "PATH": path, "IPYTHONDIR": folder, **unset})


@pytest.fixture(scope="module")
def kernel(cuwhy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(transport="ipc", connection_file=str(folder / "kernel.json"))
    environment = shell_environment(cuwhy, folder)
    # ipykernel leaves file descriptors alone when it sees this.
    environment.pop("PYTEST_CURRENT_TEST", None)
    manager.start_kernel(cwd=folder, env=environment)
    client = manager.client()
    client.start_channels()

    def execute(source):
        messages = []
        source = textwrap.dedent(source).lstrip("\n")
        reply = client.execute_interactive(source, output_hook=messages.append, timeout=240)
        cell = Cell(reply["content"]["execution_count"], reply["content"]["status"])
        for message in messages:
            cell.printed += message["content"].get("text", "")
            cell.value += message["content"].get("data", {}).get("text/plain", "")
            cell.errors += message["msg_type"] == "error"
        print(source, cell.printed, sep="\n")
        return cell

    try:
        client.wait_for_ready(timeout=120)
        assert execute("import sys, torch").status == "ok"
        yield execute
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def unloaded(kernel):
    kernel("%unload_ext cuwhy\nsys.last_value = None")
    return kernel


@pytest.fixture
def notebook(unloaded):
    assert unloaded("%load_ext cuwhy").printed.startswith("cuwhy will explain each cell")
    return unloaded


def test_loading_explains_the_crash_before_it(unloaded):
    crash = unloaded(f"labels = 2\n{BAD_LABEL}")
    assert (crash.status, crash.printed) == ("error", "")
    printed = unloaded("%load_ext cuwhy").printed
    assert "outside the range of classes" in printed
    assert f"Cell In[{crash.number}]:2" in printed


def test_a_load_that_came_before_the_install_does_not_hide_the_crash(unloaded):
    unloaded(BAD_LABEL)
    unloaded("""raise ModuleNotFoundError("No module named 'cuwhy'", name="cuwhy")""")
    assert "outside the range of classes" in unloaded("%load_ext cuwhy").printed


def test_each_failed_cell_is_explained_once(notebook):
    notebook("%reload_ext cuwhy")
    cell = notebook(BAD_WIDTH)
    assert (cell.status, cell.errors) == ("error", 1)
    assert cell.printed.count("cause: ") == 1
    assert RESTART not in cell.printed


@pytest.mark.parametrize(
    "source", ["1 + 1", "tocrh", "def (", "raise KeyboardInterrupt", "sys.exit(1)"]
)
def test_other_cells_are_left_alone(notebook, source):
    assert "cause" not in notebook(source).printed
    assert notebook("pass").printed == ""


def test_the_last_failure_can_be_explained_again_in_chinese(notebook):
    assert "no error to explain" in notebook("%cuwhy").printed
    notebook(BAD_WIDTH)
    assert notebook("%cuwhy --lang zh").printed.startswith("原因")
    assert "请重启内核" in notebook(f"raise RuntimeError({ILLEGAL_ACCESS!r})").printed


def test_a_wrong_flag_is_a_line_and_no_traceback(notebook):
    notebook(BAD_WIDTH)
    cell = notebook("%cuwhy --tried prayer")
    assert cell.status == "ok"
    assert cell.printed.startswith("cuwhy: ") and "prayer" in cell.printed


@pytest.mark.parametrize(
    ("message", "lost"),
    [
        (ILLEGAL_ACCESS, True),
        ("CUDA error: device-side assert triggered\nCUDA kernel errors might be asynchronously reported", True),
        ("cuda runtime error (59) : device-side assert triggered at THCGeneral.cpp:26", True),
        ("CUDA error: unspecified launch failure", True),
        (f"Caught RuntimeError in replica 1 on device 1.\nOriginal Traceback (most recent call last):\n  File \"m.py\", line 2, in forward\n    x.item()\nRuntimeError: {ILLEGAL_ACCESS}", True),
        (f"Caught RuntimeError in DataLoader worker process 0.\nOriginal Traceback (most recent call last):\n  File \"d.py\", line 2, in __getitem__\n    x.item()\nRuntimeError: {ILLEGAL_ACCESS}", False),
        ("CUDA error: out of memory", False),
        ("CUDA error: invalid device ordinal", False),
    ],
)  # fmt: skip
def test_restart_is_asked_for_only_when_this_process_lost_its_context(notebook, message, lost):
    notebook(f"message = {message!r}")
    printed = notebook("raise RuntimeError(message)").printed
    assert "cause" in printed
    assert (RESTART in printed) == lost


def test_a_variable_to_export_is_given_its_notebook_form(notebook):
    printed = notebook("raise RuntimeError('CUDA error: device-side assert triggered')").printed
    assert "export CUDA_LAUNCH_BLOCKING=1" in printed and "`%env NAME=value`" in printed
    assert "%env" not in notebook(BAD_WIDTH).printed


def test_a_colab_runtime_without_a_gpu(notebook):
    if notebook("torch.cuda.is_available()").value == "True":
        pytest.skip("this machine has a GPU")
    notebook("sys.modules['google.colab'] = sys")
    printed = notebook("torch.zeros(1).cuda()").printed
    notebook("del sys.modules['google.colab']")
    assert "this notebook runtime has no GPU" in printed.splitlines()[0]
    assert "Change runtime type" in printed


def test_cell_magic_covers_a_command(notebook):
    notebook(f"%%writefile train.py\nimport torch\nprint('starting')\n{BAD_LABEL}")
    printed = notebook("%%cuwhy\n!{sys.executable} train.py").printed
    assert printed.index("starting") < printed.index("outside the range of classes")
    assert "train.py:3" in printed


def test_a_command_loses_only_its_own_context(notebook):
    notebook(f"%%writefile crash.py\nraise RuntimeError({ILLEGAL_ACCESS!r})")
    printed = notebook("%%cuwhy\n!{sys.executable} crash.py").printed
    assert "undecided" in printed and RESTART not in printed


def test_a_command_that_is_killed_in_silence_is_not_healthy(notebook):
    assert "SIGKILL comes from outside" in notebook("%%cuwhy\n!echo epoch 1; kill -9 $$").printed


def test_cell_magic_keeps_values_variables_and_failures(notebook):
    cell = notebook("%%cuwhy\nwidth = 20\nwidth + 1")
    assert (cell.status, cell.value, cell.printed) == ("ok", "21", "")
    cell = notebook(f"%%cuwhy\nassert width == 20\n{BAD_WIDTH}")
    assert (cell.status, cell.errors) == ("error", 1)
    assert cell.printed.count("cause: ") == 1
    assert f"Cell In[{cell.number}]:3" in cell.printed


def test_cell_magic_reads_what_a_gpu_kernel_writes_past_python(notebook):
    notebook("""
        import os, time
        line = b"Loss.cu:250: nll_loss_forward_reduce_cuda_kernel_2d: block: [0,0,0], thread: [1,0,0] Assertion `t >= 0 && t < n_classes` failed.\\n"
        error = RuntimeError("CUDA error: device-side assert triggered")
        """)
    printed = notebook("%%cuwhy\nos.write(2, line)\ntime.sleep(1)\nraise error").printed
    assert "cause: a class label lies outside" in printed and RESTART in printed


def test_ipython_in_a_terminal(cuwhy, tmp_path):
    (tmp_path / "job.ipy").write_text("%%cuwhy\n!echo 'RuntimeError: CUDA error: out of memory'")
    command = [sys.executable, "-m", "IPython", "--ext=cuwhy", "job.ipy"]
    environment = shell_environment(cuwhy, tmp_path)
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "nvidia-smi --query-compute-apps" in done.stdout
