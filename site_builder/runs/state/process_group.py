"""Ending all the processes of a run."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

_GRACE_SECONDS = 2.0


def stop_orphan(pid: int, created: float, *, root: Path) -> None:
    """End the processes that a killed run left.

    The ID alone is not enough: it may have been reused, or the logbook may be a copy of one whose
    run is still going. So a process must also be recent enough, and work inside the root.
    """
    if sys.platform == "win32":  # It reuses IDs soon, and has no sessions to go by.
        with suppress(psutil.Error):
            if psutil.Process(pid).create_time() > created + 1:
                return
    for process in _members(pid):
        with suppress(psutil.Error):
            if process.create_time() > created - 1 and Path(process.cwd()).is_relative_to(root):
                stop(pid, signal.SIGTERM)
                return


def stop(leader: int, request: signal.Signals) -> None:
    """Send `request` to the processes of the leader's session, then kill those that remain.

    On Windows SIGTERM kills at once, and the console has already passed on Ctrl-C.
    """
    for end in (lambda process: process.send_signal(request), psutil.Process.kill):
        for process in _members(leader):
            with suppress(psutil.Error, ValueError):
                end(process)
        deadline = time.monotonic() + _GRACE_SECONDS
        while _members(leader) and time.monotonic() < deadline:
            time.sleep(0.01)


def _members(leader: int) -> list[psutil.Process]:
    if sys.platform == "win32":
        with suppress(psutil.Error):
            return [*psutil.Process(leader).children(recursive=True), psutil.Process(leader)]
        return []
    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                members.append(psutil.Process(pid))
    return members
