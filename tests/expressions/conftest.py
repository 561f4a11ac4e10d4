"""Expressions over a throwaway logbook's files, by the engine that the commands use."""

import json

import pandas as pd
import pytest

from site_builder.logbook.loading import Logbook
from site_builder.project.manifest import load_manifest
from site_builder.results.values import plain
from site_builder.templating.engine import Engine, Snippet


class Desk:
    def __init__(self, book):
        self.book = book

    def save(self, **tables):
        """A data frame or text becomes a CSV file, and anything else JSON."""
        for name, data in tables.items():
            data = data.to_csv(index=False) if isinstance(data, pd.DataFrame) else data
            self.book.write(f"outputs/{name}.{'csv' if isinstance(data, str) else 'json'}", data)
        return self

    def traced(self, expression):
        """`R.` stands for `results.`."""
        engine = Engine(load_manifest(self.book.root), {}, {})
        return engine.evaluate(Snippet(expression.replace("R.", "results."), "test", 1), {})

    def __call__(self, expression):
        return plain(self.traced(expression))

    def claim(self, *checks, body="", **front):
        """Claim 1's assessment. Its front matter is written as JSON, which is also YAML."""
        named = [{"name": f"Check {number}", **check} for number, check in enumerate(checks, 1)]
        text = json.dumps({"checks": named, "limitations": ["Made up."], **front}, indent=1)
        template = f"---\n{text}\n---\n{body}\n".replace("R.", "results.")
        self.book.write("templates/claims/claim-1.md.j2", template.encode())
        return Logbook.load(self.book.root).assessments[0]

    def check(self, **keys):
        return self.claim(keys).checks[0]


@pytest.fixture
def desk(book):
    return Desk(book)


@pytest.fixture(scope="module")
def shared_desk(new_book):
    return Desk(new_book())
