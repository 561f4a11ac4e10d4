"""The pages of this repository's own logbook."""

import re
import subprocess
import sys

ROW_WITHOUT_HEADER = re.compile(r"\n\n(\|.*)\n(?!\| *:?-)")


def test_no_row_falls_out_of_its_table(project, tmp_path):
    command = [sys.executable, "-m", "claimbook", "render", tmp_path / "pages"]
    subprocess.run(command, cwd=project, check=True)
    pages = list(tmp_path.rglob("claim-*.md"))
    assert pages
    for page in pages:
        assert not ROW_WITHOUT_HEADER.findall(page.read_text(encoding="utf-8")), page.name
