"""A file's media type, the same on every machine."""

import base64
from mimetypes import MimeTypes
from pathlib import Path

# The module's own functions also read the system's table, which any program may change on Windows.
_TYPES = MimeTypes()
_TYPES.add_type("image/webp", ".webp")
_TYPES.add_type("text/markdown", ".md")


def media_type(name: str) -> str | None:
    """The type that a file name's suffix stands for, if it is known."""
    return _TYPES.guess_type(name)[0]


def data_uri(file: Path) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type(file.name)};base64,{base64.b64encode(file.read_bytes()).decode()}"
