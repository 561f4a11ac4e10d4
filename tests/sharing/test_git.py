"""What git tracks and ignores, and writing a file whole."""

import shutil

import pytest

from site_builder.project.atomic import write_atomically
from site_builder.project.git import WorkTree


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / "home/.config/git").mkdir(parents=True)
    return tmp_path / "home"


def test_every_means_of_ignoring_counts_except_for_a_tracked_file(book, home):
    (home / ".config/git/ignore").write_text("local.py\n")
    book.write(".gitignore", "*.bin\n/data/\n")
    book.write("sub/forced.bin", "")
    book.commit()
    book.git("add", "-f", "sub/forced.bin")
    book.write(".git/info/exclude", "private\n")
    ignored = {"local.py", "sub/a.bin", "data/", "data/a", "private/a", ":odd [name].bin"}
    tree = WorkTree(book.root)
    assert tree.ignored([*ignored, "sub/forced.bin", "sub/", "data.csv"]) == ignored
    assert tree.tracked_under("sub") == ["sub/forced.bin"]
    assert WorkTree(book.root / "sub").tracks("forced.bin")


def test_links_and_inner_repositories_are_judged_too(book, tmp_path):
    book.write(".gitignore", "/data\n*.raw\n")
    book.write("lib/a.py", "")
    book.git("init", "-q")
    book.git("init", "-q", "lib")
    book.write("lib/.git/info/exclude", "keys.py\n")
    for name in ("data", "scans"):
        (book.root / name).symlink_to(tmp_path)
    ignored = {"data/", "data/a/b.csv", "scans/a.raw", "lib/keys.py"}
    assert WorkTree(book.root).ignored([*ignored, "scans/a.csv", "lib/", "lib/a.py"]) == ignored


@pytest.mark.parametrize("lacking", ["repository", "git"])
def test_without_git_the_files_give_the_same_answers(book, monkeypatch, lacking):
    book.write(".gitignore", "*.bin\n!keep.bin\n/sub/data/\n!/sub/data/x\nraw/*\n!\nodd\\\n")
    book.write("sub/.gitignore", "/cache\n!own.bin\nmixed/*\n!mixed/README\n**/tmp/**\n")
    book.git("init", "-q")
    paths = "a.bin keep.bin own.bin data/x data/y/z cache/a x/cache raw/a mixed/a mixed/README"
    paths = [*paths.split(), "a/tmp/b", "plain.csv", "mixed/d/README", "data/"]
    by_git = set(book.call("git", "check-ignore", *paths, cwd="sub").stdout.split())
    assert WorkTree(book.root / "sub").ignored(paths) == by_git
    if lacking == "git":
        monkeypatch.setenv("PATH", "")
    else:
        shutil.rmtree(book.root / ".git")
        (book.root / ".git").mkdir()
    assert WorkTree(book.root / "sub").ignored(paths) == by_git


def test_a_folder_that_is_ignored_as_a_whole_is_outside_the_repository(book):
    book.write(".gitignore", "scratch/\n")
    book.write("scratch/log/.gitignore", "*.bin\n")
    book.commit()
    tree = WorkTree(book.root / "scratch/log")
    assert not tree.is_repository
    assert tree.ignored(["a.bin", "a.csv"]) == {"a.bin"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "folder/a.txt"
    write_atomically(target, "old")
    with pytest.raises(FileNotFoundError, match="absent"):
        write_atomically(target, tmp_path / "absent")
    assert [(path, path.read_text()) for path in target.parent.iterdir()] == [(target, "old")]
