import json
import random
from pathlib import Path

Path("outputs/noisy.json").write_text(json.dumps({"draw": random.random()}))
