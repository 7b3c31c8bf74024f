"""A rerun leaves the user's files as they were: in an overlay, and by keeping copies."""

import os
import signal
import socket
import subprocess
import sys
import textwrap

import pytest
from made_up_environment import write
from watched_job import Project, outcomes, state_of, wait_until

# Root needs no user namespace, unless it gives this up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
OVERLAYS = ["overlay", "user-namespace"]
WAYS = [*OVERLAYS, "copies"]
PYTHONS_CHANGES = """
open("last.ckpt", "w").write("rerun")
open("metrics.csv", "a").write("rerun")
open("latest", "r+").write("rerun")
os.truncate("../home/notes.txt", 1)
Path("new.tmp").write_text("rerun")
os.replace("new.tmp", "best.ckpt")
os.rename("twin", "../home/moved")
os.remove("latest")
os.symlink("last.ckpt", "latest")
os.chmod("metrics.csv", 0o400)
os.rename("out", "out.old")
open("out.old/deep/a.pt", "w").write("rerun")
shutil.rmtree("out.old")
os.makedirs("out/step-5")
open("out/step-5/b.pt", "w").write("rerun")
subprocess.run([sys.executable, "-c", "open('best.ckpt', 'w').write('child')"], check=True)
assert (open("best.ckpt").read(), os.listdir("out")) == ("child", ["step-5"])
"""


class Protected:
    """A project with files to lose, whose job changes them only when it is rerun."""

    def __init__(self, cuwhy, folder, way):
        self.project = Project(cuwhy, folder / "my, project: 1")
        self.top, self.folder = folder, self.project.folder
        self.wrapper = UNPRIVILEGED if way == "user-namespace" else []
        for name in ("tmp", "logs", "home"):
            (folder / name).mkdir()
        self.project.variables |= {
            "HOME": folder / "home",
            "TMPDIR": folder / "tmp",
            "CUWHY_RERUN_WRITES": folder / "logs",
            "CUWHY_OVERLAY": "off" if way == "copies" else None,
        }
        for name in ("last.ckpt", "best.ckpt", "metrics.csv", "out/deep/a.pt", "../home/notes.txt"):
            write(self.folder / name, "my " + name)
        (self.folder / "out/empty").mkdir(0o750)
        (self.folder / "latest").symlink_to("out/deep/a.pt")
        (self.folder / "twin").hardlink_to(self.folder / "last.ckpt")

    def files(self):
        def describe(path):
            status = path.lstat()
            if path.is_symlink() or not path.is_file():
                return status.st_mode, path.is_symlink() and path.readlink()
            return status.st_mode, status.st_nlink, status.st_mtime_ns, path.read_bytes()

        found = [*self.folder.rglob("*"), *(self.top / "home").rglob("*")]
        return {path: describe(path) for path in found}

    def start(self, changes):
        self.project.write(
            "import os, shutil, socket, subprocess, sys, time\nfrom pathlib import Path\n"
            "if os.environ.get('CUDA_LAUNCH_BLOCKING'):\n"
            + textwrap.indent(textwrap.dedent(changes), "    ")
            + "\nraise RuntimeError('CUDA error: device-side assert triggered')"
        )
        self.before = self.files()
        flags = ["--experiments", "yes", "--tried", "cpu-run", "--log", "../logs/train.log"]
        command = [self.project.cuwhy.path, "run", *flags, "--", sys.executable, "train.py"]
        return subprocess.Popen(
            [*self.wrapper, *command],
            cwd=self.folder,
            env=self.project.cuwhy.environment(self.project.variables),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def rerun(self, changes):
        """Checks that the rerun got to its end and left nothing. Gives what cuwhy said."""
        said = self.start(changes).communicate()[1]
        print(said)
        answer = self.project("explain", "--json", "../logs/train.log").json
        assert outcomes(answer)["launch-blocking"] == "same"
        assert self.files() == self.before
        assert not list((self.top / "tmp").glob("*cuwhy*"))
        return said


@pytest.fixture
def protected(cuwhy, tmp_path, way):
    if way != "copies":
        for name in ("lower", "upper", "work"):
            (tmp_path / name).mkdir()
        options = "lowerdir=lower,upperdir=upper,workdir=work,userxattr"
        mount = ["unshare", "-Urm", "mount", "-t", "overlay", "-o", options, "overlay", "lower"]
        if subprocess.run(mount, cwd=tmp_path, capture_output=True).returncode != 0:
            pytest.skip("this machine allows no overlay in a user namespace")
    return Protected(cuwhy, tmp_path, way)


@pytest.mark.parametrize("way", WAYS)
def test_what_python_overwrites_renames_and_deletes(protected, way):
    said = protected.rerun(PYTHONS_CHANGES).partition("rerunning")[0]
    assert ("shell commands" in said) == (way == "copies")
    assert "Not protected" in said


@pytest.mark.parametrize("way", ["user-namespace", "copies"])
def test_torch_and_safetensors_write_natively(protected):
    protected.rerun("""
        import torch
        from safetensors.torch import save_file
        torch.save(torch.ones(3), "last.ckpt")
        save_file({"w": torch.ones(3)}, "best.ckpt")
        torch.jit.CompilationUnit("def f(x):\\n  return x\\n").f.save("out/deep/a.pt")
        torch.save(torch.ones(3), f=Path("new.pt"))
        assert torch.load("last.ckpt").sum() == 3
        """)


@pytest.mark.parametrize("way", OVERLAYS)
def test_an_overlay_covers_shell_commands(protected):
    script = "echo x > last.ckpt; rm -r out ~/notes.txt; mkdir out; mv best.ckpt out; chmod 0 out"
    protected.rerun(f"subprocess.run(['sh', '-ec', {script!r}], check=True)")


@pytest.mark.parametrize("way", OVERLAYS)
def test_the_user_devices_shared_memory_and_sockets_are_the_same_in_an_overlay(
    protected, monkeypatch
):
    places = ["/dev/shm", "/dev/null", "/sys"]
    seen = f"os.getuid(), os.getgid(), [os.stat(place)[:3] for place in {places}]"
    monkeypatch.chdir(protected.folder)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(protected.top / "s"))
        server.listen()
        protected.rerun(f"""
            import multiprocessing
            assert ({seen}) == {eval(seen)}
            open("/dev/null", "w").write("x")
            with multiprocessing.get_context("fork").Manager() as manager:
                assert len(manager.list([1])) == 1
            client = socket.socket(socket.AF_UNIX)
            client.connect("../s")
            client.send(b"heard")
            """)
        with server.accept()[0] as client:
            assert client.recv(9) == b"heard"


@pytest.mark.parametrize("way", ["user-namespace", "copies"])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_after_ctrl_c_or_a_kill(protected, sent):
    note = protected.top / "logs/pid"
    hang = "Path('../logs/pid').write_text(str(os.getpid()))\ntime.sleep(99)"
    with protected.start(PYTHONS_CHANGES + hang) as cuwhy:
        pid = wait_until(lambda: note.exists() and note.read_text())
        cuwhy.send_signal(sent)
        cuwhy.communicate()  # the helper that tidies up holds the pipe too
    assert (state_of(pid), protected.files()) == (None, protected.before)
    assert not list((protected.top / "tmp").glob("cuwhy-layer-*"))


@pytest.mark.parametrize("way", ["copies"])
def test_a_python_without_audit_events(protected):
    pretend = """
import cuwhy_keep, cuwhy_writes
_, store, *shared = cuwhy_keep.read_list("keep")
cuwhy_writes.watch_by_wrapping(cuwhy_writes.Watch(cuwhy_keep.Keeper(store, shared)))
"""
    child = "import os, shutil, subprocess, sys\nfrom pathlib import Path\n" + pretend
    child += PYTHONS_CHANGES.replace('shutil.rmtree("out.old")', 'os.rename("out.old", "older")')
    # Without `site`, nothing but the wrappers watches.
    protected.rerun(f"subprocess.run([sys.executable, '-S', '-c', {child!r}], check=True)")


@pytest.mark.parametrize("way", ["copies"])
def test_a_copy_that_cannot_be_put_back_is_kept_and_named(protected):
    changes = "os.remove('best.ckpt')\nos.system('mkdir best.ckpt; touch best.ckpt/x')"
    said = protected.start(changes).communicate()[1]
    [copy] = protected.folder.glob(".cuwhy-kept-*/files/**/best.ckpt")
    assert copy.read_text() == "my best.ckpt"
    assert "could not be put back" in " ".join(said.split())
