"""The cells of a CSV file, for results and for the gate alike. pandas does the parsing."""

import io
import re
import warnings
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from site_builder.errors import InputError, place
from site_builder.project.remarks import Concern
from site_builder.results.basis import NOTHING, Advice, Basis, Cause, doubt
from site_builder.results.column import Mask, Positions
from site_builder.results.csv_layout import Layout, cell_value, is_comment
from site_builder.results.stored import Coded
from site_builder.results.values import is_number

_FEW_VALUES = 50
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MEASURED = re.compile(r"\.\d{6}")  # more decimals than anyone gives a column's name


class Grid:
    """A CSV file's rows under its header, without empty ones, comments and repeats of the header.

    `cells` has a column for each name in `header`, and `lines` each row's line in the file. `basis`
    holds the notices about the file, and `if_counted` any doubt about how many rows it has.

    Cells stay as they are spelt. Only in a large file, and unless it is read `as_text`, are columns
    of measurements numbers already.
    """

    def __init__(self, text: str, name: str, layout: Layout, *, as_text: bool = False) -> None:
        if "\0" in text:
            raise InputError(name, "holds NUL bytes, so it is not text. Save it as CSV in UTF-8.")
        self.name, self.layout = name, layout
        self.header, self.first_line = layout.header.cells, layout.header.end + 1
        self.basis = self.if_counted = NOTHING
        self._doubt_the_header()
        self._doubt_the_first_row()
        self.data = text.encode()
        body = io.BytesIO(self.data)
        for _ in range(self.first_line - 1):
            body.readline()
        self.start = body.tell()
        self.cells = self._parse(body, as_text or layout.is_whole)
        self.lines = self._lines()
        kept = np.flatnonzero(~self._skipped())
        if len(kept) < len(self.lines):
            self.lines, self.cells = self.lines[kept], [_taken(c, kept) for c in self.cells]
        for cells in self.cells[len(self.header) :]:
            if (filled := where(cells, bool)).any():
                raise self._too_wide(int(self.lines[filled.argmax()]))

    def texts(self, position: int) -> NDArray[np.object_]:
        """Each row's text in the column at this position, which must have been read as text."""
        cells = self.cells[position]
        return np.array(cells.values, dtype=object)[cells.codes]

    def _doubt_the_header(self) -> None:
        """Give notice of a header of numbers, which may be years or a first row of data."""
        header, sample = self.header, self.layout.sample
        below = (sample[0] if sample else header) + [""] * len(header)
        numeric = [cell for cell, under in zip(header, below, strict=False) if _is_numeral(under)]
        counts = header == [str(position) for position in range(len(header))]
        if counts or not numeric or not all(map(_is_numeral, numeric)):
            return
        line = self.layout.header.start
        if any(map(_MEASURED.search, numeric)):
            self.header, self.first_line = [str(at) for at in range(len(header))], line
            self._advise(line, "has no header, so its columns are named 0, 1 and so on.")
            return
        fix = "If it is the first row of data, add a line of names above it."
        self._advise(line, f"this line holds numbers, and was read as the header. {fix}")
        why = f"{place(self.name, line)} may be a row, and was read as the header"
        self.if_counted = doubt(Cause.ROWS, why, mild=True)

    def _doubt_the_first_row(self) -> None:
        """Give notice of a first row with words above numbers, which may be a line of units."""
        columns = zip(*self.layout.sample[:_FEW_VALUES], strict=False)
        tops = [top for top, *rest in columns if rest and all(map(_is_numeral, rest))]
        if any(isinstance(cell_value(top), str) for top in tops) and not any(
            map(_is_numeral, tops)
        ):
            why = f"the first row of {self.name} has words above numbers, and may not be data"
            self._advise(self.first_line, "if this row gives units or more names, remove it.")
            self.if_counted |= doubt(Cause.ROWS, why, mild=True)

    def _parse(self, body: io.BytesIO, as_text: bool) -> list[Coded]:
        sample = self.layout.sample
        width = max(map(len, [self.header, *sample]))
        kinds = {at: "object" if as_text else _kind(sample, at) for at in range(width)}
        missing: dict[Any, list[str]] = {at: _MISSING for at, kind in kinds.items() if not kind}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    body,
                    sep=self.layout.separator,
                    names=range(width),
                    dtype={at: kind for at, kind in kinds.items() if kind},
                    keep_default_na=False,
                    na_values=missing,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    # The quick parser counts leading zeros among its 17 digits.
                    float_precision="round_trip" if b"0.000000000" in self.data else None,
                )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self._too_wide(self.first_line - 1 + int(found[1])) from None
            row = re.search(r"starting at row (\d+)", str(error))
            line = self.first_line + int(row[1]) if row else None
            raise InputError(self.name, "a quote opens here and never closes.", line=line) from None
        return [_coded(series) for _, series in frame.items()]

    def _lines(self) -> Positions:
        """Each row's line in the file. It then strips the cells, whose line breaks it counted."""
        heights = np.ones(len(self.cells[0]), np.intp)
        for cells in self.cells:
            if cells.codes is not None and any(breaks := [t.count("\n") for t in cells.values]):
                heights += np.array(breaks)[cells.codes]
        self.cells = [_stripped(cells) for cells in self.cells]
        return self.first_line + np.cumsum(heights) - heights

    def _skipped(self) -> Mask:
        """Which rows are empty, comments, or the header again, as appending runs leaves it."""
        first, *rest = blanks = [where(cells, lambda text: not text) for cells in self.cells]
        alone = reduce(np.logical_and, rest, np.ones_like(first))
        comments = alone & where(self.cells[0], is_comment)
        names = zip(self.cells, self.header, strict=False)
        repeats = reduce(np.logical_and, (where(cells, name.__eq__) for cells, name in names))
        empty = reduce(np.logical_and, blanks)
        return comments | repeats | (self._padding(empty) if empty.any() else empty)

    def _padding(self, empty: Mask) -> Mask:
        """Which empty rows only space the file. In one column, that is how a gap is written."""
        text = self.data[self.start :].split(b"\n")
        bare = empty.copy()
        bare[empty] = [not text[at].strip() for at in self.lines[empty] - self.first_line]
        is_inside = np.logical_or.accumulate(~empty[::-1])[::-1]
        if sum(map(bool, self.header)) == 1 == len(self.header):
            is_double_spaced = bare[::2].all() and not bare[1:-1:2].any()
            return bare if is_double_spaced else bare & ~np.logical_or.accumulate(~bare[::-1])[::-1]
        if (hollow := empty & ~bare & is_inside).any():
            message = "this row has no values, and was skipped. If it is a run, give it a label."
            self._advise(int(self.lines[hollow.argmax()]), message)
        return empty

    def _too_wide(self, line: int) -> InputError:
        message = f"has more cells than the {len(self.header)} of the header."
        fix = f"Quote cells that hold {self.layout.separator!r}."
        return InputError(self.name, f"{message} {fix}", line=line)

    def _advise(self, line: int, message: str) -> None:
        self.basis |= Basis.of(Advice(Concern.DOUBTFUL_ROWS, message, place(self.name, line)))


_MISSING = ["", "nan", "NaN", "NA", "N/A", "null"]  # Other spellings take the slower way.


def _is_numeral(text: str) -> bool:
    return bool(text) and all(is_number(cell_value(part)) for part in text.split())


def _kind(sample: list[list[str]], position: int) -> str:
    """The dtype to ask pandas for. It is "", to let pandas choose, for many different numbers."""
    texts = {cells[position] for cells in sample if position < len(cells)}
    if len(texts) <= _FEW_VALUES:
        return "category"
    # Beside decimal commas, 1.200 may be a count.
    is_plain = not all(GROUPED.fullmatch(text) for text in texts if "." in text and text[0] != "0")
    is_plain = is_plain or not any("," in cell for cells in sample[:50] for cell in cells)
    is_numeric = all(value is None or is_number(value) for value in map(cell_value, texts))
    return "" if is_plain and is_numeric else "object"


def _coded(series: "pd.Series[Any]") -> Coded:
    if series.dtype.kind in "if":
        return Coded(series.to_numpy())
    is_coded = series.dtype == "category"
    codes, values = (
        (series.cat.codes.to_numpy(), series.cat.categories) if is_coded else pd.factorize(series)
    )
    # The code -1 marks a cell that a short row lacks, and picks the last value.
    return Coded([*map(str, values.tolist()), *[""] * bool((codes < 0).any())], codes)


def _stripped(cells: Coded) -> Coded:
    return cells if cells.codes is None else Coded([t.strip() for t in cells.values], cells.codes)


def _taken(cells: Coded, rows: Positions) -> Coded:
    """The cells of these rows, without the values that only the other rows had."""
    if cells.codes is None:
        return Coded(np.asarray(cells.values)[rows])
    codes, used = pd.factorize(cells.codes[rows])
    return Coded([cells.values[code] for code in used], codes)


def where(cells: Coded, test: Callable[[str], bool]) -> Mask:
    """A mask of the cells whose text passes a test. A parsed number is tested as any numeral."""
    if cells.codes is None:
        return np.where(np.isnan(cells.values), test(""), test("1.5e0"))
    return np.array([test(text) for text in cells.values], dtype=bool).take(cells.codes)
