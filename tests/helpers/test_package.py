"""The public package, from a folder that is not the checkout."""

import pkgutil
import re
import sys
from importlib import import_module

import pytest

import claimbook


def documented(project):
    """Each package on the manual's page, with the names in the first column of its table."""
    sections = (project / "docs/manual/python.md").read_text("utf-8").split("\n## ")[1:]
    return {
        section.split("`")[1]: {
            name
            for cell in re.findall(r"(?m)^\| (`.*?) \|", section)
            for name in re.findall(r"`(\w+)`", cell)
        }
        for section in sections
    }


def test_the_manual_lists_the_exports_and_nothing_else(project):
    inside = pkgutil.iter_modules(claimbook.__path__, "claimbook.")
    packages = ["claimbook", *(module.name for module in inside if "._" not in module.name)]
    assert documented(project) == {name: set(import_module(name).__all__) for name in packages}


def test_every_documented_name_can_be_imported(project):
    for package, names in documented(project).items():
        assert {getattr(import_module(package), name).__name__ for name in names} == names


def test_every_import_in_the_manual_is_public(project):
    pages = "".join(page.read_text("utf-8") for page in project.glob("docs/manual/*.md"))
    imports = re.findall(r"from ((?:claimbook|site_builder)\S*) import (.+)", pages)
    assert imports
    for package, names in imports:
        assert set(names.split(", ")) <= documented(project)[package]


def test_the_generator_exports_nothing(book):
    program = "import site_builder as s; print([n for n in dir(s) if n[0] != '_' or 'attr' in n])"
    assert book.call(sys.executable, "-c", program).stdout == "[]\n"
    book.call(sys.executable, "-m", "site_builder", code=1)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'claimbook' has no attribute 'replicat'"):
        claimbook.replicat  # noqa: B018


def test_the_command_starts_without_numpy(book):
    program = "import sys, claimbook.__main__; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert book.call(sys.executable, "-c", program).stdout == "set()\n"
    assert book.call(sys.executable, "-m", "claimbook", "--version").stdout.startswith("claimbook ")
