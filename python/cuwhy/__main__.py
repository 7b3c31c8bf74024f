"""`python -m cuwhy`, for when pip put the program in a folder that is not on PATH."""

import os
import signal
import subprocess
import sys

from ._program import Error, find_program


def become(program: str) -> None:
    if sys.platform == "win32":
        # There, exec would return to the shell at once. The program gets Ctrl-C by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call([program, *sys.argv[1:]])
        sys.exit(status - (1 << 32) if status >= 1 << 31 else status)
    # Python ignores these, and the program and the jobs that it runs would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    try:
        become(find_program())
    except (Error, OSError) as error:
        print(f"cuwhy: {error}", file=sys.stderr)
        sys.exit(2)
