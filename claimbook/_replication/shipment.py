"""Sending the logbook's modules to a Dask worker, and keeping it from the logbook's other files.

The run record lists what the script imported and read on its own machine. A remote worker may
have another checkout, or modules left from an earlier run, so it is sent the sources.
"""

import importlib.abc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from site_builder.runs.tracing.scope import PACKAGE

_running: ContextVar["Shipment | None"] = ContextVar("shipment", default=None)


@dataclass(frozen=True)
class ModuleSource:
    """One module of the logbook, as the script imported it."""

    path: str  # On the script's machine, for tracebacks.
    text: bytes  # Empty for a namespace package.
    is_package: bool


@dataclass(frozen=True)
class Shipment(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """The logbook's modules that the script has imported, and an importer that serves them."""

    root: str  # As text, since a path of Windows cannot be unpickled elsewhere.
    sources: dict[str, ModuleSource]  # By the module's name.

    @classmethod
    def collect(cls, root: Path) -> Self:
        """Read the sources of the modules under `root` that this process has imported."""
        sources = {}
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__spec__", None)
            if name == "__main__" or not (path := logbook_path(spec, root)):
                continue
            if path.is_dir() or path.suffix == ".py":
                text = b"" if path.is_dir() else path.read_bytes()
                sources[name] = ModuleSource(str(path), text, hasattr(module, "__path__"))
        return cls(str(root), sources)

    @contextmanager
    def installed(self, modules: dict[str, ModuleType]) -> Iterator[None]:
        """Import from the shipment during the block. `modules` keeps them for the next batch."""
        _guard_reads()
        displaced = self._take_modules()
        sys.modules.update(modules)
        sys.meta_path.insert(0, self)
        _running.set(self)
        try:
            yield
        finally:
            _running.set(None)
            sys.meta_path.remove(self)
            modules.update(self._take_modules())
            sys.modules.update(displaced)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if source := self.sources.get(name):
            spec = ModuleSpec(name, self, origin=source.path, is_package=source.is_package)
            spec.has_location = True
            return spec
        if self._owns(name):
            raise ModuleNotFoundError(not_sent(name), name=name)
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))

    def _owns(self, name: str) -> bool:
        return name.partition(".")[0] in self.sources

    def _take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if self._owns(name)}


def not_sent(module: str) -> str:
    """The message for a module that only a replication imports."""
    return (
        f"A replication imports {module}, which the script had not imported, so it was not sent "
        "to the Dask workers. Import it at the top of the script."
    )


def logbook_path(spec: ModuleSpec | None, root: Path) -> Path | None:
    """A module's file, or a namespace package's folder, if it is part of the logbook."""
    if not isinstance(spec, ModuleSpec):
        return None
    place = (
        spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), "")
    )
    return Path(place) if place and _in_logbook(Path(place).absolute(), root) else None


def _in_logbook(path: Path, root: Path) -> bool:
    """Whether a path is under the root, and not in an environment or in claimbook itself."""
    libraries = [Path(sys.prefix), Path(sys.base_prefix), Path(PACKAGE), Path(__file__).parent]
    if any(path.is_relative_to(folder) and not root.is_relative_to(folder) for folder in libraries):
        return False
    return path.is_relative_to(root) or path.resolve().is_relative_to(root)


@cache
def _guard_reads() -> None:
    sys.addaudithook(_refuse_logbook_files)


def _refuse_logbook_files(event: str, args: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not (shipment := _running.get()):
        return
    if isinstance(args[0], int):
        return
    path = Path(os.fsdecode(args[0] or "."))
    if path.is_absolute():
        # The import system lists every folder on the worker's path, whatever it looks for.
        refused = event == "open" and _in_logbook(path, Path(shipment.root))
    else:
        refused = path.exists()
    if refused:
        raise PermissionError(
            f"A replication on a Dask worker cannot use {path}, since the run record would not "
            "cover that copy. Read it in the script, and bind the data with functools.partial."
        )
