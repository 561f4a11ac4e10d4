"""Watching a Python process from inside, through an audit hook."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from . import entry_points, programs, wrapping
from .caller import Caller
from .code import CodeTracer
from .events import TRACE_VARIABLE, EventKind, Log, Observer
from .guard import Guard
from .scope import TraceScope, read_scope
from .tracer import Tracer

# The hook signals to the listener by opening these paths, which always fails but shows in strace.
HOOKED, IMPORT_LISTING = "/dev/null/hooked", "/dev/null/import-listing"


class Hook:
    """Turns audit events into trace events. Each `_on_` method takes one event's arguments."""

    def __init__(self, scope: TraceScope, log: Log) -> None:
        self.tracer = Tracer(scope, log.add)
        self._guard = Guard(scope)
        self._thread = threading.local()
        self._code = CodeTracer(self.tracer)
        self.handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "import": lambda name, file, *_: self._on_load(file),
            "ctypes.dlopen": self._on_load,
            "sqlite3.connect": self._on_database,
            "os.listdir": self._on_list,
            "os.scandir": self._on_list,
            "os.mkdir": self._on_mkdir,
            "os.rename": self._on_rename,
            "os.remove": self._on_delete,
            "os.rmdir": self._on_delete,
            "shutil.rmtree": partial(self._on_delete, as_tree=True),
            "_winapi.CopyFile2": self._on_copy,
            "os.truncate": lambda path, _: self._guard.change(_absolute(path)),
            "subprocess.Popen": lambda _, words, cwd, env: self._on_program(words, env, cwd),
            "os.posix_spawn": lambda _, words, env: self._on_program(words, env),
            "os.exec": lambda _, words, env: self._on_program(words, env),
            "os.spawn": lambda mode, _, words, env: self._on_program(words, env),
            "os.system": lambda line: self._on_program([*programs.SHELL, line], None),
            entry_points.READ: lambda path: self._on_open(path, "r", os.O_RDONLY),
            entry_points.WRITE: lambda path: self._on_open(path, "w", os.O_WRONLY | os.O_TRUNC),
            entry_points.UPDATE: lambda path: self._on_open(path, "a", os.O_RDWR | os.O_CREAT),
            entry_points.DATABASE: self._on_database,
        }

    def observe(self, event: str, args: tuple[Any, ...], caller: FrameType | None) -> None:
        """Handle an audit event, unless handling another one has raised it."""
        if getattr(self._thread, "busy", False):
            return
        self._thread.busy, self._thread.caller = True, caller
        try:
            self.handlers[event](*args)
        finally:
            self._thread.busy, self._thread.caller = False, None

    def _on_open(self, target: object, mode: str | None, flags: int) -> None:
        if not (path := _absolute(target)):
            return
        if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
            self._guard.change(path, keeps_content=not flags & os.O_TRUNC)
            if not flags & os.O_APPEND:
                self._back_up(path)
            if flags & os.O_TRUNC or (flags & os.O_CREAT and not os.path.exists(path)):
                self._write(path)
                return
        if flags & os.O_WRONLY:
            return
        if path.endswith((".py", ".pyc")):
            self._code.opened(path, self._caller())
        # os.open has no mode, and its path may be relative to a folder that we cannot see.
        if mode is not None or os.path.exists(path):
            self.tracer.read(path)

    def _on_copy(self, source: object, target: object, _flags: int) -> None:
        """From Python 3.12, `shutil.copy2` opens neither file on Windows."""
        self._on_open(source, "r", os.O_RDONLY)
        self._on_open(target, "w", os.O_WRONLY | os.O_TRUNC)

    def _on_load(self, target: object) -> None:
        """An extension module or a shared library is loaded."""
        if (path := _absolute(target)) and os.path.isfile(path):
            self._code.note(path, is_run=True)
            self.tracer.read(path)

    def _on_database(self, target: object, log_ending: str = "-wal") -> None:
        if isinstance(target, str) and target.startswith("file:"):
            from urllib.parse import urlsplit
            from urllib.request import url2pathname

            address = urlsplit(target)
            target = "" if "mode=memory" in address.query else url2pathname(address.path)
        if not target or str(target).startswith(":memory:") or not (path := _absolute(target)):
            return
        self._guard.open_database(path)
        if os.path.exists(path):
            self.tracer.read(path)
            self.tracer.read(path + log_ending)
        else:
            self._write(path)

    def _on_list(self, target: object) -> None:
        if not (path := _absolute("." if target is None else target)):
            return
        caller = self._caller()
        if not caller.is_importer():
            # As it is imported, PyTorch looks for its libraries below each folder on sys.path.
            if os.path.isdir(path) or not caller.is_importing_library():
                self.tracer.listing(path)
        # Imports list each folder on sys.path, though a new file there changes nothing.
        elif self.tracer.relative(path) and os.path.isdir(path):
            _signal(IMPORT_LISTING)

    def _on_mkdir(self, target: object, _mode: int, folder: int | None) -> None:
        if (path := _absolute(target, folder)) and not os.path.exists(path):
            self._guard.replace(path)
            self._write(path)

    def _on_rename(self, source: object, target: object, *folders: int | None) -> None:
        old, new = _absolute(source, folders[0]), _absolute(target, folders[1])
        if old and new:
            self._guard.replace(old)
            self._guard.replace(new)
            self._back_up(old, as_tree=True)
            self._back_up(new)
            self.tracer.delete(old)
            for path in (old, *entry_points.files_below(old)):
                self._write(new + path[len(old) :])

    def _on_delete(self, target: object, folder: int | None = None, as_tree: bool = False) -> None:
        if path := _absolute(target, folder):
            self._guard.replace(path)
            self._back_up(path, as_tree=as_tree)
            self.tracer.delete(path)

    def _on_program(self, command: Any, env: Any, cwd: Any = None) -> None:
        words = programs.words_of(command) if isinstance(command, str) else command
        with suppress(TypeError, ValueError):  # The call itself will refuse these.
            pairs = (os.environ if env is None else env).items()
            variables = {os.fsdecode(key): os.fsdecode(value) for key, value in pairs}
            if name := programs.unseen(
                [os.fsdecode(word) for word in words], variables, os.fsdecode(cwd or "")
            ):
                self.tracer.note(EventKind.PROGRAM, name)

    def _write(self, path: str) -> None:
        caller = self._caller()
        if caller.is_fetching():
            self.tracer.write(path, EventKind.FETCH)
        elif self.tracer.relative(path) or caller.is_storing():
            self.tracer.write(path)

    def _back_up(self, path: str, *, as_tree: bool = False) -> None:
        if self.tracer.scope.backup and self._caller().is_storing():
            self._guard.back_up(path, as_tree=as_tree)

    def _caller(self) -> Caller:
        return Caller(self._thread.caller, self.tracer)


def _absolute(target: object, folder: int | None = None) -> str:
    """The absolute path, or "" for a descriptor or a path relative to the descriptor `folder`."""
    if not isinstance(target, (str, bytes, os.PathLike)) or folder not in (None, -1):
        return ""
    try:
        path = os.path.abspath(os.fsdecode(target))
    except (OSError, ValueError):  # The working directory is gone, or the path is no path.
        return ""
    return "" if "\0" in path else path


def _signal(path: str) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.open(path, os.O_RDONLY)


def install() -> None:
    """Trace this process, if it is part of a run."""
    folder = os.environ.get(TRACE_VARIABLE)
    if not folder or not os.path.isdir(folder):
        return
    log, scope = Log(folder, Observer.PYTHON), read_scope(folder)
    hook = Hook(scope, log)
    watched = hook.handlers

    # Called for every audit event, each `id()` included. A bound method would cost far more.
    def on_event(event: str, args: tuple[Any, ...]) -> None:
        if event in watched:
            hook.observe(event, args, sys._getframe().f_back)

    log.add(EventKind.START, Observer.PYTHON)
    if scope.original:  # An editable install of the logbook's own code must lead to the workspace.
        sys.path[:] = map(Guard(scope).redirect, sys.path)
    _signal(HOOKED)
    sys.addaudithook(on_event)
    wrapping.install()
    atexit.register(_note_gpu, log)


def _note_gpu(log: Log) -> None:
    cuda = sys.modules.get("torch.cuda")
    if cuda and cuda.is_initialized():
        log.add(EventKind.GPU, cuda.get_device_name())
