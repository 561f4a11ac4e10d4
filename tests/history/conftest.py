import json
import textwrap

import pytest

from site_builder.cli import main

STRICT = "- {name: Small, value: results.r.rate, at_most: 0.05}"


class Story:
    """A logbook in git, whose result has a rate of 0.08."""

    def __init__(self, book, capsys):
        self.book, self._capsys = book, capsys
        book.git("init", "-q", "-b", "main")

    def checks(self, checks=STRICT, front="", claim="claim-1"):
        checks = textwrap.indent(textwrap.dedent(checks).strip(), "  ")
        text = f"---\nevidence: exact\nlimitations: [Few.]\n{front}\nchecks:\n{checks}\n---\n"
        self.book.write(f"templates/claims/{claim}.md.j2", text.encode())
        return self

    def result(self, name="r", **values):
        rows = [{"n": 1, "rate": 0.08}, {"n": 2, "rate": 0.01}]
        self.book.write(f"outputs/{name}.json", {"rate": 0.08, "q": 0.1, "rows": rows} | values)
        return self

    def git(self, *args):
        self.book.git(*args)
        return self

    def commit(self):
        return self.git("add", "-A").git("commit", "-q", "--allow-empty", "-m", "Save")

    def call(self, *args):
        assert main(list(args)) == 0
        return self._capsys.readouterr().out

    def history(self, claim="claim-1"):
        lines = self.call("explain", claim).splitlines()
        return " ".join(line.partition("History: ")[2] for line in lines if "History: " in line)

    def qualifiers(self):
        return json.loads(self.call("status", "--json"))["claims"][0]["qualifiers"]

    def moved(self):
        """The claims that have the qualifier. The second answer comes from the cache."""
        first, second = (json.loads(self.call("status", "--json")) for _ in range(2))
        assert first == second
        return [claim["id"] for claim in first["claims"] if "bound moved" in claim["qualifiers"]]


@pytest.fixture
def story(book, capsys, monkeypatch):
    monkeypatch.chdir(book.root)
    return Story(book, capsys)


@pytest.fixture
def failed(story):
    """The strict check, and then the result on which it fails."""
    return story.checks().commit().result().commit()
