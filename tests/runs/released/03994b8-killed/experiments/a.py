import os
import time
from pathlib import Path

if "HANG" in os.environ:
    Path("outputs/a.json").write_text("[")
    Path("outputs/mine.json").write_text("0")
    time.sleep(60)
Path("outputs/a.json").write_text("[1]")
