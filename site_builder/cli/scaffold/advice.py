"""What `claimbook new` tells its user: what it found, and what is left for them to do."""

import json
import textwrap
from collections.abc import Iterator
from itertools import islice

from site_builder.cli.scaffold.discovery import loose_results, readable_files
from site_builder.cli.scaffold.plan import Plan
from site_builder.cli.scaffold.starters import PLACEHOLDER
from site_builder.errors import InputError
from site_builder.logbook.claims.template import SUMMARY_TEMPLATE
from site_builder.paths import CLAIM_TEMPLATES, CLAIMS_FILE, MANIFEST_FILE
from site_builder.phrases import abridge
from site_builder.project.git import WorkTree
from site_builder.project.gitignore import IgnoreFiles
from site_builder.project.site_config import read_config
from site_builder.templating.markup import RUNS_PAGE


def describe(plan: Plan) -> Iterator[str]:
    """What was found in the folder, and how to get from there to a verdict."""
    if not (start := plan.start):
        return
    if CLAIMS_FILE in start.files and CLAIMS_FILE in plan.missing:
        note = f"Claims in {CLAIMS_FILE}: {len(start.claims):,}."
        if start.left_out:
            note += f" Left out, as outside the list: line {abridge(map(str, start.left_out))}."
        yield note
    if plan.makers:
        found = (f"    {maker.path} -> {abridge(maker.outputs)}" for maker in plan.makers)
        yield (
            "These may have written your results:\n" + "\n".join(found) + "\n"
            f'{MANIFEST_FILE} offers an entry for each. Until then, verdicts say "no run record".'
        )
    folders = abridge([f"{name}/" for name in plan.results_dirs if (plan.root / name).is_dir()])
    if start.has_offers:
        yield (
            f"Each template in {CLAIM_TEMPLATES}/ offers checks, a table and a plot on {folders}, "
            "as comments. Keep those that restate the claim, and give each check its bound. "
            "`claimbook keys` lists all results, and `claimbook eval EXPR` tries an expression."
        )
    else:
        yield (
            f"Write each claim's checks in {CLAIM_TEMPLATES}/. `claimbook keys` lists the results "
            f"in {plan.results_dirs[0]}/ that they can read."
        )
    if SUMMARY_TEMPLATE in plan.missing:
        yield f"Sum up the findings in {SUMMARY_TEMPLATE}, which heads the home page."
    if start.claims == [PLACEHOLDER]:
        yield (
            f"{CLAIMS_FILE} holds a placeholder. List your claims in a text file, one a line, and "
            "run `claimbook new` again with --claims FILE."
        )


def advise(plan: Plan) -> Iterator[str]:
    """What the user has to add to their own files, which `new` never edits."""
    if (config := plan.kept.get("mkdocs.yml")) and not _loads_plugin(plan):
        yield f"Add claimbook to the plugins in {config}, as in:\n    plugins: [search, claimbook]"
    if (home := plan.kept.get(plan.home)) and RUNS_PAGE not in _text(plan, home):
        yield (
            f"Add a link to a generated page to {home}, so that a strict build fails if the plugin "
            f"does not load:\n    [Recorded runs]({RUNS_PAGE})"
        )
    first = plan.results_dirs[0]
    if loose := loose_results(plan.root):
        yield (
            f"No page can read {abridge(loose)}, outside a folder of results. "
            f"Move what is a result into {first}/ and run `claimbook new` again, "
            "which offers expressions on it."
        )
    if MANIFEST_FILE in plan.missing and "results" not in plan.results_dirs:
        for name in islice(readable_files(plan.root / "results"), 1):
            yield (
                f"Pages read {first}/. If results/{name} is a result, add to the top of "
                f"{MANIFEST_FILE}:\n    results_dir = {json.dumps([*plan.results_dirs, 'results'])}"
            )

    git = WorkTree(plan.root)
    shared_rules = IgnoreFiles(git.top or plan.root, plan.root)
    lines = plan.wanted[".gitignore"].decode().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    if lacking := [line for line in patterns if not shared_rules.ignores(line.lstrip("/"))]:
        yield "Add to .gitignore:\n" + textwrap.indent("\n".join(lacking), "    ")
    needed = [f"{first}/runs/NAME.json", *plan.missing]
    if ignored := sorted(git.ignored(needed), key=needed.index):
        yield f"Git ignores {abridge(ignored)}, which publishing needs. Change .gitignore."

    if git.top not in (None, plan.root):
        yield (
            f"This folder is inside the repository {git.top}, and GitHub runs only the "
            "workflows at its top. Move ours there, and set its working-directory and paths."
        )


def _loads_plugin(plan: Plan) -> bool:
    try:
        return any(name == "claimbook" for name, _ in read_config(plan.root).entries("plugins"))
    except InputError:
        return False


def _text(plan: Plan, name: str) -> str:
    return (plan.root / name).read_text(encoding="utf-8-sig", errors="replace")
