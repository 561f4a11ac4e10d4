"""Watching every process of a run from outside, through its system calls."""

import ctypes
import os
import re
import struct
from collections import defaultdict
from contextlib import suppress

from site_builder.runs.tracing import programs
from site_builder.runs.tracing.entry_points import files_below
from site_builder.runs.tracing.events import EventKind, Log, Observer
from site_builder.runs.tracing.files import (
    ABSENT,
    WRITE_AHEAD_LOGS,
    fingerprint,
    is_clutter,
    source_of,
)
from site_builder.runs.tracing.hook import HOOKED, IMPORT_LISTING
from site_builder.runs.tracing.scope import TraceScope
from site_builder.runs.tracing.strace import Call, parse
from site_builder.runs.tracing.tracer import Tracer

_CHANGED_SINCE = "overtaken"  # The fingerprint of a file that changed after it was read.
_IMPORT = re.compile(rb'/site-packages/[^"]*", O_')
_SCRIPTS = (".sh", ".bash", ".r", ".jl", ".m", ".pl", ".awk", ".do", ".js", ".sql", ".stan")
_SYSTEM = (
    *("/bin/", "/sbin/", "/usr/", "/opt/", "/snap/", "/etc/", "/dev/", "/proc/", "/sys/"),
    *("/run/", "/var/cache/", "/var/lib/"),
)


class _LateTracer(Tracer):
    """A tracer for calls that are reported late. `time` is when the current call was made."""

    time = 0.0

    def _fingerprint(self, path: str) -> str:
        found = fingerprint(path)
        if found == ABSENT and path.endswith(WRITE_AHEAD_LOGS):
            return found
        with suppress(OSError):
            if not found or os.stat(path).st_ctime <= self.time:
                return found
        return _CHANGED_SINCE

    def _names(self, folder: str) -> list[str]:
        place, names = os.path.join(self.scope.root, folder), super()._names(folder)
        with suppress(OSError):
            if os.stat(place).st_mtime > self.time:
                return [
                    name for name in names if _creation_time(os.path.join(place, name)) <= self.time
                ]
        return names


class Listener:
    """Turns strace's output into trace events. Call `feed` with that output, then `close`."""

    def __init__(self, scope: TraceScope, folder: str) -> None:
        self._log = Log(folder, Observer.SYSTEM_CALLS)
        self._tracer: _LateTracer = _LateTracer(
            scope,
            lambda kind, subject, detail: self._log.add(kind, subject, detail, self._tracer.time),
        )
        self._unfinished = b""
        self._latest_cwd = scope.root
        self._cwd: dict[int, str] = {}
        self._program: dict[int, str] = {}
        self._importing: set[int] = set()
        # What each Python listed before its hook began. If the hook never does, these count.
        self._early: defaultdict[int, list[Call]] = defaultdict(list)
        self._hooked: set[int] = set()
        self._supervisor: int | None = None

    def feed(self, chunk: bytes) -> None:
        """Take any piece of strace's output. It need not end with a line."""
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        for line in lines:
            # Most lines are imports, and the hook sees to those.
            if not _IMPORT.search(line) and (call := parse(line)):
                self._tracer.time = call.time
                self._observe(call)

    def close(self) -> None:
        """Log what was held back, and close the log."""
        for thread in list(self._early):
            self._end(thread)
        self._log.close()

    def _observe(self, call: Call) -> None:
        if self._supervisor is None:
            self._supervisor = call.thread
            self._tracer.note(EventKind.START, Observer.SYSTEM_CALLS)
        if not call.name:
            self._end(call.thread)
        elif call.paths and call.thread != self._supervisor:
            if call.cwd:
                self._cwd[call.thread] = self._latest_cwd = call.cwd
            paths = [self._absolute(call.thread, path) for path in call.paths]
            if call.name == "execve" and not call.failed:
                self._start(call.thread, paths[0])
            elif "mkdir" in call.name or self._program.get(call.thread) not in programs.HARMLESS:
                self._dispatch(call._replace(paths=paths))

    def _dispatch(self, call: Call) -> None:
        path = call.paths[0]
        if self._tracer.scope.original and _is_change(call):
            self._note_strays(call.paths)
        if call.name.startswith(("open", "creat")):
            self._open(call, path)
        elif call.failed:
            return
        elif call.name.startswith("getdents") and call.result == b"0":
            self._list(call)
        elif call.name.endswith("chdir"):
            self._cwd[call.thread] = self._latest_cwd = path
        elif call.name.startswith("mkdir"):
            self._write(call, path)
        elif call.name.startswith(("unlink", "rmdir")):
            self._tracer.delete(path)
        elif call.name.startswith("rename"):
            self._tracer.delete(path)
            for file in (call.paths[-1], *files_below(call.paths[-1])):
                self._write(call, file)

    def _open(self, call: Call, path: str) -> None:
        tracer, flags = self._tracer, call.arguments.rpartition(b'"')[2]
        if path == HOOKED:
            self._hooked.add(call.thread)
            self._early.pop(call.thread, None)
        elif path == IMPORT_LISTING:
            self._importing.add(call.thread)
        elif b"O_DIRECTORY" in flags or b"O_PATH" in flags:
            return
        elif call.failed:
            # Given an empty entry in its search path, the dynamic loader tries this directory.
            if b"ENOENT" in call.result and b"O_RDONLY" in flags and ".so" not in path:
                tracer.miss(path)
        elif b"O_RDONLY" in flags and _is_users_script(path) and not tracer.relative(path):
            tracer.outside_code(path)
        elif not self._is_watched(call, path):
            return
        elif call.name == "creat" or b"O_TRUNC" in flags or self._is_created(path, flags):
            self._write(call, path)
        elif b"O_WRONLY" not in flags:
            if path.endswith(".pyc"):  # Only a Python without the hook gets to read one.
                path = source_of(path) or path
            tracer.source(path, EventKind.QUOTE)
            tracer.read(path)

    def _list(self, call: Call) -> None:
        thread = call.thread
        if thread in self._importing:
            self._importing.remove(thread)
        elif programs.is_python(self._program.get(thread, "")) and thread not in self._hooked:
            self._early[thread].append(call)
        else:
            self._tracer.listing(call.paths[0])

    def _write(self, call: Call, path: str) -> None:
        if self._is_watched(call, path):
            is_fetched = self._program.get(call.thread) in programs.FETCHERS
            self._tracer.write(path, EventKind.FETCH if is_fetched else EventKind.WRITE)

    def _is_watched(self, call: Call, path: str) -> bool:
        """Whether to trace this file: any in the root, and outside it a possible cache.

        Outside the root, Python's files are left to the hook, which can tell a script's from a
        library's.
        """
        if self._tracer.relative(path):
            return True
        program = self._program.get(call.thread)
        is_python = programs.is_python(program) if program else bool(self._hooked)
        return not (is_python or path.startswith(_SYSTEM) or "/." in path)

    def _note_strays(self, paths: list[str]) -> None:
        original = os.path.join(self._tracer.scope.original, "")
        for path in paths:
            folder, name = os.path.split(path)
            if (real := os.path.join(os.path.realpath(folder), name)).startswith(original):
                stray = real.removeprefix(original)
                if not any(map(is_clutter, stray.split("/"))):
                    self._tracer.note(EventKind.STRAY, stray)

    def _start(self, thread: int, program: str) -> None:
        self._end(thread)
        name = programs.name_of(program)
        self._program[thread] = "python" if programs.is_python_script(program) else name
        if name in programs.REMOTE:
            self._tracer.note(EventKind.PROGRAM, name)
        self._tracer.read(program)
        if _is_users_program(program) and not self._tracer.relative(program):
            self._tracer.outside_code(program)

    def _end(self, thread: int) -> None:
        now = self._tracer.time
        for call in self._early.pop(thread, []):
            self._tracer.time = call.time
            self._tracer.listing(call.paths[0])
        self._tracer.time = now
        self._cwd.pop(thread, None)
        self._program.pop(thread, None)
        self._hooked.discard(thread)

    def _absolute(self, thread: int, path: str) -> str:
        """Resolve a path. A thread whose directory is unknown is taken to be in the latest one."""
        return os.path.normpath(os.path.join(self._cwd.get(thread, self._latest_cwd), path))

    def _is_created(self, path: str, flags: bytes) -> bool:
        if b"O_CREAT" not in flags:
            return False
        is_gone = not os.path.exists(path)
        return b"O_EXCL" in flags or is_gone or _creation_time(path) > self._tracer.scope.since


def _is_change(call: Call) -> bool:
    if call.name.startswith("open"):
        return not call.failed and b"O_RDONLY" not in call.arguments.rpartition(b'"')[2]
    return not call.failed and call.name.startswith(("creat", "unlink", "rename"))


def _is_users_program(path: str) -> bool:
    """Whether the user built or wrote this program, as opposed to installing it."""
    if path.startswith(_SYSTEM) or programs.is_python(path):
        return False
    is_helper = any(part in path for part in ("/.", "/lib/", "/libexec/", "/share/"))
    return not is_helper and os.path.dirname(path) not in map(os.path.normpath, os.get_exec_path())


def _is_users_script(path: str) -> bool:
    """Whether it is a script outside the hidden, `share` and `lib/R` folders of libraries."""
    folders = path.split("/")[:-1]
    is_installed = any(name.startswith(".") or name == "share" for name in folders)
    return path.lower().endswith(_SCRIPTS) and not is_installed and "/lib/R/" not in path


def _creation_time(path: str) -> float:
    """When a file was made, or 0 if the system does not say. `os.stat` lacks this on Linux."""
    at_cwd, birth_time, offset = -100, 0x800, 80  # AT_FDCWD, STATX_BTIME, and where stx_btime is.
    status = ctypes.create_string_buffer(256)
    statx = getattr(ctypes.CDLL(None), "statx", None)
    if statx is None or statx(at_cwd, os.fsencode(path), 0, birth_time, status):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", status, offset)
    return float(seconds + nanoseconds / 1e9)
