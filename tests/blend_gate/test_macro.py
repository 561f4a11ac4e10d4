"""The macro that turns the gate's document into a page."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

from claimbook.gate import Settings, run_contest, run_gate

MACRO = "templates/macros/blend_gate.md.j2"


def text_of(page):
    return html.unescape(re.sub("<[^>]+>", "", page))


def test_the_page_shows_the_verdict_undefined_values_and_names_as_text(book, project):
    labels = np.array([[0, 1], [1, 1]])
    names = ["<i>a|b</i>", "<u>*one* class</u>"]
    book.write("outputs/gate.json", run_gate(labels, labels, labels, names=names).document())
    book.write(MACRO, (project / MACRO).read_bytes())
    book.write(
        "templates/claims/claim-1.md.j2",
        """
        ---
        title: My blend
        ---
        {% import "macros/blend_gate.md.j2" as gate %}
        {{ gate.report(results.gate) }}
        """,
    )
    book.build()
    page = book.read("site/claims/claim-1/index.html")
    assert "Verdict: CANNOT TELL." in page
    assert "needs at least 10 cases" in page
    assert page.count(">undefined</td>") == 2
    for name in names:
        assert name not in page
        assert name in html.unescape(page)


def test_the_page_shows_several_challengers_under_another_metric(book):
    truth = np.arange(24.0).reshape(12, 2)
    challengers = {"<far>": truth + 9, "near": truth + 1}
    settings = Settings(metric="squared-error", cap=3)
    contest = run_contest(truth, truth + 3, challengers, settings=settings)
    book.write("outputs/gate.json", contest.document())
    body = '{% import "macros/blend_gate.md.j2" as gate %}{{ gate.report(results.gate) }}'
    book.write("templates/claims/claim-1.md.j2", f"---\ntitle: Mine\n---\n{body}\n")
    book.build()
    page = book.read("site/claims/claim-1/index.html")
    assert "<far>" not in page
    for words in ("<far>", "ship is near", "Macro squared error of A", "Squared error of A"):
        assert words in html.unescape(page)
    assert "An error larger than 3 counts as 3." in text_of(page)


def test_the_page_names_a_blend_the_groups_and_why_a_contest_is_undecided(book):
    labels = np.arange(24)[:, None] % 2
    options = {"groups": np.arange(24) // 4, "settings": Settings(blend="rank", draws=99)}
    one = run_gate(labels, labels, labels, **options)
    several = run_contest(labels, labels, {"<b>x": labels, "y": labels}, **options)
    book.write("outputs/gate.json", {"one": one.document(), "several": several.document()})
    body = (
        '{% import "macros/blend_gate.md.j2" as gate %}'
        "{{ gate.report(results.gate.one) }}{{ gate.report(results.gate.several) }}"
    )
    book.write("templates/claims/claim-1.md.j2", f"---\ntitle: Mine\n---\n{body}\n")
    book.build()
    page = text_of(book.read("site/claims/claim-1/index.html"))
    assert "On 24 cases in 6 groups" in page
    assert "B stands for the average" in page
    for name in several.challengers:
        assert f"{name}: A valid test needs at least 10 groups" in page


@pytest.mark.parametrize("release", ["f5451ed", "03994b8"])
def test_a_document_that_a_release_stored_is_shown_whole(book, release):
    stored = json.loads((Path(__file__).parent / "released" / f"{release}.json").read_text())
    book.write("outputs/gate.json", stored)
    body = '{% import "macros/blend_gate.md.j2" as gate %}{{ gate.report(results.gate) }}'
    book.write("templates/claims/claim-1.md.j2", f"---\ntitle: Mine\n---\n{body}\n")
    book.build()
    page = html.unescape(book.read("site/claims/claim-1/index.html"))
    assert f"Verdict: {stored['verdict']}." in page
    assert "under the permutation null" in page
    for target in stored["targets"]:
        assert f">{target['auc_a']:.3f}<" in page
