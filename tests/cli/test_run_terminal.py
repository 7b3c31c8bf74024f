"""Under `cuwhy run` a job behaves as it does alone: in a real pseudo-terminal, and in pipes."""

import os
import select
import shlex
import signal
import subprocess
import sys
import termios
import textwrap

import pytest
from watched_job import Project, state_of, wait_until

PRELUDE = "import os, signal, subprocess, sys, time\n"
PROMPT = "prompt> "
UNDECIDED = """
open("runs", "a").write(".")
if os.path.getsize("runs") > 1 and os.path.exists("hang"):
    open("pid", "w").write(str(os.getpid()))
    time.sleep(99)
raise RuntimeError("CUDA error: device-side assert triggered")
"""


class Terminal:
    """An interactive bash, with job control, on a terminal of its own."""

    def __init__(self, project):
        self.project = project
        self.keyboard, screen = os.openpty()
        termios.tcsetwinsize(screen, (30, 100))
        variables = project.variables | {"PS1": PROMPT, "TERM": "xterm", "HISTFILE": "/dev/null"}
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"],
            stdin=screen,
            stdout=screen,
            stderr=screen,
            cwd=project.folder,
            env=project.cuwhy.environment(variables),
            # A test runner in the background would hand these down as ignored.
            preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in (2, 3, 20)],
        )
        os.close(screen)
        self.unread = b""
        self.expect(PROMPT)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, words):
        """Gives what was shown before them."""
        while words.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], 60)[0], self.unread
            self.unread += os.read(self.keyboard, 65536)
        before, _, self.unread = self.unread.partition(words.encode())
        return before.decode()

    def start(self, source, wrapped=True):
        self.project.write(PRELUDE + textwrap.dedent(source))
        wrapper = [str(self.project.cuwhy.path), "run", "--"] if wrapped else []
        self.type(shlex.join([*wrapper, sys.executable, "train.py"]) + "\n")
        self.expect("train.py\r\n")

    def finish(self):
        shown = self.expect(PROMPT)
        self.type("echo $?\n")
        return shown, int(self.expect(PROMPT).split()[-1])


@pytest.fixture
def project(cuwhy, tmp_path):
    return Project(cuwhy, tmp_path)


@pytest.fixture
def terminal(project):
    terminal = Terminal(project)
    yield terminal
    os.close(terminal.keyboard)
    terminal.shell.wait(60)


def start(project, source, *flags):
    project.write(PRELUDE + textwrap.dedent(source))
    return subprocess.Popen(
        [project.cuwhy.path, "run", *flags, "--", sys.executable, "-u", "train.py"],
        cwd=project.folder,
        env=project.cuwhy.environment(project.variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def pid_in(file):
    return wait_until(lambda: file.exists() and file.read_text())


def test_colours_and_progress_bars_are_the_same_bytes(terminal):
    source = r"""
        print([os.isatty(stream) for stream in range(3)], os.get_terminal_size())
        for done in range(300):
            print(f"\r\x1b[32m{done} █\x1b[0m", end="", file=sys.stderr, flush=True)
            if done % 50 == 0:
                print("第", done)
        """
    terminal.start(source, wrapped=False)
    alone = terminal.finish()
    terminal.start(source)
    assert terminal.finish() == alone
    assert "[True, True, True]" in alone[0]


def test_input_and_a_password(terminal):
    terminal.start("import getpass\nprint(input('name? ').upper(), len(getpass.getpass('key? ')))")
    terminal.expect("name? ")
    terminal.type("ada\n")
    terminal.expect("key? ")
    terminal.type("secret\n")
    assert terminal.finish() == ("\r\nADA 6\r\n", 0)


def test_ctrl_c_arrives_once(terminal):
    terminal.start("""
        got = []
        signal.signal(signal.SIGINT, lambda *_: got.append(1))
        print("ready")
        while not got:
            time.sleep(0.01)
        time.sleep(0.4)
        sys.exit(40 + len(got))
        """)
    terminal.expect("ready")
    terminal.type("\x03")
    assert terminal.finish()[1] == 41


def test_ctrl_c_is_no_failure_to_diagnose(terminal):
    terminal.start("print('ready')\ntime.sleep(99)")
    terminal.expect("ready")
    terminal.type("\x03")
    shown, status = terminal.finish()
    assert (shown.split()[-1], status) == ("KeyboardInterrupt", 130)


def test_ctrl_z_and_fg(terminal):
    terminal.start("print(os.getpid(), 'ready')\nprint(input().upper())")
    pid = terminal.expect(" ready")
    terminal.type("\x1a")
    assert "Stopped" in terminal.expect(PROMPT)
    wait_until(lambda: state_of(pid) == "T")
    terminal.type("fg\n")
    wait_until(lambda: state_of(pid) != "T")
    terminal.type("back\n")
    shown, status = terminal.finish()
    assert (shown.split()[-1], status) == ("BACK", 0)


def test_the_window_size_follows(terminal):
    terminal.start("""
        signal.signal(signal.SIGWINCH, lambda *_: os.get_terminal_size() == (61, 20) and os._exit(0))
        print("ready")
        time.sleep(30)
        sys.exit(1)
        """)
    terminal.expect("ready")
    termios.tcsetwinsize(terminal.keyboard, (20, 61))
    assert terminal.finish()[1] == 0


@pytest.mark.parametrize(("reply", "reruns"), [("y", True), ("n", False), ("", False)])
def test_a_rerun_needs_consent(terminal, project, reply, reruns):
    terminal.start("print('ready')\ntime.sleep(0.3)" + UNDECIDED)
    terminal.expect("ready")
    terminal.type("y\n")  # typed ahead, before any question
    assert "Not protected" in terminal.expect("[y/N] ")
    terminal.type(reply + "\n")
    assert terminal.finish()[1] == 1
    assert ((project.folder / "runs").stat().st_size > 1) == reruns


def test_ctrl_c_during_a_rerun_ends_it_and_still_answers(terminal, project):
    (project.folder / "hang").touch()
    terminal.start(UNDECIDED)
    terminal.expect("[y/N] ")
    terminal.type("y\n")
    pid = pid_in(project.folder / "pid")
    terminal.type("\x03")
    shown, status = terminal.finish()
    assert "was interrupted" in shown
    assert (status, state_of(pid)) == (1, None)


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 3", 3), ("kill -SEGV $$", -11), ("kill $$", -15)]
)
def test_the_exit_status_is_the_jobs(project, script, status):
    assert project("run", "--", "sh", "-c", "ulimit -c 0; " + script).status == status


def test_a_missing_program(project):
    result = project("run", "--", "no-such-program")
    assert result.status == 127
    assert "no-such-program" in result.stderr


def test_pipes_stay_apart_and_flags_belong_to_the_job(project):
    result = project("run", "--", "sh", "-c", 'cat; echo "$0" >&2', "--json", stdin="a\r\nb")
    assert (result.stdout, result.stderr) == ("a\r\nb", "--json\n")


def test_a_reader_that_leaves_ends_the_job(project):
    source = "signal.signal(signal.SIGPIPE, signal.SIG_DFL)\nwhile True: print('y' * 99)"
    with start(project, source) as cuwhy:
        cuwhy.stdout.readline()
        cuwhy.stdout.close()
        assert cuwhy.wait(60) == -signal.SIGPIPE


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP])
def test_a_schedulers_signal_reaches_the_job(project, sent):
    source = f"signal.signal({sent.value}, lambda *_: os._exit(7))\nprint()\ntime.sleep(99)"
    with start(project, source) as cuwhy:
        cuwhy.stdout.readline()
        cuwhy.send_signal(sent)
        assert cuwhy.wait(60) == 7


def test_nothing_outlives_a_job_that_fails(project):
    source = "print(subprocess.Popen(['sleep', '99'], start_new_session=True).pid)\nsys.exit(1)"
    with start(project, source) as cuwhy:
        pid = int(cuwhy.stdout.readline())
        assert (cuwhy.wait(60), state_of(pid)) == (1, None)


def test_nothing_outlives_a_cuwhy_that_is_killed(project):
    source = """
        print(os.getpid(), os.getppid(), subprocess.Popen(['sleep', '99'], start_new_session=True).pid)
        time.sleep(99)
        """
    with start(project, source) as cuwhy:
        pids = cuwhy.stdout.readline().decode().split()
        cuwhy.kill()
    assert len(pids) == 3
    wait_until(lambda: not any(map(state_of, pids)))


def test_a_rerun_does_not_outlive_a_cuwhy_that_is_killed(project):
    (project.folder / "hang").touch()
    project.variables["TMPDIR"] = project.folder
    with start(project, UNDECIDED, "--experiments", "yes") as cuwhy:
        pid = pid_in(project.folder / "pid")
        cuwhy.kill()
    wait_until(lambda: state_of(pid) is None)
