"""The scaffold's template files, which lie beside this module, filled in for a new logbook."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_HERE = Path(__file__).parent
_JINJA = Environment(
    loader=FileSystemLoader(_HERE),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.filters["json"] = partial(json.dumps, ensure_ascii=False)  # which is YAML and TOML too


def stock_file(name: str, settings: Mapping[str, object]) -> bytes:
    """One file's content. Only those that end in `.jinja` are templates."""
    if name.endswith(".jinja"):
        return _JINJA.get_template(name).render(settings).encode()
    return (_HERE / name).read_text(encoding="utf-8").encode()


def stock_folder(folder: str, settings: Mapping[str, object]) -> dict[str, bytes]:
    """The files of `base` or `example`, under the names that they get in the logbook."""
    files = {}
    for path in sorted((_HERE / folder).rglob("*")):
        if path.is_file() and path.parent.name != "__pycache__":
            name = path.relative_to(_HERE / folder).as_posix()
            content = stock_file(f"{folder}/{name}", settings)
            files[name.replace("dot-", ".").removesuffix(".jinja")] = content
    return files


def holds(path: Path, content: bytes) -> bool:
    """Whether a file is just as `new` wrote it."""
    return path.is_file() and not path.is_symlink() and path.read_bytes() == content
