import json
from pathlib import Path

total = sum(int(file.read_text()) for file in Path("rows").iterdir())
Path("outputs/a.json").write_text(json.dumps({"total": total}))
