"""Evaluating an author's expressions and prose, with errors that name the file and line."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from jinja2 import nodes

from site_builder.errors import ClaimbookError, InputError, place
from site_builder.expressions.arithmetic import defined
from site_builder.expressions.row_expression import ExpressionScope
from site_builder.project.manifest import Manifest
from site_builder.project.remarks import Concern, Remarks
from site_builder.results.basis import Advice, Basis, Read, Source, reading
from site_builder.results.folder import Folder, NotRun, ResultFiles, StandIns
from site_builder.results.values import basis_of, labelled
from site_builder.templating import numbers
from site_builder.templating.authored import printing
from site_builder.templating.draft import Draft, Exhibit
from site_builder.templating.environment import TracingEnvironment
from site_builder.templating.expect import JUDGE, WITHHELD, Expect, judge
from site_builder.templating.figures import Written, figure
from site_builder.templating.filters import strict
from site_builder.templating.hints import Setting, explain
from site_builder.templating.looped_rows import join_rows
from site_builder.templating.markup import Shown, escape
from site_builder.templating.maths import MathsError
from site_builder.templating.operators import named
from site_builder.templating.origins import is_doubted
from site_builder.templating.plots import Plot, plot
from site_builder.templating.tables import PrintedTable, table
from site_builder.templating.typed_numbers import is_typed_number, typed_numbers

Names = Mapping[str, Any]  # what `let` and `for_each` add to an expression's variables
PERCENT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))\s*%")
RESERVED = ("results", "row", "group", "claim", "table", "figure", "cited")
_INLINE = "<template>"  # Jinja's file name for a template made from a string
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_WITHHELD = "[A sentence was withheld: the results do not support it.]"
_QUOTE_IT = 'Print it from `results`, or quote it with cited(NUMBER, "source").'


class Snippet(NamedTuple):
    """Part of a template file, from its first line."""

    text: str
    file: str
    line: int

    def unbraced(self) -> "Snippet":
        """An expression needs no braces, and may have them."""
        braced = re.fullmatch(r"\s*\{\{(.*)\}\}\s*", self.text, re.DOTALL)
        return self._replace(text=braced[1].strip()) if braced else self

    def error(self, message: str) -> InputError:
        """An error at the snippet's first line, to raise."""
        return InputError(self.file, message, line=self.line)


class _Rendering(NamedTuple):
    snippet: Snippet
    draft: Draft
    finds_typed_numbers: bool


_rendering: ContextVar[_Rendering] = ContextVar("rendering")


class Engine:
    """Evaluates and renders what an author wrote, against one logbook's results."""

    def __init__(self, manifest: Manifest, replaced: StandIns, written: Written) -> None:
        files = ResultFiles(manifest, replaced, on_read=_note_file)
        self.remarks = Remarks()
        self.provided: dict[str, Callable[..., Any]] = {}
        self._root = manifest.root
        self._jinja = TracingEnvironment(
            manifest.root, self._warn_of_typed_numbers, extensions=[Expect]
        )
        self._jinja.globals.update(
            results=Folder(files, manifest.results_dirs),
            table=strict(table),
            plot=strict(plot),  # Not reserved: a logbook may have its own.
            figure=strict(partial(figure, files, written), "figure"),
            cited=strict(_cited, "cited"),
        )
        self._jinja.globals[JUDGE] = self._judge
        self._jinja.globals[WITHHELD] = Shown(
            _WITHHELD, f'<em class="cb-withheld">{escape(_WITHHELD)}</em>'
        )
        self._templates: dict[object, tuple[jinja2.Template, list[tuple[int, str]]]] = {}

    def provide(self, name: str, function: Callable[..., Any]) -> None:
        """Give templates a function. Layouts find it in `provided`."""
        self._jinja.globals[name] = self.provided[name] = strict(function, name)

    def evaluate(self, snippet: Snippet, names: Names) -> Any:
        """An expression's value, which may also be typed as `1e-3` or `5%`."""
        with self.located(snippet, names):
            text = snippet.text.strip()
            if _NUMBER.fullmatch(text):
                return int(text) if text.isdecimal() else float(text)
            if percent := PERCENT.fullmatch(text):
                return float(Decimal(percent[1]) / 100)
            value = defined(self._jinja.expression(text)(names))
            value = list(value) if isinstance(value, Iterator) else value
        self.advise(basis_of(value), snippet)
        return value if text.isidentifier() else labelled(value, " ".join(text.split()))

    def scope(self, names: Names) -> ExpressionScope:
        """For filters that take an expression in quotes."""
        return ExpressionScope(self._jinja, names)

    def bind(self, definitions: Mapping[str, Snippet]) -> Names:
        """The values of `let`. One that waits for an experiment makes whatever uses it wait."""
        names: dict[str, Any] = {}
        for name, snippet in definitions.items():
            try:
                names[name] = named(self.evaluate(snippet, names), name, snippet.text)
            except NotRun as absent:
                names[name] = jinja2.StrictUndefined(absent.experiment, exc=NotRun)  # type: ignore[arg-type]
        return names

    def advise(self, basis: Basis, snippet: Snippet) -> None:
        """Pass on what was noticed on the way to a value."""
        for advice in basis.each(Advice):
            self.remarks.add(advice.concern, advice.file or snippet.file, advice.message)

    @contextmanager
    def suppress_remarks(self) -> Iterator[None]:
        """Drop the remarks that the block makes. Used when evaluating old checks."""
        kept, self.remarks = self.remarks, Remarks()
        try:
            yield
        finally:
            self.remarks = kept

    unheard = suppress_remarks

    def render(self, snippet: Snippet, names: Names, *, prose: bool = True) -> Draft:
        """A template's text. In `prose`, a typed number is a warning."""
        draft = Draft(snippet.text)
        if not re.search(r"\{[{%#]|\d" if prose else r"\{[{%#]", snippet.text):
            return draft
        with self.located(snippet, names):
            template, typed = self._template(snippet.text, names)
            for line, number in typed if prose else []:
                self._warn_of_typed_number(snippet.file, snippet.line + line - 1, number)
            token = _rendering.set(_Rendering(snippet, draft, prose and not typed))
            try:
                with printing(self._hold, draft.plain):
                    draft.text = template.render(names)
            finally:
                _rendering.reset(token)
        if "|" in draft.text and "\n" in draft.text:
            draft.text = join_rows(draft.text)
        return draft

    def text(self, snippet: Snippet, names: Names) -> Shown:
        """A short template, such as a check's name, as one line."""
        draft = self.render(snippet, names, prose=False)
        with self.located(snippet):
            text = Shown(" ".join(draft.fill().split()), draft.as_text())
        return text.having(basis=draft.basis)

    def text_or_outline(self, snippet: Snippet, names: Names) -> Shown:
        """As `text`, with "…" for values while an output is not there yet."""
        try:
            return self.text(snippet, names)
        except NotRun:
            outline = re.sub(r"(?s)\{\{.*?\}\}|\{%.*%\}", "…", snippet.text)
            return self.text(snippet._replace(text=outline), names)

    @contextmanager
    def located(self, snippet: Snippet, names: Names | None = None) -> Iterator[None]:
        """Turn whatever an author's template raises into an error at its line."""
        try:
            yield
        except (NotRun, ClaimbookError):
            raise
        except Exception as error:
            file, line = self._origin(error, snippet)
            setting = self._setting(snippet, file, line, names or {})
            raise InputError(file, explain(error, setting), line=line) from error

    def _template(self, text: str, names: Names) -> tuple[jinja2.Template, list[tuple[int, str]]]:
        typed_names = {name: value for name, value in names.items() if type(value) is float}
        if (key := (text, *typed_names.items())) not in self._templates:
            tree = self._jinja.as_written(text)
            typed = typed_numbers(tree, typed_names)
            self._templates[key] = self._jinja.from_string(self._jinja.rewritten(tree, text)), typed
        return self._templates[key]

    def _origin(self, error: Exception, snippet: Snippet) -> tuple[str, int]:
        if isinstance(error, MathsError):
            start = snippet.text.find(error.tex.strip().partition("\n")[0][:20])
            return snippet.file, snippet.line + snippet.text.count("\n", 0, max(start, 0))
        if isinstance(error, jinja2.TemplateSyntaxError):
            return self._place(error.filename, error.lineno, snippet)
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if "__jinja_exception__" in frame.f_globals:
                return self._place(frame.f_code.co_filename, line, snippet)
        return snippet.file, snippet.line

    def _place(self, filename: str | None, line: int, snippet: Snippet) -> tuple[str, int]:
        if filename in (None, _INLINE):
            return snippet.file, snippet.line + line - 1
        return self._relative(str(filename)), line

    def _relative(self, filename: str) -> str:
        path = Path(filename)
        return (
            path.relative_to(self._root).as_posix()
            if path.is_relative_to(self._root)
            else path.name
        )

    def _setting(self, snippet: Snippet, file: str, line: int, names: Names) -> Setting:
        """An expression counts as one line, however it is folded. A macro's text is not at hand."""
        lines = snippet.text.split("\n") if file == snippet.file else []
        if is_prose := bool(re.search(r"\{[{%#]", snippet.text)):
            lines = lines[line - snippet.line :][:1]
        variables = {**self._jinja.globals, **names}
        filters = [name for name in self._jinja.filters if name.isidentifier()]
        return Setting(" ".join(lines)[:2000], is_prose, variables, filters)

    def _judge(self, condition: Any, file: str | None, line: int, has_else: bool) -> bool | None:
        snippet = _rendering.get().snippet
        self.advise(basis_of(condition), snippet)
        return judge(condition, has_else, self.remarks, place(*self._place(file, line, snippet)))

    def _warn_of_typed_numbers(self, tree: nodes.Template, filename: str) -> None:
        for line, number in typed_numbers(tree, {}):
            self._warn_of_typed_number(self._relative(filename), line, number)

    def _warn_of_typed_number(self, file: str, line: int, number: str) -> None:
        message = f"{number} is typed into the prose. {_QUOTE_IT}"
        self.remarks.add(Concern.TYPED_NUMBER, place(file, line), message)

    def _hold(self, value: Any) -> str:
        """Every value that a template prints passes here, and becomes a placeholder."""
        if callable(value):
            raise TypeError(f"there is no key '{getattr(value, '__name__', value)}' to print")
        if isinstance(value, Iterator):
            value = list(value)
        snippet, draft, finds_typed_numbers = _rendering.get()
        piece = value if isinstance(value, Exhibit) else numbers.show(value)
        basis = value.basis if isinstance(value, PrintedTable | Plot) else basis_of(value)
        draft.basis |= basis.only(Read)
        self.advise(basis, snippet)
        if finds_typed_numbers and not basis.is_evidence and is_typed_number(value):
            message = f"{piece} is printed, and does not come from the results. {_QUOTE_IT}"
            self.remarks.add(Concern.WEAK_GUARD, snippet.file, message)
        if is_doubted(value):
            message = f"{piece} is printed with a question mark: {basis.doubts[0].why}"
            self.remarks.add(Concern.WEAK_GUARD, snippet.file, message)
        return draft.hold(piece)


def _note_file(path: str) -> None:
    """A page lists each file that it opens, even one that only chose a branch."""
    if rendering := _rendering.get(None):
        rendering.draft.basis |= reading(Source(path))


def _cited(value: Any, source: str = "") -> Shown:
    """A figure from elsewhere, shown as typed and with its source."""
    if not str(source).strip():
        raise ValueError("cited needs the figure's source, as in cited(0.798, 'Table 2')")
    mark = (
        f'<span class="cb-cited">{escape(str(value))} <small>&#40;{escape(source)})</small></span>'
    )
    return Shown(f"{value} ({source})", mark)
