"""Every command, once. The menus, the shortcuts, the palette and the list of keys are all made from here."""

from typing import NamedTuple

from core.review import CHOICES


class Action(NamedTuple):
    name: str
    title: str
    keys: tuple[str, ...]
    menu: str
    owner: str = "Review"
    """The workspace whose `handlers` has it, or "" for the window itself."""
    anywhere: bool = False
    """Whether it brings its workspace to the front. Otherwise it works only there, and not while typing."""
    repeats: bool = False
    """Whether holding the key repeats it. A decision never does."""


WORKSPACES = ("Data", "Review", "Train")

ACTIONS = (
    Action("new_project", "New project…", ("Ctrl+N",), "File", ""),
    Action("open_project", "Open project…", ("Ctrl+O",), "File", ""),
    Action("open_sample", "Open the sample project", (), "File", ""),
    Action("import", "Import files…", ("Ctrl+I",), "File", "Data", anywhere=True),
    Action("export", "Export…", ("Ctrl+E",), "File", "Data", anywhere=True),
    Action("quit", "Quit", ("Ctrl+Q",), "File", ""),
    Action("accept", "Accept the suggestion", ("A", "Return", "Enter"), "Decide"),
    Action("keep", "Keep the distant label", ("K",), "Decide"),
    Action("no_relation", "No relation", ("N",), "Decide"),
    *(Action(f"choose_{n}", f"The model's choice {n}", (str(n),), "Decide") for n in range(1, CHOICES + 1)),
    Action("pick", "Other relations, by name…", ("T", "Space"), "Decide"),
    Action("reverse", "Reversed: it holds from tail to head", ("R",), "Decide"),
    Action("wrong_entity", "Wrong entity", ("W",), "Decide"),
    Action("unsure", "Unsure", ("U",), "Decide"),
    Action("note", "Write a note", ("M",), "Decide"),
    Action("undo", "Undo", ("Ctrl+Z", "Z"), "Decide"),
    Action("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "Decide"),
    *(Action(f"show_{name}", name, (f"Ctrl+{n}",), "Go", "") for n, name in enumerate(WORKSPACES, 1)),
    Action("next_sentence", "Next sentence", ("Down",), "Go", repeats=True),
    Action("previous_sentence", "Previous sentence", ("Up",), "Go", repeats=True),
    Action("first_sentence", "First sentence of the bag", ("Home",), "Go"),
    Action("last_sentence", "Last sentence of the bag", ("End",), "Go"),
    Action("next_bag", "Next bag", ("Right", "PgDown"), "Go", repeats=True),
    Action("previous_bag", "Previous bag", ("Left", "PgUp"), "Go", repeats=True),
    Action("search", "Search", ("/", "Ctrl+F"), "Go"),
    Action("next_view", "Next queue", ("Q",), "View"),
    Action("next_order", "Next order of sentences", ("S",), "View"),
    Action("next_tints", "Next kind of word tints", ("H",), "View"),
    Action("prune_more", "Tree: smaller K", ("[",), "View"),
    Action("prune_less", "Tree: larger K", ("]",), "View"),
    Action("fold", "Tree: fold or show pruned words", ("F",), "View"),
    Action("train", "Start training", (), "Models", "Train", anywhere=True),
    Action("retrain", "Retrain with my corrections", ("Ctrl+R",), "Models", "Train", anywhere=True),
    Action("parse", "Parse every sentence", (), "Models", "Data", anywhere=True),
    Action("stop", "Stop the running job", ("Ctrl+.",), "Models", ""),
    Action("palette", "Command palette", ("Ctrl+K", "Ctrl+Shift+P"), "Help", ""),
    Action("keys", "Keys", ("?", "F1"), "Help", ""),
)


def first_key(name: str) -> str:
    return next(action.keys[0] for action in ACTIONS if action.name == name)
