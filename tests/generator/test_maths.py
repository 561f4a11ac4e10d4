"""Which brackets are maths, and titles where maths cannot be typeset."""

import json
import re

import pytest

from site_builder.logbook.claims.titles import default_titles
from site_builder.publish.pages.navigation import label
from site_builder.templating.markup import with_maths

INLINE = [
    r"\(x\)", r"\(n = 30\)", r"\(\alpha\)", r"\(x_i^2\)", r"\(q=.5\)", r"\(O(n)\)", r"\(\|x\|\)",
    r"(\(k\))",
]  # fmt: skip
DISPLAY = [r"\[E = mc^2\]", r"\[ a = b \]", "\n\n\\[\na + b\n\\]\n\n"]
ESCAPES = [
    r"\[1\]", r"\[2, 3\]", r"\[sic\]", r"\[Ng 2020\]", r"\(see above\)", r"model\(s\)", r"\(4\)",
    r"\[n = 5\]", r"\[^6\]",
]  # fmt: skip
CODE = {r"`\(y\)`": r"\(y\)", "\n\n    grep '\\(z\\)'\n\n": r"grep '\(z\)'"}
CASES = [*INLINE, *DISPLAY, *ESCAPES, *CODE]
# Most share a paragraph, so that one's brackets could be taken to close another's.
TEXT = " ".join(f"Case {case} End" for case in CASES).replace("\n End", "\nEnd") + "\n"


@pytest.fixture(scope="module")
def built(new_book):
    book = new_book()
    body = TEXT + '\n\\[{{ results.r.n }}\\] {{ table([1], caption="$m$ " ~ results.r.text) }}'
    front = r"title: Half is \(\frac{1}{2}\)"
    book.write("templates/claims/claim-1.md.j2", f"---\n{front}\n---\n{body}\n".encode())
    book.write("outputs/r.json", {"n": 7, "text": r"\(\beta\)"})
    book.write("official_claims.json", [r"It falls as \(\sqrt{n}\)."])
    book.write("docs/notes.md", f"# A $\\frac{{1}}{{3}}$\n\n## B \\(x^2\\)\n\n{TEXT}".encode())
    book.build("--strict")
    return book


@pytest.fixture(scope="module", params=["claims/claim-1", "notes"])
def typeset(built, article, request):
    """The HTML of each case, in a template or in a document."""
    parts = re.findall(r"(?s)Case(.*?)End", article(built, request.param))
    return dict(zip(CASES, parts, strict=True))


@pytest.mark.parametrize("case", INLINE + DISPLAY)
def test_brackets_that_are_maths(typeset, case):
    expected = "<math>" if case in INLINE else "<math display"
    assert re.findall("<math>|<math display", typeset[case]) == [expected]


@pytest.mark.parametrize("case", [*ESCAPES, *CODE])
def test_brackets_that_are_text(typeset, text_of, case):
    assert "<math" not in typeset[case]
    assert text_of(typeset[case]) == CODE.get(case, case.replace("\\", ""))


def test_headings_claims_and_captions_have_maths_and_results_do_not(built, article, text_of):
    assert article(built).count("<math>") == len(INLINE) + 3
    assert article(built, "notes").count("<math>") == len(INLINE) + 2
    assert article(built).count("<math display") == len(DISPLAY)
    assert all(part in text_of(article(built)) for part in ("[7]", r"m \(\beta\)"))


def test_titles_and_the_search_index_have_maths_as_text(built, text_of):
    assert "<title>1. Half is 1/2 - " in built.read("site/claims/claim-1/index.html")
    notes = built.read("site/notes/index.html")
    assert "<title>A 1/3 - " in notes
    assert "B x²" in text_of(notes)
    index = json.loads(built.read("site/search/search_index.json"))["docs"]
    [entry] = (entry for entry in index if entry["location"] == "claims/claim-1/")
    assert entry["title"] == "Half is 1/2"
    assert "<p>It falls as √n.</p>" in entry["text"]


def test_a_broken_formula_in_brackets_is_an_error(page):
    said = page("title: x", "Text.\n\\(\\frac{1}\\)").claimbook("check", code=2).output
    assert re.search(r"claim-1.md.j2:5: the maths .* is not valid", said)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (r"$\frac{a+b}{2}$", "(a+b)/2"),
        (r"$\frac{1}{2}x$", "(1/2)x"),
        (r"$10^{-3}$ for \$5", "10⁻³ for $5"),
        (r"$O(n \log n)$", "O(n log n)"),
        (r"$e^{x+y} \le \sqrt{\log(n)}$", "e^(x+y) ≤ √(log(n))"),
    ],
)
def test_maths_as_text(title, expected):
    assert label(with_maths(title)) == expected


def test_untitled_claims_can_be_told_apart():
    opening = (
        "On the benchmark of the paper, under the usual protocol with early stopping and tuning"
    )
    texts = [
        f"{opening}, method {method} beats the baseline by a wide margin on data set {number}."
        for method in range(33)
        for number in range(32)
    ]
    titles = set(default_titles(texts).values())
    assert len(titles) == 1056
    assert all(len(title) < 110 and title.endswith(".") for title in titles)
    sentence = r"The error of Ng et al. falls as $\frac{1}{ n }$ in every setting."
    assert set(default_titles([f"{sentence} {opening}."]).values()) == {sentence}
