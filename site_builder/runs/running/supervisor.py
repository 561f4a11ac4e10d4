"""A small program that stands between claimbook and an experiment.

It reads a command from its standard input and runs it. If that pipe closes first, claimbook was
killed, and the experiment must not go on writing outputs that nobody will record.
"""

import json
import os
import signal
import subprocess
import sys
import threading

CANNOT_START = 127


def main() -> int:
    """Run the command, and return its exit code as a shell would report it."""
    if sys.argv[1:]:  # Under strace, the real standard error arrives through this socket.
        _receive_stderr(int(sys.argv[1]))
    line = sys.stdin.readline()
    if not line:
        return CANNOT_START
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: None)  # These are meant for the experiment.
    _bind_descendants()
    command = json.loads(line)
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except (OSError, ValueError) as error:
        print(f"Cannot start {command[0]}: {error}", file=sys.stderr)
        return CANNOT_START
    threading.Thread(target=_kill_when_abandoned, args=[child], daemon=True).start()
    code = child.wait()
    return code if code >= 0 else 128 - code


def _receive_stderr(descriptor: int) -> None:
    if sys.platform == "linux":
        import socket

        with socket.socket(fileno=descriptor) as channel:
            [received] = socket.recv_fds(channel, 1, 1)[1]
        os.dup2(received, 2)
        os.close(received)


def _bind_descendants() -> None:
    """On Windows, join a job object, so that every descendant ends when this process does.

    If Windows refuses the job, only the command's own process dies with claimbook.
    """
    if sys.platform == "win32":
        import ctypes
        import struct

        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: two times, the flags, and limits that stay unset.
        extended_limits, kill_on_close = 9, 0x2000
        limits = struct.pack("qqI", 0, 0, kill_on_close) + bytes(124 if sys.maxsize >> 32 else 92)
        if kernel.SetInformationJobObject(job, extended_limits, limits, len(limits)):
            kernel.AssignProcessToJobObject(job, handle(kernel.GetCurrentProcess()))


def _kill_when_abandoned(child: "subprocess.Popen[bytes]") -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        child.kill()
    else:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
