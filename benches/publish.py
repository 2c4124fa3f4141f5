"""Copy what git keeps of a run: the records, the front page as README.md, and its figures.

python benches/publish.py RUN_FOLDER results
"""

import re
import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    run, published = map(Path, sys.argv[1:])
    page = (run / "report.md").read_text("utf-8")
    shutil.rmtree(published / "figures", ignore_errors=True)
    (published / "figures").mkdir(parents=True)
    for name in ("records.jsonl", *re.findall(r"figures/[\w-]+\.svg", page)):
        shutil.copyfile(run / name, published / name)
    (published / "README.md").write_text(page, "utf-8")
