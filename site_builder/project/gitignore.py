"""The rules in `.gitignore` files, for where git itself cannot be asked."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreFiles:
    """The rules from `top` downwards, applied to paths that are relative to `root`."""

    def __init__(self, top: Path, root: Path) -> None:
        self._top = top
        self._above = root.relative_to(top).parts
        self._specs: dict[tuple[str, ...], GitIgnoreSpec | None] = {}

    def ignores(self, path: str) -> bool:
        """Whether the rules ignore a path, which need not exist. A folder's ends in "/"."""
        parts = (*self._above, *path.rstrip("/").split("/"))
        return any(
            self._excludes(parts[:depth], is_folder=depth < len(parts) or path.endswith("/"))
            for depth in range(len(self._above) + 1, len(parts) + 1)
        )

    def _excludes(self, parts: tuple[str, ...], *, is_folder: bool) -> bool:
        """The nearest .gitignore with a matching rule decides."""
        for depth in reversed(range(len(parts))):
            if spec := self._spec(parts[:depth]):
                relative = "/".join(parts[depth:]) + ("/" if is_folder else "")
                if (decision := spec.check_file(relative).include) is not None:
                    return decision
        return False

    def _spec(self, folder: tuple[str, ...]) -> "GitIgnoreSpec | None":
        if folder not in self._specs:
            from pathspec import GitIgnoreSpec

            names = [".gitignore"] if folder else [".git/info/exclude", ".gitignore"]
            files = [self._top.joinpath(*folder, name) for name in names]
            texts = [file.read_text("utf-8-sig", "replace") for file in files if file.is_file()]
            # Git passes over a line that is a lone "!" or ends in a backslash; pathspec raises.
            lines = "\n".join(texts).splitlines()
            rules = [line for line in lines if line.strip() != "!" and not line.endswith("\\")]
            self._specs[folder] = GitIgnoreSpec.from_lines(rules) if rules else None
        return self._specs[folder]
