"""Assembling every generated page and asset."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from site_builder.errors import InputError, Problems
from site_builder.logbook.claims.template import SUMMARY_TEMPLATE
from site_builder.logbook.loading import Logbook
from site_builder.paths import LFS_POINTER, MANIFEST_FILE, is_lfs_pointer
from site_builder.project.remarks import Concern
from site_builder.publish.headline import default_finding
from site_builder.publish.pages.badge import badge
from site_builder.publish.pages.blocks import block
from site_builder.publish.pages.downloads import Downloads
from site_builder.publish.pages.layouts import HOME_PAGE, Layouts
from site_builder.publish.pages.navigation import Nav, grouped, label
from site_builder.publish.pages.overview import Home, portable
from site_builder.publish.pages.run_code import data_of
from site_builder.publish.policy.rule import Publisher
from site_builder.publish.prose import ClaimProse, Passage, Prose, StudyProse, render_prose
from site_builder.runs.state import State, drift
from site_builder.templating.authored import Authored, printed
from site_builder.templating.delimiters import MAY_HAVE_FORMULA
from site_builder.templating.draft import Draft
from site_builder.templating.environment import SHIPPED_TEMPLATES
from site_builder.templating.markup import RUNS_PAGE, claim_page, run_page, study_page
from site_builder.templating.maths import MathsError

STYLESHEET, SCRIPT = "assets/claimbook.css", "assets/claimbook.js"
_FONTS = {
    f"assets/claimbook-fonts/{name}": SHIPPED_TEMPLATES / "layouts/fonts" / name
    for name in ("latinmodern-math.woff2", "GUST-FONT-LICENSE.txt")
}
# What the generated Markdown needs, beyond a builder's defaults.
MARKDOWN_EXTENSIONS = ("admonition", "footnotes", "md_in_html", "tables")


@dataclass(frozen=True)
class Site:
    """All that claimbook generates for a logbook, before any builder has seen it."""

    logbook: Logbook
    prose: Prose
    publisher: Publisher
    downloads: Downloads
    files: dict[str, str | bytes | Path]  # content, or a file to copy
    nav: Nav
    home: Home

    @property
    def studies(self) -> list[StudyProse]:
        return self.prose.studies

    def origin(self, page: str) -> str:
        """The file in which an author wrote what a page says."""
        for study in self.studies:
            written = [(claim_page(p.assessment.claim.id), p.body) for p in study.claims]
            for name, body in (*written, (study_page(study.name), study.body)):
                if name == page and body:
                    return body.snippet.file
        if page == HOME_PAGE:
            return SUMMARY_TEMPLATE if self.prose.summary else f"docs/{page}"
        return page if page in self.files else f"docs/{page}"


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Nearly all that a build makes lasts until its end, so searching it for garbage is waste."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def build_site(root: Path, *, tolerating: Problems | None = None) -> Site:
    """Every generated page and asset of the logbook at `root`.

    Raises one error that lists every broken page. With `tolerating`, their errors go there
    instead, and the site lacks them.
    """
    problems = tolerating or Problems()
    logbook = Logbook.load(root, problems=problems)
    _remark_on_runs(logbook)
    prose = render_prose(logbook, problems)
    studies, publisher = prose.studies, Publisher(logbook, prose)
    pages = _Pages(logbook, publisher)
    pages.add_runs(studies)
    for study in studies:
        for claim in study.claims:
            with problems.collect(claim_page(claim.assessment.claim.id)):
                pages.add_claim(study, claim)
        with problems.collect(study_page(study.name)):
            pages.add_study(study)
    home = Home(None, "", "")
    with problems.collect(HOME_PAGE):
        home = pages.add_overviews(prose)
    if not tolerating:
        problems.raise_any()
    files: dict[str, str | bytes | Path] = {**pages.text, **pages.downloads.files, **_FONTS}
    return Site(logbook, prose, publisher, pages.downloads, files, _nav(logbook, studies), home)


def typeset_document(markdown: str, name: str) -> str:
    """An ordinary page of `docs/`, with its maths as MathML."""
    try:
        return Draft(markdown).typeset() if MAY_HAVE_FORMULA.search(markdown) else markdown
    except MathsError as error:
        line = markdown.count("\n", 0, markdown.find(error.tex)) + 1
        raise InputError(name, rf"{error} For a dollar sign write \$.", line=line) from None


def _remark_on_runs(logbook: Logbook) -> None:
    for name, status in logbook.statuses.items():
        message = f"{name} is {status.state}: {status.reason}. Run `claimbook run {name}`."
        if status.state is State.STALE:
            files = [*status.record.outputs, *status.reads] if status.record else []
            if pointers := [path for path in files if is_lfs_pointer(logbook.root / path)]:
                message = f"{name} is stale: {pointers[0]} {LFS_POINTER}"
            logbook.remarks.add(Concern.STALE, MANIFEST_FILE, message)
        elif status.state is State.NEVER_RUN and status.experiment.command and not status.missing:
            logbook.remarks.add(Concern.NEVER_RUN, MANIFEST_FILE, message)
        for weakness in (item for item in status.own_weaknesses if item.remedy):
            logbook.remarks.add(Concern.WEAK_RUN, MANIFEST_FILE, f"{weakness}. {weakness.remedy}")


class _Pages:
    def __init__(self, logbook: Logbook, publisher: Publisher) -> None:
        self.logbook, self.layouts = logbook, Layouts(logbook)
        self.downloads, self._read = Downloads(logbook, publisher), publisher.read
        self.text: dict[str, str] = {}
        self._findings: dict[str, Authored] = {}
        self.layouts.provide(finding_of=self._finding)

    def add_claim(self, study: StudyProse, prose: ClaimProse) -> None:
        body = self._body(prose)
        limitations = [self._typeset(passage) for passage in prose.limitations]
        path = claim_page(prose.assessment.claim.id)
        self._add(path, "claim.md.j2", study=study, prose=prose, body=body, limitations=limitations)

    def add_study(self, study: StudyProse) -> None:
        if _has_page(study):
            self._add(study_page(study.name), "study.md.j2", study=study, body=self._body(study))

    def add_runs(self, studies: list[StudyProse]) -> None:
        readers: dict[str, list[ClaimProse]] = {name: [] for name in self.logbook.statuses}
        for prose in (prose for study in studies for prose in study.claims):
            names = {run.experiment.name for run in self.logbook.runs_of(prose.files)}
            for name in names.union(prose.waits_for):
                readers[name].append(prose)
        for name, status in self.logbook.statuses.items():
            self._add(
                run_page(name),
                "run.md.j2",
                status=status,
                drift=drift(status.record) if status.record else {},
                source=self.downloads.sources.get(status.experiment.source or "", ""),
                readers=readers[name],
                code=self.downloads.code[name],
                data=data_of(status, self.logbook.manifest),
            )

    def add_overviews(self, prose: Prose) -> Home:
        self._add(RUNS_PAGE, "runs.md.j2", unrecorded=self.logbook.unrecorded(self._read))
        studies, summary = prose.studies, prose.summary
        self._add(HOME_PAGE, "home.md.j2", studies=studies, summary=summary, has_page=_has_page)
        self._add("badge.svg", "badge.svg.j2", **badge(self.logbook))
        self.text["verdicts.json"] = json.dumps(self.logbook.document(), indent=1) + "\n"
        self.text[STYLESHEET] = self.layouts.stylesheet()
        self.text[SCRIPT] = self.layouts.asset("claimbook.js")
        part = partial(self.layouts.page, HOME_PAGE)
        return Home(
            part("summary.md.j2", summary=summary, body=self._body(summary)) if summary else None,
            part("tally.md.j2"),
            self.text[HOME_PAGE],
        )

    def _finding(self, prose: ClaimProse) -> str:
        """The author's sentence or the default, in a form that any page can show."""
        claim = prose.assessment.claim
        if claim.id not in self._findings:
            if prose.finding is None:
                text = printed(default_finding(prose.assessment))
            else:
                with self.logbook.engine.located(prose.finding.snippet):
                    text = Authored(portable(prose.finding.draft.typeset(), claim_page(claim.id)))
            self._findings[claim.id] = text
        return self._findings[claim.id]

    def _add(self, path: str, layout: str, **context: object) -> None:
        self.text[path] = self.layouts.page(path, layout, published=self.downloads.paths, **context)

    def _body(self, page: ClaimProse | StudyProse) -> Authored:
        return self._typeset(page.body) if page.body else Authored()

    def _typeset(self, passage: Passage) -> Authored:
        with self.logbook.engine.located(passage.snippet):
            return Authored(passage.draft.typeset(partial(block, published=self.downloads.paths)))


def _has_page(study: StudyProse) -> bool:
    """In a logbook of one study the home page serves, unless it has an introduction."""
    return bool(study.name or study.title or study.body is None or study.body.draft.text.strip())


def _nav(logbook: Logbook, studies: list[StudyProse]) -> Nav:
    sections: Nav = []
    for study in studies:
        claims = [
            {f"{p.assessment.claim.number}. {label(p.title)}": claim_page(p.assessment.claim.id)}
            for p in study.claims
        ]
        if _has_page(study):
            sections.append(
                {label(study.title or "Study"): [study_page(study.name), *grouped(claims)]}
            )
        else:
            sections.extend(claims)
    runs = [{label(name): run_page(name)} for name in logbook.statuses]
    return [{"Claims": [HOME_PAGE, *grouped(sections)]}, {"Runs": [RUNS_PAGE, *grouped(runs)]}]
