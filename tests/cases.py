"""Three sentences, and short ways to work on them and to see what stands."""

import shutil

from core import api
from core.store.project import Project
from tests.helpers import decide, exported, import_records, record, write_lines

ROWS = [
    ("Ada", "was born in", "Arle", "born_in"),
    ("Bo", "visited", "Brim", "born_in"),
    ("Cy", "lives in", "Cole", "lives_in"),
]


def three(prefix="", gap=" "):
    lines = [
        record(f"{head}{gap}{words} {tail}.", head, tail, relation, id=f"s{number}")
        for number, (head, words, tail, relation) in enumerate(ROWS, 1)
    ]
    for line in lines:
        for role in "ht":
            line[role]["id"] = prefix + line[role]["id"]
    return lines


def project_of_three(folder, split="train"):
    import_records(folder, three(), split)
    return folder


def copy_of(folder, name="laptop"):
    return shutil.copytree(folder, folder.with_name(name))


def say(folder, blind=False, annotator=None, **relations):
    lines = [{"id": id_, "relations": names.split()} for id_, names in relations.items()]
    return decide(folder, lines, blind=blind, annotator=annotator)


def settle(folder, annotator=None, **relations):
    lines = [{"id": id_, "relations": names.split()} for id_, names in relations.items()]
    return api.adjudicate(folder, write_lines(folder.with_name("settled.jsonl"), lines), annotator=annotator)


def labels(folder):
    found = {}
    for line in exported(folder):
        found[line["id"]] = f"{found.get(line['id'], '')} {line['relation']}".strip()
    return found


def decided(folder):
    """The label of each decided sentence, or "disputed"."""
    about = {line["id"]: line["decision"] for line in exported(folder) if "decision" in line}
    found = labels(folder)
    return {id_: "disputed" if about[id_]["outcome"] == "disputed" else found[id_] for id_ in about}


def add_scores(folder, name, rows=("Ada,Arle,born_in,0.8", "Bo,Brim,born_in,0.9", "Cy,Cole,lives_in,0.7")):
    api.predictions(folder, write_lines(folder.with_name("scores.csv"), ["head,tail,relation,score", *rows]), name)


def judge(folder, run, *rows):
    sheet = write_lines(folder.with_name("verdicts.csv"), ["head,tail,relation,verdict", *rows])
    return api.judge(folder, [run], top=3, verdicts=sheet)[run]


def verdicts(folder):
    with Project(folder) as project:
        return {
            (pair.replace("\x1f", " "), relation): value for (pair, relation), value in project.verdicts.all().items()
        }


def against_gold(folder, run):
    found = api.evaluate(folder, run, against="gold")
    return found.scored, found.auc, found.max_f1
