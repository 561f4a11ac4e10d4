"""Runs a command's entry point in a fork of a process that has already done the slow imports."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

ENTRY_POINTS = {"claimbook": ("claimbook.__main__", "main"), "mkdocs": ("mkdocs.__main__", "cli")}
IMPORTED = [
    *(module for module, _ in ENTRY_POINTS.values()),
    *("pandas", "scipy.special", "mkdocs.commands.build", "mkdocs.config.defaults"),
    *(
        "site_builder.publish.plugin",
        "site_builder.publish.pages.site",
        "site_builder.publish.rehearsal",
        __name__,
    ),
]


def can_run(command):
    return sys.platform == "linux" and command[0] in ENTRY_POINTS


def run(command, *, cwd, env, timeout):
    """Like `subprocess.run`, with the output captured as text."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(IMPORTED)
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_main, args=(command, cwd, env, streams))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        printed = [stream.read_text(encoding="utf-8") for stream in streams]
    return subprocess.CompletedProcess(command, process.exitcode, *printed)


def _main(command, cwd, env, streams):
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    multiprocessing.set_start_method(None, force=True)
    module, name = ENTRY_POINTS[command[0]]
    sys.exit(getattr(import_module(module), name)())
