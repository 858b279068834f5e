"""What each command line means. Every accepted line here meant the same in 0.2.0, if its command was there."""

import shlex

import pydantic  # noqa: F401 (once a plug-in has loaded it, Cyclopts checks values against their types)
import pytest

from core.api.commands import COMMANDS
from core.cli.parsing import parse
from core.cli.words import spelled_out
from core.domain.errors import BagwiseError


def parsed(line):
    name, *words = shlex.split(line)
    return parse(COMMANDS[name], spelled_out(COMMANDS[name], words))


MEANINGS = [
    ("import p a b --split TEST --replace", {"files": ["a", "b"], "split": "test", "replace": True}),
    ("import p a --relations r --no-relation x y", {"files": ["a"], "relations": "r", "no_relation": ["x", "y"]}),
    (
        "import p a --columns 'sentence=A, B,head=2' tail=3 --columns id=c",
        {"files": ["a"], "columns": {"sentence": "A, B", "head": "2", "tail": "3", "id": "c"}},
    ),
    ("import --no-relation x -- p -a --help", {"files": ["-a", "--help"], "no_relation": ["x"]}),
    ("""import p '["a", "b"]'""", {"files": ['["a", "b"]']}),
    (
        "label p f t --entities e --preview --na-ratio 1e1 --dev .2 --test 0",
        {"facts": "f", "text": "t", "entities": "e", "preview": True, "na_ratio": 10.0, "dev": 0.2, "test": 0.0},
    ),
    (
        "label p f t --ignore-case --language de --seed 3",
        {"facts": "f", "text": "t", "ignore_case": True, "language": "de", "seed": 3},
    ),
    ("relations p --add None --restore null", {"add": "None", "restore": "null"}),
    ("relations p --rename a b --merge c NA", {"rename": ["a", "b"], "merge": ["c", "NA"]}),
    ("relations p --rename a b --rename -c --help", {"rename": ["-c", "--help"]}),
    ("relations p --describe a ''", {"describe": ["a", ""]}),
    ("span p 7 --head 0 8 --tail -1 3 --third 4 5", {"id": "7", "head": [0, 8], "tail": [-1, 3], "third": [4, 5]}),
    (
        "train p --model gcn --name n --labels Corrected --control --resume r",
        {"model": "gcn", "name": "n", "labels": "corrected", "control": True, "resume": "r"},
    ),
    ("train p --set a=1,b=2 --set 'c = x=y' --device cpu", {"a": "1,b=2", "c": "x=y", "device": "cpu"}),
    ("train p --seed 1 --set seed=2 --set epochs=3", {"seed": 1, "epochs": "3"}),
    ("train p --epoch 3 --mod=gcn --epochs 4", {"epochs": 4, "model": "gcn"}),
    ("crossvalidate p --by pair --folds 3 --model gcn", {"by": "pair", "folds": 3, "model": "gcn"}),
    (
        "evaluate --against gold p --include-seen r --ways 5 --shots 1",
        {"run": "r", "against": "gold", "include_seen": True, "ways": 5, "shots": 1},
    ),
    ("predict p r -", {"run": "r", "file": "-"}),
    (
        "find p r --example '[a] b' --example '- [c]' --run x --top 0",
        {"relation": "r", "examples": ["[a] b", "- [c]"], "run": "x", "top": 0},
    ),
    (
        "suspects p --top -1 --audit --quick --read 9 --fetch",
        {"top": -1, "audit": True, "quick": True, "read": 9, "fetch": True},
    ),
    (
        "bulk p --like -3rd --by path --except 1 2 --relations a b",
        {"like": "-3rd", "by": "path", "exceptions": ["1", "2"], "relations": ["a", "b"]},
    ),
    ("bulk p --search '-was born' --label l --keep", {"search": "-was born", "label": "l", "keep": True}),
    ("bulk p --search=-was --relations a --relations b", {"search": "-was", "relations": ["b"]}),
    ("undo p --redo --annotator A", {"redo": True, "annotator": "A"}),
    ("hypotheses p", {}),
    ("hypotheses p r ''", {"relation": "r", "text": ""}),
    ("hypotheses p r '{head} of {tail}'", {"relation": "r", "text": "{head} of {tail}"}),
    ("sample p --count 5 --split Dev", {"count": 5, "split": "dev"}),
    ("decide p f --blind", {"file": "f", "blind": True}),
    (
        "export p ./o/ --format CSV --labels DISTANT --force",
        {"out": "./o/", "format": "CSV", "labels": "distant", "force": True},
    ),
    (
        "packet p o --for A B --size 9 --overlap 1 --runs r s --suspects",
        {"out": "o", "annotators": ["A", "B"], "size": 9, "overlap": 1.0, "runs": ["r", "s"], "suspects": True},
    ),
    ("merge p a b", {"sources": ["a", "b"]}),
    ("agreement p --export o", {"export": "o"}),
    ("adjudicate p f", {"file": "f"}),
    ("predictions p f --name n --model m", {"file": "f", "name": "n", "model": "m"}),
    (
        "judge p a b --sheet s --verdicts v --order second --sample 9",
        {"runs": ["a", "b"], "sheet": "s", "verdicts": "v", "order": "second", "sample": 9},
    ),
    (
        "compare p --search x a b --search y --overlay o --report r",
        {"runs": ["a", "b"], "searches": ["x", "y"], "overlays": ["o"], "report": "r"},
    ),
    ("backup p --off", {"off": True}),
    ("restore p --from b", {"source": "b"}),
]


@pytest.mark.parametrize(("line", "keywords"), MEANINGS, ids=[line for line, _ in MEANINGS])
def test_a_line_gives_these_keywords(line, keywords):
    assert parsed(line) == ({"project": "p", **keywords}, False)


@pytest.mark.parametrize("line", ["evaluate --json p r", "evaluate p --json r", "evaluate p r --json --json"])
def test_json_may_stand_anywhere(line):
    assert parsed(line) == ({"project": "p", "run": "r"}, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate p", "RUN is required"),
        ("import p", "FILE... is required"),
        ("packet p o", "--for NAME... is required"),
        ("packet p o --for", "missing from --for NAME..."),
        ("relations p --rename a", "missing from --rename OLD NEW"),
        ("train p --name --json", "missing from --name RUN"),
        ("train p --epochs 1.5", "'1.5' is not a whole number"),
        ("train p --se 1", "could match --seed, --set"),
        ("train p --set dropout", "KEY=VALUE"),
        ("train p --set model=gcn", "model is an option of its own"),
        ("train p --set listener=1", "listener is an option of its own"),
        ("train p --dropout 1", "--dropout"),
        ("train p gcn", "gcn"),
        ("suspects p --split all", "invalid choice: 'all'"),
        ("suspects p --no-quick", "--no-quick"),
        ("info p '-a b'", "-a b"),
    ],
)
def test_a_wrong_line_is_refused_in_one_line(line, message):
    with pytest.raises(BagwiseError) as refusal:
        parsed(line)
    assert message in str(refusal.value) and str(refusal.value).isprintable() and "x00" not in str(refusal.value)
