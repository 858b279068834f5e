"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from core.config.presets import PRESETS
from core.domain.errors import BagwiseError
from core.domain.records import SPLITS

COMMANDS = {
    "import": "import corpus files, creating the project if need be",
    "label": "build a corpus from a table of facts and a folder of text",
    "relations": "list, add, rename, merge or describe relations",
    "span": "show or correct the spans of a sentence's entities",
    "orphans": "list the work whose sentence or pair is no longer in the corpus",
    "info": "count sentences, bags, relations, decisions and runs",
    "train": "train a model and publish it as a run",
    "evaluate": "score a run on held-out bags",
    "crossvalidate": "train and test a model on each fold of the corpus",
    "predict": "extract relations from new text with a run",
    "find": "rank the corpus by likeness to a few examples of a relation",
    "suspects": "list undecided labels, most suspect first",
    "decide": "apply a file of decisions",
    "bulk": "preview or decide all the sentences that share a pattern, a search or a bag",
    "undo": "take back your last step, and say what it was",
    "progress": "show the hit rate, and estimate the wrong labels that remain",
    "hypotheses": "show or edit what the entailment model is asked",
    "sample": "list random held-out sentences to label blind",
    "export": "write the corpus for another tool",
    "facts": "write the confirmed facts that the knowledge base lacks",
    "packet": "cut a file of work for each annotator",
    "unpack": "open a packet as a small project beside it",
    "pack": "put an opened packet's decisions back into its file",
    "merge": "add the decisions of packets or of copies of the project",
    "agreement": "show how far the annotators agree",
    "adjudicate": "list or settle the annotators' disagreements",
    "predictions": "import an outside model's scores as a run",
    "judge": "judge the runs' top facts blind, through a spreadsheet",
    "compare": "compare runs, with paired intervals",
    "parse": "make a dependency tree for every sentence",
    "check": "check the integrity of the store and the runs",
    "backup": "bring the backups up to date, or name a folder for a second one",
    "restore": "repair a damaged project, from the backup of its decisions",
    "example": "copy the sample's files into a folder, to try these commands on",
}


_FORCE = "also replace files that Bagwise did not write, that were edited, or that the project came from"
_ORDERS = "separating: what ranks the runs first; second: what only others have judged; disputed: to adjudicate"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BagwiseError(f"{message} (see `{self.prog} --help`)")


def _add_model(add: Any, default: str) -> None:
    add("--model", metavar="M", help=f"{', '.join(PRESETS)} (default: {default})")
    add("--seed", type=int, metavar="N")
    add("--epochs", type=int, metavar="N", help="at most this many, in all")
    add("--device", metavar="D", help="auto, cpu, cuda or cuda:N")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting, such as vectors=FILE")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="bagwise",
        usage="bagwise [PROJECT]              open the window\n       bagwise COMMAND PROJECT ...",
        description="A workbench for distantly supervised relation extraction.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="bagwise")

    def command(name: str) -> Any:
        sub = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if name not in ("unpack", "example"):
            sub.add_argument("project", metavar="PROJECT", help="the project's folder")
        sub.add_argument("--json", action="store_true", help="print only JSON on standard output")
        if name in ("export", "facts", "agreement", "judge", "compare"):
            sub.add_argument("--force", action="store_true", help=_FORCE)
        return sub.add_argument

    split = {"choices": SPLITS, "type": str.lower}
    labels = {"choices": ("distant", "corrected"), "type": str.lower}
    against = {"choices": ("distant", "gold"), "default": "distant", "help": "gold: the file's, and blind decisions"}
    include_seen = {"action": "store_true", "help": "also count pairs and texts that a run learnt from; not held-out"}
    annotator = {"metavar": "NAME", "help": "default: your user name"}
    add = command("import")
    add("files", nargs="+", metavar="FILE", help="files or folders, in any format of docs/formats.md")
    add("--split", **split, help="default: each row's own, else the one in the file's name, else train")
    add("--relations", metavar="FILE", help="a rel2id.json or relation2id.txt")
    add("--columns", nargs="+", action="extend", default=[], metavar="ROLE=COLUMN", help="such as sentence=Text head=2")
    add("--no-relation", nargs="+", metavar="LABEL", help="the labels that mean no relation (default: the usual ones)")
    add("--replace", action="store_true", help="take the place of the splits that these files fill; keeps decisions")
    add = command("label")
    add("facts", metavar="FACTS", help="a table of head, relation, tail; optionally their ids, aliases and types")
    add("text", metavar="TEXT", help="a folder of .txt files, or one file")
    add("--entities", metavar="FILE", help="a table of id or name, with aliases or type")
    add("--preview", action="store_true", help="show what the start of the text would give, and change nothing")
    add("--na-ratio", type=float, default=2.0, metavar="X", help="NA pairs for each pair with a fact (default: 2)")
    for name in ("--dev", "--test"):
        add(name, type=float, default=0.1, metavar="SHARE", help="of the entity pairs (default: 0.1)")
    add("--ignore-case", action="store_true")
    add("--language", default="en", metavar="CODE", help="for spaCy's tokeniser (default: en)")
    add("--seed", type=int, default=0, metavar="N")
    add = command("relations")
    add("--add", metavar="NAME")
    add("--rename", nargs=2, metavar=("OLD", "NEW"))
    add("--merge", nargs=2, metavar=("OLD", "INTO"), help="INTO may be NA")
    add("--restore", metavar="OLD", help="take back a rename or a merge, or a reading as no relation")
    add("--describe", nargs=2, metavar=("NAME", "TEXT"))
    add = command("span")
    add("id", metavar="ID")
    for name in ("--head", "--tail", "--third"):
        add(name, nargs=2, type=int, metavar=("START", "END"), help="in characters; widened to whole tokens")
    add("--annotator", **annotator)
    command("orphans")
    command("info")
    add = command("train")
    _add_model(add, "dcre")
    add("--name", metavar="RUN", help="default: the model's name and a number")
    add("--labels", **labels, help="corrected also learns from your decisions (default: distant)")
    add("--control", action="store_true", help="compare with the same run without the decisions")
    add("--resume", metavar="RUN", help="go on from this run, as a new one")
    add = command("crossvalidate")
    _add_model(add, "pcnn-att")
    add(
        "--by", choices=("file", "text", "pair"), help="file: each imported file is a fold; else what folds never share"
    )
    add("--folds", type=int, default=5, metavar="N", help="default: 5")
    add = command("evaluate")
    add("run", metavar="RUN")
    add("--split", **split, help="default: test if there is one, else dev")
    add("--against", **against)
    add("--include-seen", **include_seen)
    add("--ways", type=int, metavar="N", help="relations in each episode of a prototypical network")
    add("--shots", type=int, metavar="K", help="examples of each")
    add = command("predict")
    add("run", metavar="RUN")
    add("file", metavar="FILE", help="a passage a line, with entities [marked] or not; or a corpus file")
    add = command("find")
    add("relation", metavar="RELATION")
    add(
        "--example", dest="examples", action="append", metavar="TEXT", help='such as "[Curie] taught at [the Sorbonne]"'
    )
    add("--run", metavar="RUN", help="default: the newest proto run, else the newest")
    add("--top", type=int, default=50, metavar="N", help="default: 50")
    add = command("suspects")
    add("--split", **split)
    add("--top", type=int, metavar="N", help="default: all")
    add("--run", metavar="RUN", help="this run's own ranking, in place of the queue")
    add("--audit", action="store_true", help="mix in random checks; pass each line's audit field on to `decide`")
    add("--quick", action="store_true", help="do not wait for the entailment model")
    add("--read", type=int, default=0, metavar="N", help="let the entailment model read this many sentences")
    add("--fetch", action="store_true", help="try again to download the entailment model")
    add = command("bulk")
    add("--like", metavar="ID", help="the sentences that are like this one")
    add("--by", choices=("words", "path", "bag"), default="words", help="default: the words between the entities")
    add("--search", metavar="WORDS", help="the sentences that match")
    add("--label", metavar="RELATION", help="narrow the search to a distant label")
    add("--split", **split, help="narrow the search to a split")
    add("--except", dest="exceptions", nargs="+", default=[], metavar="ID")
    add("--relations", nargs="+", metavar="R", help="decide on these, or NA; without this or --keep it only previews")
    add("--keep", action="store_true", help="confirm each one's distant labels")
    add("--annotator", **annotator)
    add = command("undo")
    add("--redo", action="store_true", help="make the step again")
    add("--annotator", metavar="NAME", help="this annotator's last step (default: yours, under any name)")
    command("progress")("--split", **split)
    add = command("hypotheses")
    add("relation", nargs="?", metavar="RELATION")
    add("text", nargs="?", metavar="TEXT", help='such as "{head} was born in {tail}."; empty resets it')
    add = command("sample")
    add("--split", **split, help="default: test")
    add("--count", type=int, default=100, metavar="N", help="default: 100")
    add("--annotator", metavar="NAME", help="also list those that only others have labelled")
    add = command("decide")
    add("file", metavar="FILE", help='JSON lines {"id", "relations": [...]}, or a table with those columns')
    add("--annotator", **annotator)
    add("--blind", action="store_true", help="made without seeing any suggestion or distant label; counts as gold")
    add = command("export")
    add("out", metavar="OUT", help="a file, or a folder for one file a split")
    add("--split", **split)
    add("--format", metavar="F", help="opennre (default), tacred, semeval, brat, label-studio, docbin, csv or parquet")
    add("--labels", **labels, default="corrected", help="default: corrected")
    add("--run", metavar="RUN", help="add this run's attention, flag and suggestion to each line")
    command("facts")("out", metavar="OUT", help="a .csv, .tsv or .jsonl file")
    add = command("packet")
    add("out", metavar="OUT", help="a folder, or for one annotator a .bagwise file")
    add("--for", dest="annotators", nargs="+", required=True, metavar="NAME")
    add("--size", type=int, metavar="N", help="items in all (default: every open one)")
    add("--overlap", type=float, default=0.2, metavar="SHARE", help="judged by more than one (default: 0.2)")
    add("--suspects", action="store_true", help="take the top of the queue, and not a random sample")
    add("--split", **split)
    add("--label", metavar="RELATION")
    add("--search", default="", metavar="WORDS")
    add("--runs", nargs="+", default=[], metavar="RUN", help="judge these runs' top facts, in place of sentences")
    add("--top", type=int, default=300, metavar="N", help="how deep to pool each run (default: 300)")
    add("--seed", type=int, default=0, metavar="N")
    command("unpack")("packet", metavar="PACKET")
    command("pack")
    command("merge")("sources", nargs="+", metavar="SOURCE", help="a packet, or a copy's folder")
    command("agreement")("--export", metavar="FOLDER", help="write the tables as CSV and LaTeX")
    add = command("adjudicate")
    add("file", nargs="?", metavar="FILE", help="decisions that settle them, as for `decide`")
    add("--annotator", **annotator)
    add = command("predictions")
    add("file", metavar="FILE", help="JSON lines, OpenNRE's result dump, or a table of head, tail, relation, score")
    add("--name", required=True, metavar="RUN")
    add("--model", metavar="M", help="runs of one model are grouped as seeds (default: the name, less any -seedN)")
    add = command("judge")
    add("runs", nargs="+", metavar="RUN")
    add("--top", type=int, default=300, metavar="N", help="how deep to pool each run (default: 300)")
    add("--sheet", metavar="OUT", help="write the unjudged facts as a blind .csv or .tsv")
    add("--verdicts", metavar="FILE", help="import a filled-in sheet")
    add("--export", metavar="FOLDER", help="write the results as CSV and LaTeX")
    add("--order", choices=("shuffled", "separating", "second", "disputed"), default="shuffled", help=_ORDERS)
    add("--sample", type=int, metavar="K", help="judge a stratified sample of about K facts a run")
    add("--seed", type=int, default=0, metavar="N", help="for the shuffle and the sample")
    add("--split", **split, help="default: test")
    add("--include-seen", **include_seen)
    add("--annotator", **annotator)
    add = command("compare")
    add("runs", nargs="+", metavar="RUN")
    add("--report", metavar="OUT.html", help="write one offline page")
    add("--export", metavar="FOLDER", help="write the page, figures as PNG and SVG, and tables as CSV and LaTeX")
    add("--split", **split, help="default: test")
    add("--against", **against)
    add("--include-seen", **include_seen)
    add("--overlay", dest="overlays", action="append", default=[], metavar="FOLDER", help="published curves to draw")
    add("--search", dest="searches", action="append", default=[], metavar="WORDS", help="add a slice")
    add = command("parse")
    add("--fetch", action="store_true", help="download the spaCy model if it is missing")
    command("check")
    add = command("backup")
    add("folder", nargs="?", metavar="FOLDER", help="on another disk; it serves all your projects")
    add("--off", action="store_true", help="stop keeping a second backup")
    command("restore")(
        "--from", dest="source", metavar="BACKUP", help="also add the work in this backup file or folder"
    )
    command("example")("folder", metavar="FOLDER")
    return parser
