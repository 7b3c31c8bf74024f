"""The loader model, on tiny libraries that glibc's own loader is given too."""

import json
import subprocess
import venv
from collections.abc import Sequence
from pathlib import Path

import pytest
from conftest import Cuwhy, Result
from made_up_environment import neutral

# No system has this version, so none supplies it.
CUBLAS = "libcublas.so.77"
LT = "libcublasLt.so.77"
RPATH = "-Wl,--disable-new-dtags,-rpath,"
RUNPATH = "-Wl,--enable-new-dtags,-rpath,"
TORCH_API = "#include <string>\nnamespace c10 { int warn(std::string, int) { return 0; } }"

IMPORT = """
import ctypes, glob, os, sys
HERE = os.path.dirname(__file__)
def _preload_cuda_deps(folder, name):
    ctypes.CDLL(glob.glob(f"{HERE}/../nvidia/{folder}/lib/{name}")[0])
def load():
    ctypes.CDLL(HERE + "/lib/libtorch_global_deps.so", ctypes.RTLD_GLOBAL)
%s
if (USE_RTLD_GLOBAL := False):
    pass
ctypes.CDLL(HERE + "/_C.so")
"""
PRELOAD_ON_FAILURE = """
try:
    load()
except OSError:
    for folder, name in {'cublas': 'libcublas.so.*[0-9]'}.items():
        _preload_cuda_deps(folder, name)
    load()
"""
PRELOAD_ON_SUCCESS = """
try:
    load()
    with open("/proc/self/maps") as f:
        _maps = f.read()
    if "libtorch_global_deps.so" in _maps:
        _preload_cuda_deps("cublas", "libcublas.so.*[0-9]")
except OSError:
    raise
"""


def build(
    path: Path,
    code: str = "int filler;",
    *flags: str,
    needs: Sequence[Path] = (),
    versions: str = "",
) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    language = "c++" if "namespace" in code else "c"
    command = ["gcc", "-shared", "-fPIC", "-w", "-o", str(path), f"-Wl,-soname,{path.name}"]
    if versions:
        path.with_name("versions").write_text(versions)
        command.append(f"-Wl,--version-script={path.with_name('versions')}")
    command += ["-x", language, "-", "-x", "none", "-Wl,--no-as-needed", *map(str, needs), *flags]
    subprocess.run(command + ["-lstdc++"] * (language == "c++"), input=code.encode(), check=True)
    return path


def calls(name: str) -> str:
    return f"int {name}(void); int call_{name}(void) {{ return {name}(); }}"


def defines(name: str) -> str:
    return f"int {name}(void) {{ return 0; }}"


class Install:
    """A virtual environment with a torch that does nothing but load its libraries."""

    def __init__(self, root: Path, cuwhy: Cuwhy) -> None:
        self.cuwhy = cuwhy
        self.variables = neutral(root)
        self.prefix = root / "env"
        self.outside = root / "outside"
        venv.create(self.prefix, symlinks=True)
        self.site = next(self.prefix.glob("lib/python*/site-packages"))
        self.lib = self.site / "torch/lib"
        self.wheel = self.site / "nvidia/cublas/lib"

    def package(self, name: str, version: str, *files: Path, metadata: str = "") -> Path:
        info = self.site / f"{name}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{metadata}")
        (info / "RECORD").write_text("".join(f"{f.relative_to(self.site)},,\n" for f in files))
        return info

    def torch(
        self,
        *needs: Path,
        path: str = RPATH + "$ORIGIN/lib",
        code: str = "int filler;",
        global_needs: Sequence[Path] = (),
        loading: str = "load()",
        metadata: str = "",
    ) -> None:
        files = [
            build(self.lib / "libtorch_global_deps.so", needs=global_needs),
            build(self.lib.parent / "_C.so", code, path, needs=needs),
        ]
        (self.lib.parent / "__init__.py").write_text(IMPORT % loading)
        (self.lib.parent / "version.py").write_text("__version__ = '2.4.1'\ncuda = '12.1'\n")
        self.package("torch", "2.4.1", *{*files, *self.lib.iterdir()}, metadata=metadata)

    def extension(self, code: str, *flags: str, needs: Sequence[Path], name: str = "ops") -> Path:
        file = build(self.site / name / "_C.so", code, *flags, needs=needs)
        self.package(name, "1.0", file)
        return file

    def check(self, **env: object) -> Result:
        options = ("--env", self.prefix, "--gpu", "sm_80")
        return self.cuwhy("check", "--json", *options, env=self.variables | env)

    def really(self, code: str = "", **env: object) -> subprocess.CompletedProcess[str]:
        script = f"import ctypes, torch\n{code}\nprint(open('/proc/self/maps').read())"
        return subprocess.run(
            [self.prefix / "bin/python", "-c", script],
            env=self.cuwhy.environment(self.variables | env),
            capture_output=True,
            text=True,
        )

    def choice(self, name: str, code: str = "", **env: object) -> tuple[Path, str]:
        """The model's file and reason for a library, having seen that the real loader agrees."""
        (chosen,) = [each for each in self.check(**env).json["libraries"] if each["name"] == name]
        real = self.really(code, **env)
        assert real.returncode == 0, real.stderr
        mapped = {line.split()[-1] for line in real.stdout.splitlines() if name in line}
        assert mapped == {str(Path(chosen["path"]).resolve())}
        return Path(chosen["path"]).parent, chosen["reason"]

    def real_error(self, extension: Path | None = None, **env: object) -> str:
        return self.really(f"ctypes.CDLL('{extension}')" if extension else "", **env).stderr


@pytest.fixture
def install(tmp_path: Path, cuwhy: Cuwhy) -> Install:
    return Install(tmp_path, cuwhy)


@pytest.fixture
def c10(install: Install) -> Path:
    """The library of a healthy torch, for extensions to link to."""
    library = build(install.lib / "libc10.so", "namespace c10 { int warn(int) { return 0; } }")
    install.torch(library)
    return library


def cause(result: Result, name: str) -> str:
    """The whole text of a cause that the answer must have."""
    assert name in result.ids, result.stdout
    assert result.status == 1
    return json.dumps(result.json["causes"][result.ids.index(name)], ensure_ascii=False)


def risks(result: Result) -> list[str]:
    return [fault["id"] for fault in result.json["other_faults"]]


def assert_quiet(result: Result) -> None:
    assert (result.ids, risks(result)) == ([], []), result.stdout


def two_copies(install: Install, tag: str) -> None:
    own = build(install.wheel / CUBLAS)
    install.package("nvidia_cublas_cu12", "12.1.3.1", own)
    build(install.outside / CUBLAS, "char other[9000] = {1};")
    install.torch(own, path=tag + "${ORIGIN}/../nvidia/cublas/lib")


def test_rpath_beats_the_library_path(install: Install) -> None:
    two_copies(install, RPATH)
    assert install.choice(CUBLAS, LD_LIBRARY_PATH=install.outside) == (install.wheel, "RPATH")
    assert_quiet(install.check(LD_LIBRARY_PATH=install.outside))


def test_runpath_loses_to_the_library_path(install: Install) -> None:
    two_copies(install, RUNPATH)
    path = f"/nowhere;{install.outside}"
    assert install.choice(CUBLAS) == (install.wheel, "RUNPATH")
    assert install.choice(CUBLAS, LD_LIBRARY_PATH=path) == (install.outside, "LD_LIBRARY_PATH")
    result = install.check(LD_LIBRARY_PATH=path)
    assert (result.ids, risks(result)) == ([], ["cuda-library-wrong-version"])


def test_a_preload_beats_rpath(install: Install) -> None:
    two_copies(install, RPATH)
    preload = install.outside / CUBLAS
    assert install.choice(CUBLAS, LD_PRELOAD=preload) == (install.outside, "LD_PRELOAD")


@pytest.mark.parametrize(("offset", "value"), [(4, 1), (18, 2)], ids=["32-bit", "sparc"])
def test_a_library_for_another_machine_is_passed_over(
    install: Install, offset: int, value: int
) -> None:
    two_copies(install, RUNPATH)
    content = bytearray((install.outside / CUBLAS).read_bytes())
    content[offset] = value
    (install.outside / CUBLAS).write_bytes(content)
    assert install.choice(CUBLAS, LD_LIBRARY_PATH=install.outside) == (install.wheel, "RUNPATH")


def test_rpath_is_handed_down(install: Install) -> None:
    cublas = build(install.lib / CUBLAS, needs=[build(install.lib / LT)])
    install.torch(cublas)
    assert install.choice(LT) == (install.lib, "RPATH")


@pytest.mark.parametrize(("top", "middle"), [(RUNPATH, []), (RPATH, [RUNPATH + "/nowhere"])])
def test_runpath_is_not_handed_down_and_cancels_what_is(
    install: Install, top: str, middle: list[str]
) -> None:
    cublas = build(install.lib / CUBLAS, "int x;", *middle, needs=[build(install.lib / LT)])
    install.torch(cublas, path=top + "$ORIGIN/lib")
    assert f"{LT}: cannot open" in install.real_error()
    assert f"export LD_LIBRARY_PATH={install.lib}" in cause(install.check(), "cuda-library-missing")


def test_a_library_that_is_loaded_already_is_not_searched_for(install: Install) -> None:
    other = build(install.outside / LT)
    cublas = build(install.lib / CUBLAS, "int x;", RPATH + str(install.outside), needs=[other])
    install.torch(cublas, build(install.lib / LT))
    assert install.choice(LT) == (install.lib, "RPATH")


def test_origin_does_not_follow_a_link(install: Install) -> None:
    other = build(install.outside / LT)
    cublas = build(install.outside / CUBLAS, "int x;", RUNPATH + "$ORIGIN", needs=[other])
    build(install.lib / LT)
    (install.lib / CUBLAS).symlink_to(cublas)
    install.torch(cublas)
    assert install.choice(LT) == (install.lib, "RUNPATH")


def test_the_cache_serves_system_libraries(install: Install) -> None:
    wanted = build(install.outside / "libstdc++.so.6", defines("f"), versions="GLIBCXX_9.9 {f;};")
    install.torch(wanted, code=calls("f"))
    error = install.real_error()
    text = cause(install.check(), "system-runtime-too-old")
    assert "GLIBCXX_9.9' not found" in error
    assert error.split("OSError: ")[1].split(":")[0] in text
    assert "up to GLIBCXX_3.4." in text


def test_torch_preloads_after_a_failure(install: Install) -> None:
    install.torch(global_needs=[build(install.wheel / CUBLAS)], loading=PRELOAD_ON_FAILURE)
    build(install.outside / CUBLAS)
    assert install.choice(CUBLAS) == (install.wheel, "torch-preload")
    assert install.choice(CUBLAS, LD_LIBRARY_PATH=install.outside)[0] == install.outside


def test_torch_preloads_ahead_of_the_library_path(install: Install) -> None:
    install.torch(build(install.wheel / CUBLAS), loading=PRELOAD_ON_SUCCESS)
    build(install.outside / CUBLAS)
    chosen = install.choice(CUBLAS, LD_LIBRARY_PATH=install.outside)
    assert chosen == (install.wheel, "torch-preload")


def test_a_missing_library_comes_with_where_it_was_looked_for(install: Install) -> None:
    install.torch(build(install.outside / CUBLAS), code=calls("cublasCreate"))
    result = install.check(LD_LIBRARY_PATH="/opt/nowhere")
    assert f"{CUBLAS}: cannot open" in install.real_error()
    assert f"{install.lib}, /opt/nowhere, ld.so.cache, /" in cause(result, "cuda-library-missing")
    assert result.ids == ["cuda-library-missing"]


def test_a_missing_driver_is_not_the_installs_fault(install: Install, c10: Path) -> None:
    driver = build(install.outside / "libcuda.so.1", defines("cuInit"))
    install.extension(calls("cuInit"), needs=[c10, driver])
    assert_quiet(install.check())


def test_a_function_that_the_driver_lacks_is_not_the_installs_fault(install: Install) -> None:
    driver = build(install.outside / "libcuda.so.1", defines("cuInit"))
    install.torch(build(install.lib / "libc10.so", calls("cuLaunchKernelEx"), needs=[driver]))
    assert_quiet(install.check(LD_LIBRARY_PATH=install.outside))


def test_an_old_nvjitlink_on_the_library_path(install: Install) -> None:
    name, symbol = "libnvJitLink.so.12", "__nvJitLinkAddData_12_1"
    own = build(install.lib / name, defines(symbol), versions=name + " {*;};")
    build(install.outside / name, defines("older"), versions=name + " {*;};")
    sparse = install.lib / "libcusparse.so.12"
    install.torch(build(sparse, calls(symbol), RUNPATH + "$ORIGIN", needs=[own]))
    assert_quiet(install.check())
    assert f"undefined symbol: {symbol}" in install.real_error(LD_LIBRARY_PATH=install.outside)
    text = cause(install.check(LD_LIBRARY_PATH=install.outside), "cuda-library-wrong-version")
    assert all(part in text for part in (symbol, str(install.outside), "unset LD_LIBRARY_PATH"))


def test_cudnn_opens_its_parts_by_its_own_search_path(install: Install) -> None:
    def part(folder: Path, name: str, version: int) -> None:
        build(folder / f"libcudnn_{name}.so.8", f"const int cudnn_{name}_version = {version};")

    for family in ("ops", "cnn", "adv"):
        part(install.lib, f"{family}_infer", 0x080900)
        part(install.lib, f"{family}_train", 0x080900)
    part(install.outside / "old", "ops_infer", 0x080500)
    part(install.outside / "new", "ops_infer", 0x080907)
    code = '#include <dlfcn.h>\nint use(void) { return !dlopen("libcudnn_ops_infer.so.8", 2); }'
    front = build(install.lib / "libcudnn.so.8", code, RUNPATH + "$ORIGIN")
    install.torch(front, metadata="Requires-Dist: nvidia-cudnn-cu12 (==8.9.0.1)\n")

    old = {"LD_LIBRARY_PATH": install.outside / "old"}
    chosen = install.choice("libcudnn_ops_infer.so.8", "ctypes.CDLL('libcudnn.so.8').use()", **old)
    assert chosen == (install.outside / "old", "LD_LIBRARY_PATH")
    assert "picks cuDNN 8.5.0" in cause(install.check(**old), "cuda-library-wrong-version")
    mixed = install.check(LD_LIBRARY_PATH=install.outside / "new")
    assert "different versions" in cause(mixed, "cuda-library-wrong-version")
    assert "cuda-library-wrong-version" not in install.check().ids
    (install.lib / "libcudnn_cnn_train.so.8").write_bytes(b"")
    assert "libcudnn_cnn_train.so.8" in cause(install.check(), "install-corrupt")


def test_another_torch_on_the_library_path(install: Install) -> None:
    own = build(install.lib / "libc10.so", defines("_ZN3c104warnEi"))
    other = build(install.outside / "libc10.so")
    install.torch(own, code=calls("_ZN3c104warnEi"), path=RUNPATH + "$ORIGIN/lib")
    assert "undefined symbol" in install.real_error(LD_LIBRARY_PATH=install.outside)
    assert str(other) in cause(install.check(LD_LIBRARY_PATH=install.outside), "module-shadowed")


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_symbols_are_found_through_either_hash_table(install: Install, style: str) -> None:
    names = [f"_ZN3c104f{number:03}Ev" for number in range(200)]
    hashing = f"-Wl,--hash-style={style}"
    library = build(install.lib / "libc10.so", "".join(map(defines, names[1:])), hashing)
    install.torch(library)
    code = "".join(map(calls, [*names, "Py_IsInitialized"]))
    weak = "__attribute__((weak)) " + calls("_ZN3c104weakEv")
    file = install.extension(weak + code, hashing, needs=[library])
    assert f"undefined symbol: {names[0]}" in install.real_error(file)
    result = install.check()
    assert "ops was built for another torch: it needs `c10::f000`" in cause(
        result, "extension-abi-mismatch"
    )


def test_an_extension_that_exports_nothing(install: Install, c10: Path) -> None:
    install.extension(calls("_ZN3c104warnEl"), "-fvisibility=hidden", needs=[c10])
    assert "c10::warn(long)" in cause(install.check(), "extension-abi-mismatch")


def test_the_other_string_abi_is_named(install: Install) -> None:
    library = build(install.lib / "libc10.so", TORCH_API)
    install.torch(library)
    file = install.extension(calls("_ZN3c104warnESsi"), needs=[library])
    assert "undefined symbol: _ZN3c104warnESsi" in install.real_error(file)
    assert "_GLIBCXX_USE_CXX11_ABI=0" in cause(install.check(), "extension-abi-mismatch")


@pytest.mark.parametrize(
    ("name", "symbol", "expected"),
    [
        ("torchvision", "_ZN3c104warnEl", "companion-version-mismatch"),
        ("ops", "_PyGone_Call", "extension-abi-mismatch"),
        ("ops", "ncclCommRegister", "cuda-library-wrong-version"),
    ],
)
def test_an_undefined_symbol_points_to_its_cause(
    install: Install, c10: Path, name: str, symbol: str, expected: str
) -> None:
    file = install.extension(calls(symbol), needs=[c10], name=name)
    assert f"undefined symbol: {symbol}" in install.real_error(file)
    assert str(file) in cause(install.check(), expected)


def test_a_symbol_that_would_demangle_to_gigabytes(install: Install, c10: Path) -> None:
    doubling = "".join(f"S0_IS{n}_S{n}_E" for n in "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    install.extension(calls("_ZN3c101fE1AI1BS1_E" + doubling), needs=[c10])
    assert "_ZN3c101fE1A" in cause(install.check(), "extension-abi-mismatch")


def test_a_newer_glibc_is_needed(install: Install, c10: Path) -> None:
    libm = build(install.outside / "libm.so.6", defines("f"), versions="GLIBC_2.99 {f;};")
    file = install.extension(calls("f"), needs=[c10, libm])
    assert "GLIBC_2.99' not found" in install.real_error(file)
    assert "ops needs GLIBC_2.99" in cause(install.check(), "system-runtime-too-old")


def test_plug_ins_and_variants_raise_no_alarm(install: Install, c10: Path) -> None:
    folder = install.site / "audio"
    core = build(folder / "lib/libaudio.so", calls("_ZN3c104warnEi"), needs=[c10])
    files = [
        build(folder / "_audio.so", needs=[c10, core]),
        build(folder / "_sox.so", needs=[c10, build(install.outside / "libnosuchsox.so")]),
        build(folder / "ops_24.so", calls("_ZN3c104warnEi"), needs=[c10]),
        build(folder / "ops_25.so", calls("_ZN3c104warnEl"), needs=[c10]),
        build(folder / "_old.cpython-36m-x86_64-linux-gnu.so", calls("_PyGone"), needs=[c10]),
    ]
    (folder / "libscript.so").write_text("INPUT(libaudio.so)")
    install.package("audio", "1.0", core, folder / "libscript.so", *files)
    assert_quiet(install.check())


def test_a_system_library_that_a_whole_package_needs(install: Install, c10: Path) -> None:
    install.extension("int x;", needs=[c10, build(install.outside / "libnosuch.so.1")])
    assert "ops needs libnosuch.so.1" in cause(install.check(), "system-library-missing")


@pytest.mark.parametrize("kind", ["pth", "finder", "egg-info"])
def test_extensions_outside_a_record_are_found(install: Install, c10: Path, kind: str) -> None:
    root = install.site if kind == "egg-info" else install.outside
    file = build(root / "ops/_C.so", calls("_ZN3c104warnEl"), needs=[c10])
    if kind == "egg-info":
        (root / "my_ops-1.0.egg-info").mkdir()
        (root / "my_ops-1.0.egg-info/PKG-INFO").write_text("Name: my_ops\nVersion: 1.0\n")
        (root / "my_ops-1.0.egg-info/top_level.txt").write_text("ops\n")
    else:
        name, text = {
            "pth": ("__editable__.ops-1.0.pth", f"{root}\n"),
            "finder": ("__editable___ops_finder.py", f"\nMAPPING = {{'ops': '{root}/ops'}}\n"),
        }[kind]
        (install.site / name).write_text(text)
        install.package("ops", "1.0", install.site / name)
    assert str(file) in cause(install.check(), "extension-abi-mismatch")


@pytest.mark.parametrize("keep", [0, 3, 40, 200, 5000])
def test_a_truncated_library_costs_no_other_check(install: Install, keep: int) -> None:
    cublas, library = build(install.lib / CUBLAS), build(install.lib / "libc10.so")
    install.torch(cublas, library, code=calls("cublasCreate"))
    install.extension(calls("_ZN3c104warnEl"), needs=[library])
    cublas.write_bytes(cublas.read_bytes()[:keep])
    result = install.check()
    assert install.really().returncode != 0
    assert f"{CUBLAS} is truncated or corrupt" in cause(result, "install-corrupt")
    assert sorted(result.ids) == ["extension-abi-mismatch", "install-corrupt"]


def test_a_library_without_its_last_bytes_is_only_a_risk(install: Install, c10: Path) -> None:
    c10.write_bytes(c10.read_bytes()[:-100])
    assert install.really().returncode == 0
    result = install.check()
    assert (result.ids, risks(result)) == ([], ["install-corrupt"])


def test_a_deleted_library_of_torch(install: Install, c10: Path) -> None:
    c10.unlink()
    assert "libc10.so" in cause(install.check(), "install-corrupt")


@pytest.mark.parametrize(
    ("core", "numpy", "broken"),
    [("core", "2.1.0", True), ("_core", "2.1.0", False), ("core", "1.26.4", False)],
)
def test_numpy_abi(install: Install, c10: Path, core: str, numpy: str, broken: bool) -> None:
    words = f'"numpy.{core}._multiarray_umath", "module compiled against ABI version 0x%x"'
    install.extension(f"const char* words[] = {{{words}}};", needs=[])
    install.package("numpy", numpy)
    assert install.check().ids == ["numpy-abi-mismatch"] * broken


def test_real_torch_agrees_with_the_real_loader(cuwhy: Cuwhy, torch_python: Path) -> None:
    script = "import torch; print(open('/proc/self/maps').read())"
    maps = subprocess.run([torch_python, "-c", script], capture_output=True, text=True, check=True)
    mapped = {line.split()[-1] for line in maps.stdout.splitlines() if line}
    result = cuwhy("check", "--json", "--env", torch_python.parent.parent)
    chosen = {str(Path(library["path"]).resolve()) for library in result.json["libraries"]}
    of_cuda = {path for path in mapped if Path(path).name.startswith(("libcu", "libnccl"))}
    assert {path for path in of_cuda if "libcuda.so" not in path} <= chosen
    assert all("libcudnn_" in path for path in chosen - mapped)
    assert not {"cuda-library-missing", "install-corrupt", "numpy-abi-mismatch"} & {*result.ids}
