"""The model of the DLL loader against Wine's own loader, on made-up DLLs in a real Python."""

import re
import shutil

import pytest
from made_up_environment import write
from made_up_index import module, wheel
from under_wine import PYTHON_HOME, Computer, compile_dll, windows_path

# What torch does, before and after it stopped loading each of its DLLs.
START = """
import ctypes, glob, os
folder = os.path.join(os.path.dirname(__file__), "lib")
os.add_dll_directory(folder)
"""
LOADS_EACH = START + """
for dll in glob.glob(os.path.join(folder, "*.dll")):
    try:
        ctypes.CDLL(dll, winmode=0x1100)
    except FileNotFoundError:
        ctypes.CDLL(dll, winmode=0)
"""  # fmt: skip
LOADS_MODULE = START + 'ctypes.CDLL(os.path.join(folder, "../_C.cp312-win_amd64.pyd"))\n'
PROVIDER = "int work(void) { return 1; }"
USER = "int work(void); int use(void) { return work(); }"


@pytest.fixture(scope="module")
def shared(program, tmp_path_factory):
    return Computer(program, tmp_path_factory.mktemp("dlls")).make_venv()


@pytest.fixture
def place(shared, tmp_path):
    for folder in (
        *shared.site.glob("torch*"),
        *shared.site.glob("fast*"),
        shared.prefix / "Library",
    ):
        shutil.rmtree(folder, ignore_errors=True)
    shared.helper = compile_dll(tmp_path / "Helper.dll", PROVIDER)
    shared.variables["WINEPATH"] = windows_path(tmp_path / "on-path")
    return shared


def install_torch(place, start):
    place.install(wheel(place.folder / "index", "torch", "2.5.1", module("torch", "2.5.1", start)))
    core = "int use(void); int PyInit__C(void) { return use(); }"
    library = compile_dll(place.site / "torch/lib/torch_cpu.dll", USER, place.helper)
    compile_dll(place.site / "torch/_C.cp312-win_amd64.pyd", core, library)
    return library.parent


def wines_error(place, statement="import torch"):
    """Wine loads a DLL whose function is missing, and only tells of it."""
    ran = place.run(place.python, "-c", statement, WINEDEBUG="-all,warn+module,err+module")
    if re.search(r"No implementation for (Helper|torch_cpu)\.dll", ran.stderr):
        return 127
    if ran.status == 0:
        return 0
    return (
        193
        if re.search(r"WinError 193|Helper.dll.*failed \(error c0000(07b|12f|020)", ran.stderr)
        else 126
    )


def as_32_bits(file):
    data = bytearray(file.read_bytes())
    header = int.from_bytes(data[0x3C:0x40], "little")
    data[header + 4 : header + 6] = (0x14C).to_bytes(2, "little")
    return bytes(data)


@pytest.mark.parametrize("start", [LOADS_EACH, LOADS_MODULE], ids=["each", "module"])
@pytest.mark.parametrize(
    "where",
    ["beside", "other-case", "library-bin", "path", "nowhere", "garbage", "cut", "32-bit", "older"],
)
def test_the_model_agrees_with_wine(place, tmp_path, start, where):
    if where == "library-bin":
        start = start.replace(
            "os.add_dll",
            "os.add_dll_directory(__import__('sys').prefix + '/Library/bin')\nos.add_dll",
        )
    folder = install_torch(place, start)
    target = {
        "other-case": folder / "HELPER.dll",
        "library-bin": place.prefix / "Library/bin/Helper.dll",
        "path": tmp_path / "on-path/Helper.dll",
        "nowhere": tmp_path / "elsewhere/Helper.dll",
    }.get(where, folder / "Helper.dll")
    whole = place.helper.read_bytes()
    content = {"garbage": b"<html>" * 99, "cut": whole[:1100], "32-bit": as_32_bits(place.helper)}
    write(target).write_bytes(content.get(where, whole))
    if where == "older":
        compile_dll(target, "int other(void) { return 1; }")
    result = place("check", "--json")
    summary = " ".join(cause["summary"] for cause in result.json["causes"])
    words = {
        126: "torch_cpu.dll of torch needs Helper.dll",
        127: "needs `work`",
        193: "Helper.dll is truncated or corrupt",
    }
    assert [number for number in words if words[number] in summary] == (
        [error] if (error := wines_error(place)) else []
    )
    fails = where in ("nowhere", "garbage", "cut", "32-bit", "older") or (
        where == "path" and "glob.glob" not in start
    )
    assert bool(error) == fails
    if error and where == "path":
        assert "os.add_dll_directory" in result.json["causes"][0]["fixes"][0]["summary"]


def install_extension(place, tmp_path, code, *libraries):
    built = compile_dll(tmp_path / "_ops.pyd", code, *libraries)
    place.install(
        wheel(
            tmp_path,
            "fast",
            "1.0",
            {"fast/__init__.py": "from . import _ops", "fast/_ops.pyd": built.read_bytes()},
        )
    )


def test_an_extension_for_another_torch(place, tmp_path):
    shutil.copy(place.helper, install_torch(place, LOADS_MODULE))
    other = compile_dll(tmp_path / "other/torch_cpu.dll", PROVIDER)
    install_extension(place, tmp_path, USER, other)
    assert wines_error(place, "import torch, fast") == 127
    assert place("check", "--json").ids == ["extension-abi-mismatch"]


def test_a_log_that_names_only_the_module_gets_the_missing_dll(place, tmp_path):
    install_extension(place, tmp_path, USER, place.helper)
    log = place.run(place.python, "-c", "import fast", PYTHONIOENCODING="utf-8").stderr
    assert "Helper" not in log
    found = place("explain", "--json", stdin=log.encode(), VIRTUAL_ENV=None).json["causes"][0]
    assert found["id"] == "system-library-missing"
    assert "_ops.pyd of fast needs Helper.dll" in found["summary"]


@pytest.mark.parametrize("imports_site", [True, False])
def test_an_embedded_python_is_read_as_it_reads_itself(computer, tmp_path, imports_site):
    home = computer.folder / "python_embeded"
    home.mkdir()
    for file in (*PYTHON_HOME.glob("*.dll"), PYTHON_HOME / "python.exe"):
        shutil.copy(file, home)
    lines = [
        windows_path(PYTHON_HOME / "Lib"),
        ".",
        "import site" if imports_site else "#import site",
    ]
    write(home / "python312._pth", "\r\n".join(lines))
    computer.site = home / "Lib/site-packages"
    computer.install(wheel(tmp_path, "torch", "2.5.1", module("torch", "2.5.1")))
    assert (computer.run(home / "python.exe", "-c", "import torch").status == 0) == imports_site
    assert ("2.5.1, CPU only" in computer("check").stdout) == imports_site


def test_a_conda_environment_is_found(computer):
    assert "conda)" in computer("check", CONDA_PREFIX=windows_path(PYTHON_HOME)).stdout


def test_a_python_whose_home_cannot_be_read_is_not_blamed(computer, tmp_path):
    """As that of the Microsoft Store."""
    write(computer.folder / "v/pyvenv.cfg", "home = C:\\WindowsApps\\Python\nversion = 3.12.1\n")
    write(computer.folder / "v/Scripts/python.exe")
    computer.site = computer.folder / "v/Lib/site-packages"
    computer.install(wheel(tmp_path, "torch", "2.5.1", module("torch", "2.5.1")))
    code = "void Py_Initialize(void); void start(void) { Py_Initialize(); }"
    compile_dll(computer.site / "torch/_C.cp312-win_amd64.pyd", code, PYTHON_HOME / "python312.dll")
    assert "torch finds all that it needs" in computer("check", "--env", "v").stdout
