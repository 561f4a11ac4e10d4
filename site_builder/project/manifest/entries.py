"""Turning the manifest's TOML tables into experiments, with errors that name the line."""

import math
import posixpath
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from site_builder.errors import InputError, suggest
from site_builder.paths import MANIFEST_FILE
from site_builder.project.formats import is_result
from site_builder.project.manifest.experiment import Experiment, Tolerance, VerifyRules, within

TOP_KEYS = ("results_dir", "publish", "get_data")
_WAYS_TO_RUN = ("script", "module", "command")
_PATH_LISTS = ("inputs", "outputs", "sized", "untraced")
_TEXTS = ("description", "get_data")
_KEYS = (*_WAYS_TO_RUN, *_PATH_LISTS, *_TEXTS, "args", "stdout", "timeout", "verify")
_NAME = re.compile(r"\w[\w.-]{0,99}")


@dataclass(frozen=True)
class TomlTable:
    """One table of the manifest, with typed access to its keys."""

    text: str  # The whole manifest, in which errors find their line.
    name: str  # The experiment's, or "" at the top level.
    values: dict[str, Any]

    def error(self, key: str, message: str) -> InputError:
        """An error at the line of `key`, or else at the table's header."""
        prefix = f"[{self.name}] " if self.name else ""
        return InputError(MANIFEST_FILE, prefix + message, line=self._line(key))

    def _line(self, key: str) -> int | None:
        name = re.escape(self.name or key)
        header = re.search(rf"""^[ \t]*\[+\s*["']?{name}["']?\s*[].]""", self.text, re.MULTILINE)
        start = header.start() if header and self.name else 0
        entry = re.compile(rf"""^[ \t]*["']?{re.escape(key)}["']?\s*=""", re.MULTILINE)
        found = entry.search(self.text, start) or header
        return self.text.count("\n", 0, found.start()) + 1 if found else None

    def allow(self, known: Collection[str], *, dotted: str = "") -> None:
        """Refuse unknown keys. `dotted` is the table's name, for a hint that dots need quotes."""
        for key, value in self.values.items():
            if key in known:
                continue
            hint = suggest(key, known)
            if key in TOP_KEYS:
                hint = "Move it above the first experiment."
            elif dotted and isinstance(value, dict):
                hint += f' A name with a dot needs quotes: "{dotted}.{key}".'
            raise self.error(key, f"has an unknown key '{key}'. {hint}")

    def string(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str):
            raise self.error(key, f"'{key}' must be text in quotes.")
        return value

    def strings(self, key: str) -> tuple[str, ...]:
        """A list, or one string as a list of one. Numbers become text."""
        value = self.values.get(key, [])
        if isinstance(value, str):
            return (value,)
        if not isinstance(value, list) or any(type(v) not in (str, int, float) for v in value):
            raise self.error(key, f"""'{key}' must be a list of text, such as ["a", "b"].""")
        return tuple(map(str, value))

    def words(self, key: str) -> tuple[str, ...]:
        """Part of a command line: a list, or one string that is split as a shell would."""
        value = self.values.get(key)
        try:
            words = tuple(shlex.split(value)) if isinstance(value, str) else self.strings(key)
        except ValueError as error:
            raise self.error(key, f"'{key}' cannot be split into words: {error}.") from None
        if isinstance(value, str) and {"|", "<", ">", ">>", "&&", "||", ";"} & set(words):
            raise self.error(key, f"""'{key}' gets no shell. Write ["sh", "-c", "…"] for one.""")
        return words

    def number(self, key: str, default: float) -> float:
        """A finite number that is not negative."""
        value = self.values.get(key, default)
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise self.error(key, f"'{key}' must be a number that is not negative, without quotes.")
        return float(value)

    def table(self, key: str) -> "TomlTable":
        """The table under `key`, which is empty if the key is absent."""
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.error(key, f"'{key}' must be a table of keys and values.")
        return TomlTable(self.text, self.name, value)

    def path(self, key: str, written: str) -> str:
        """Normalise a path given under `key`, and refuse a pattern or one outside the logbook."""
        path = _as_posix(written)
        if not is_inside(path) or path.startswith("~/"):
            raise self.error(
                key,
                f"'{key}' names {written!r}, which is not inside the logbook. Give a path from "
                "the logbook's root; a symbolic link there may lead elsewhere.",
            )
        if "*" in path:
            raise self.error(
                key, f"'{key}' takes no patterns such as '{written}'. Name the folder."
            )
        return path

    def paths(self, key: str) -> tuple[str, ...]:
        """The paths under `key`, each normalised and listed once."""
        return tuple(dict.fromkeys(self.path(key, written) for written in self.strings(key)))


def _as_posix(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/"))


def is_inside(path: str) -> bool:
    """Whether a relative path names something below the root, on every platform."""
    windows = PureWindowsPath(path)
    parts = windows.parts
    return bool(parts) and not windows.anchor and ".." not in parts and "\0" not in path


def read_experiment(table: TomlTable, root: Path, results_dir: str) -> Experiment:
    """Check one table of the manifest. `results_dir` holds the default output."""
    if not _NAME.fullmatch(table.name):
        raise table.error("", "is not a usable name. Use letters, digits, '-', '_' and '.'.")
    table.allow(_KEYS, dotted=table.name)
    stdout = table.path("stdout", table.string("stdout")) if "stdout" in table.values else None
    if stdout and (root / stdout).is_dir():
        raise table.error("stdout", f"'stdout' names the folder {stdout}. Name a file.")
    outputs, optional = _outputs(table, stdout, f"{results_dir}/{table.name}.json")
    command, source = _command(table, root, outputs)
    if stdout and not command:
        raise table.error("stdout", "has 'stdout' but no 'script', 'module' or 'command'.")
    return Experiment(
        name=table.name,
        command=command,
        source=source,
        inputs=tuple(dict.fromkeys(table.paths("inputs") + table.paths("sized"))),
        outputs=tuple(path for path in outputs if not within(path, set(outputs) - {path})),
        untraced=table.paths("untraced"),
        description=table.string("description"),
        sized=table.paths("sized"),
        timeout=table.number("timeout", 0) or None,
        verify=_verify_rules(table.table("verify")),
        stdout=stdout,
        optional=optional,
        get_data=table.string("get_data").strip(),
    )


def _outputs(
    table: TomlTable, stdout: str | None, default: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All outputs, and the optional ones. With `stdout`, the default output need not be written."""
    printed = (stdout,) if stdout else ()
    if "outputs" in table.values:
        if outputs := tuple(dict.fromkeys(table.paths("outputs") + printed)):
            return outputs, ()
        raise table.error("outputs", "'outputs' is empty. Name a file, or leave the key out.")
    if not stdout:
        return (default,), ()
    if is_result(stdout) and posixpath.splitext(stdout)[0] == posixpath.splitext(default)[0]:
        return printed, ()
    return (default, stdout), (default,)


def _command(
    table: TomlTable, root: Path, outputs: tuple[str, ...]
) -> tuple[tuple[str, ...], str | None]:
    """The command line and its main source file."""
    args = table.words("args")
    match [key for key in _WAYS_TO_RUN if key in table.values]:
        case []:
            if args:
                raise table.error("args", "has 'args' but no 'script', 'module' or 'command'.")
            return (), None
        case ["script"]:
            script = table.path("script", table.string("script"))
            if Path(script).suffix.lower() in (".r", ".jl", ".m", ".sh", ".ipynb"):
                raise table.error(
                    "script",
                    f"'script' is for Python files. Run {script} with 'command', or list it in "
                    "'inputs' and use `claimbook record`.",
                )
            return ("python", script, *args), script
        case ["module"]:
            module = table.string("module")
            if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module) or module.endswith(".py"):
                raise table.error("module", "'module' must be a dotted name: experiments.fdr.")
            return ("python", "-m", module, *args), _module_file(root, module)
        case ["command"]:
            words = table.words("command")
            if not words or not words[0]:
                raise table.error("command", "'command' is empty.")
            # The source is the first word that names a file. A longer word cannot name one.
            paths = (_as_posix(word) for word in words if len(word) < 250)
            candidates = (path for path in paths if is_inside(path) and not within(path, outputs))
            return (*words, *args), next((p for p in candidates if _is_source(root, p)), None)
        case ways:
            raise table.error(ways[1], f"has both '{ways[0]}' and '{ways[1]}'. Keep one.")


def _is_source(root: Path, word: str) -> bool:
    is_interpreter = ((root / word).parent.parent / "pyvenv.cfg").is_file()
    return (root / word).is_file() and not is_interpreter


def _module_file(root: Path, module: str) -> str | None:
    """The file that `python -m` runs, or None if the module is not in the logbook."""
    stem = module.replace(".", "/")
    is_file = (root / f"{stem}.py").is_file()
    # As in Python, a file wins over a folder of the same name that has no __init__.py.
    if (root / stem / "__init__.py").is_file() or ((root / stem).is_dir() and not is_file):
        return f"{stem}/__main__.py"
    is_local = is_file or (root / module.split(".")[0]).is_dir()
    return f"{stem}.py" if is_local else None


def _verify_rules(table: TomlTable) -> VerifyRules:
    table.allow(("ignore", "rtol", "atol", "keys"))
    default, keys = _tolerance(table, Tolerance()), table.table("keys")
    for pattern in keys.values:
        keys.table(pattern).allow(("rtol", "atol"), dotted=pattern)
    by_key = {pattern: _tolerance(keys.table(pattern), default) for pattern in keys.values}
    return VerifyRules(default, table.strings("ignore"), by_key)


def _tolerance(table: TomlTable, default: Tolerance) -> Tolerance:
    return Tolerance(table.number("rtol", default.rtol), table.number("atol", default.atol))
