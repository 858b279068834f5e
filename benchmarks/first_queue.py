"""How soon the queue is there, and how soon it is refined, from the command line.

python -m benchmarks.first_queue [SENTENCES]
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import bagwise, table
from benchmarks.synthetic import write_corpus
from core import api
from core.store.project import Project
from core.suspects.signals import load_signals


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        project = Path(name) / "project"
        file = Path(name) / "decisions.jsonl"
        steps = {"Import": bagwise("import", project, *write_corpus(Path(name), size))}
        steps["First queue"] = bagwise("suspects", project, "--top", 20, "--quick")
        steps["Refined queue"] = bagwise("suspects", project, "--top", 20)
        lines = (json.dumps({"id": line.id, "relations": []}) + "\n" for line in api.suspects(project, top=1000))
        file.write_text("".join(lines))
        api.decide(project, file)
        steps["The queue again, after 1,000 decisions"] = bagwise("suspects", project, "--top", 20)
        with Project(project) as opened:
            about = load_signals(opened).about
    rows = [(title, f"{step.seconds:.1f} s, {step.megabytes:.0f} MB") for title, step in steps.items()]
    rows.append(("Read; correlation of the distilled rest", f"{about.read:,}; {about.agreement or float('nan'):.2f}"))
    table(("Step", f"{size:,} sentences"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
