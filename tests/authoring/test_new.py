"""`claimbook new` on projects that exist, and on lists of claims as people write them."""

import json
import re
import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from site_builder.cli.scaffold.claim_list import read_claims_file
from site_builder.errors import InputError

CLAIMS = ["Lion has a higher accuracy than Adam on SVHN.", "Accuracy grows with n."]


def sweep():
    rng = np.random.default_rng(0)
    cells = product(["cifar", "svhn"], ["SGD", "Adam", "Lion"], [100, 200, 400], range(4))
    table = pd.DataFrame(cells, columns=["dataset", "optimizer", "n", "seed"])
    return table.assign(loss=rng.random(72), acc=np.log(table.n) + rng.normal(0, 0.01, 72))


def values(template):
    return re.findall(r"(?m)^  #   value: (.*)", template)


def take_every_offer(book, number):
    """As a user would: remove the marks, and give a bound and a limitation."""
    name = f"templates/claims/claim-{number}.md.j2"
    text = re.sub(r"(?m)^  - name: The claim holds.*\n.*\n", "", book.read(name))
    text = re.sub(r"(?m)^( *)# (- name|  value|  above|limitations|  - What)", r"\1\2", text)
    text = re.sub(r"\{# (\{\{ .* \}\}) #\}", r"\1", text).replace("above: BOUND", "above: 0")
    book.write(name, text.encode())


@pytest.fixture
def folder(book):
    for name in ("official_claims.json", "mkdocs.yml"):
        (book.root / name).unlink()
    book.write("claims.txt", "\n".join(CLAIMS))
    return book


def test_offers_read_what_the_claim_names_and_decide_nothing(folder):
    table = sweep()
    folder.write("results/sweep.csv", table.sample(frac=1, random_state=0).to_csv(index=False))
    folder.claimbook("new", ".", "--claims", "claims.txt")
    assert [claim["verdict"] for claim in folder.status()["claims"]] == ["not-tested"] * 2
    template = folder.read("templates/claims/claim-1.md.j2")
    assert not re.search(r"(above|below|at_least|at_most|near): *[-\d]", template)

    comparison, trend = (folder.claimbook("eval", "--json", v).stdout for v in values(template))
    svhn = table[table.dataset == "svhn"]
    lion, adam = (svhn[svhn.optimizer == name] for name in ("Lion", "Adam"))
    paired = stats.ttest_rel(lion[lion.n == 400].acc, adam[adam.n == 400].acc)
    assert json.loads(comparison)["low"] == pytest.approx(paired.confidence_interval().low)
    slope = stats.linregress(np.log(lion.n), lion.acc).slope
    assert json.loads(trend)["value"] == pytest.approx(slope)

    for number in (1, 2):
        take_every_offer(folder, number)
    folder.build("--strict")
    assert "not-tested" not in folder.read("site/verdicts.json")
    page = folder.read("site/claims/claim-1/index.html")
    assert "<table" in page and "acc by n" in page


RUNS = list(product(["lion", "adam"], range(3)))
ODD = "a\"b' #} {{ 1 }}: \\ é"
PROJECTS = {
    "a folder for each run": (
        {f"runs/{m}_{s}/config.json": {"method": m, "seed": s} for m, s in RUNS}
        | {f"runs/{m}_{s}/metrics.json": {"acc": (s + 1) * ord(m[0])} for m, s in RUNS},
        'difference("metrics.acc", by="config.method", of=["lion", "adam"], on="config.seed")',
    ),
    "a file for each run": (
        {f"out/final/{m}-seed{s}.json": {"acc": s * s + ord(m[s])} for m, s in RUNS},
        'by="method", of=["lion", "adam"], on="seed"',
    ),
    "a column for each method": (
        {"exp/eval/a.csv": "seed;adam;lion\n0;1;2\n1;2;4\n2;3;3"},
        'column("lion") | minus(results.a | column("adam"))',
    ),
    "a list for each method": ({"x/a.json": {"adam": [1, 2, 4], "lion": [2, 3, 3]}}, "minus"),
    "no seeds": (
        {"results/a.csv": "model,acc\nadam,1\nadam,2\nlion,4\nlion,6"},
        'of=["lion", "adam"])',
    ),
    "numbers": ({"outputs/a b.json": {"x": 1, "final": {"acc": 0.5}}}, 'results["a b"].final.acc'),
    "its own folder of runs": ({"outputs/runs/a.json": {"acc": 0.5}}, "results.runs.a.acc"),
    "odd names": (
        {"results/a.json": [{"model": ODD + m, "seed": s, ODD: s * ord(m[0])} for m, s in RUNS]},
        "difference",
    ),
    "a broken file beside": (
        {"results/a.json": "{", "results/b.csv": "seed,acc\n0,1\n1,2"},
        'results.b | mean("acc")',
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_every_offer_builds(folder, name):
    files, expected = PROJECTS[name]
    for path, content in files.items():
        folder.write(path, content)
    folder.write("claims.txt", CLAIMS[0])
    folder.claimbook("new", ".", "--claims", "claims.txt")
    assert expected in values(folder.read("templates/claims/claim-1.md.j2"))[0]
    take_every_offer(folder, 1)
    folder.claimbook("check")


def test_programs_that_write_the_results_are_offered_to_the_manifest(folder):
    for name in ("a.csv", "b.json", "c.json", "seed_1.json", "seed_2.json"):
        folder.write(f"results/{name}", "")
    folder.write("draw.py", "pd.read_csv('results/a.csv')\nopen('log', 'w')")
    folder.write("src/train.py", "table.to_csv(OUT / 'a.csv')")
    folder.write("seeds.R", 'write_json(x, paste0("results/seed_", i, ".json"))')
    folder.write("My notes.ipynb", {"cells": [{"source": ['json.dump(b, open("b.json", "w"))']}]})
    folder.write("env/pyvenv.cfg", "")
    folder.write("env/lib.py", "json.dump(c, open('c.json', 'w'))")
    assert "src/train.py -> results/a.csv" in folder.claimbook("new", ".").stdout
    manifest = re.sub(r"(?m)^# (?=\[|\w+ =)", "", folder.read("experiments/manifest.toml"))
    assert tomllib.loads(manifest) == {
        "results_dir": "results",
        "src-train": {"script": "src/train.py", "outputs": ["results/a.csv"]},
        "My-notes": {"inputs": ["My notes.ipynb"], "outputs": ["results/b.json"]},
        "seeds": {
            "command": ["Rscript", "seeds.R"],
            "outputs": ["results/seed_1.json", "results/seed_2.json"],
        },
    }


def test_a_second_start_fills_only_what_nobody_has_edited(folder):
    folder.write("sweep.csv", sweep().to_csv(index=False))
    printed = folder.claimbook("new", ".").stdout
    assert "No page can read sweep.csv" in printed and "holds a placeholder" in printed
    folder.claimbook("new", ".", "--claims", "claims.txt")
    folder.write("templates/claims/claim-2.md.j2", "Mine.")
    folder.write("outputs/sweep.csv", folder.read("sweep.csv"))
    assert "filled templates/claims/claim-1.md.j2" in folder.claimbook("new", ".").stdout
    assert "Lion" in values(folder.read("templates/claims/claim-1.md.j2"))[0]
    assert folder.read("templates/claims/claim-2.md.j2") == "Mine."


def test_a_home_page_of_the_users_gets_no_summary_in_its_place(folder):
    folder.write("docs/index.md", "# Mine")
    folder.claimbook("new", ".", "--claims", "claims.txt")
    assert not (folder.root / "templates/index.md.j2").exists()


ONE, TWO = "A beats B by 2.5 points.", "The loss falls as $n^{-1/2}$."
LISTS = {
    "lines": f"{ONE}\n{TWO}",
    "empty lines and a BOM": f"\ufeff\n{ONE}\r\n\r\n\r\n{TWO}\r\n",
    "wrapped lines": f"{ONE.replace(' by', chr(10) + 'by')}\n{TWO}",
    "wrapped paragraphs": f"{ONE.replace(' B', chr(10) + 'B')}\n\n{TWO}",
    "plain title": f"My paper\n\n{ONE}\n{TWO}",
    "announced": f"The paper claims:\n{ONE}\n{TWO}",
    "underlined title": f"My paper\n========\n{ONE}\n{TWO}",
    "bullets": f"# Claims\n\n- {ONE}\n* {TWO}",
    "numbers": f"Some words\n\n1. {ONE}\n2) {TWO}\n\nMore words.",
    "pasted spaces": f"1.\xa0{ONE.replace(' ', chr(0x202F))}\n2.\u2003{TWO}",
    "tasks": f"- [ ] {ONE}\n- [x] {TWO}\n<!-- - No claim -->",
    "wrapped item": f"1. {ONE.replace(' 2.5', chr(10) + '   2.5')}\n\n2. {TWO}",
    "labels": f"Claim 1: {ONE}\n**Claim 2.** {TWO}",
    "labelled bullets": f"---\ntitle: x\n---\n- C1: {ONE}\n- **C2**: {TWO}",
    "headings": f"# Paper\n## Claim 1\n\n{ONE}\n\n## Claim 2\n> {TWO}",
    "bold": f"- {ONE.replace('beats', '**beats**')}\n- {TWO}",
    "JSON under another name": json.dumps([ONE, TWO]),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_is_read_however_it_is_typed(tmp_path, name):
    (file := tmp_path / "claims.MD").write_bytes(LISTS[name].encode())
    assert json.loads(read_claims_file(file).text) == [ONE, TWO]


@pytest.mark.parametrize("text", [f"- **Margin.** {ONE}", f"## Claim 1: Margin\n{ONE}"])
def test_a_bold_opening_or_a_heading_is_the_title(tmp_path, text):
    (file := tmp_path / "claims.md").write_text(text)
    assert json.loads(read_claims_file(file).text) == [{"title": "Margin", "text": ONE}]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.md", "- A\n    - B", "c.md:2: has a list inside a claim"),
        ("c.md", "# Only a title", "holds no claim"),
        ("c.md", "| ID | Claim |\n| --- | --- |\n| 1 | A |", "c.md:1: has a table"),
        ("c.csv", "id,text\n1,A", "is no list of claims"),
    ],
)
def test_what_is_no_plain_list_is_refused(tmp_path, name, text, message):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_claims_file(file)
