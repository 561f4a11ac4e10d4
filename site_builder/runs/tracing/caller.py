"""What the Python stack says about the reason for an audit event."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType

from .files import library_of
from .tracer import Tracer

_IMPORTERS = ("importlib", "_frozen_importlib", "pkg_resources", "zipimport")
_SOURCE_READERS = (*_IMPORTERS, "runpy", "pkgutil", "tokenize", "linecache")
# Files that these modules write are downloads, or caches on which no number depends.
_FETCHERS = (
    *("urllib.request", "tarfile", "pooch", "huggingface_hub", "kagglehub", "gdown", "openml"),
    *("sklearn.datasets", "torchvision.datasets", "torch.hub", "keras.src.utils.file_utils"),
    *("tensorflow_datasets", "nltk.downloader", "matplotlib.font_manager", "torch._inductor"),
)
# Outside the root, a write is the script's own only if it goes through these libraries or none.
_STORAGE = (
    *("numpy", "pandas", "scipy", "joblib", "numba", "torch", "cloudpickle", "dill", "diskcache"),
    *("pyarrow", "polars", "h5py", "safetensors"),
)


class Caller:
    """The stack of an audit event. `frame` raised it, and is None when Python opens the script."""

    def __init__(self, frame: FrameType | None, tracer: Tracer) -> None:
        self._frame, self._tracer = frame, tracer

    def is_importer(self) -> bool:
        """Whether the import system itself raised the event."""
        return _module(self._frame).startswith(_IMPORTERS)

    def reads_source(self) -> bool:
        """Whether it opens a Python file to run it, or to show a line of it."""
        return not self._frame or _module(self._frame).startswith(_SOURCE_READERS)

    def is_importing_library(self) -> bool:
        """Whether an import is under way between the user's code and the event."""
        return any(module.startswith(_IMPORTERS) for module in self._libraries())

    def is_fetching(self) -> bool:
        """Whether a known downloader raised it, so that what it writes was not computed."""
        return any(module.startswith(_FETCHERS) for module in self._libraries())

    def is_storing(self) -> bool:
        """Whether the user's code raised it, directly or through libraries that save data."""
        return all(module.partition(".")[0] in _STORAGE for module in self._libraries())

    def _libraries(self) -> Iterator[str]:
        """The modules between the event and the user's own code."""
        frame = self._frame
        while frame and (module := _module(frame)) != "__main__":
            file = frame.f_code.co_filename
            if library_of(file) or module.startswith((*_FETCHERS, *_IMPORTERS)):
                yield module
            elif self._tracer.relative(file):
                return
            frame = frame.f_back


def _module(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""
