"""Every command, once. The menus, the shortcuts, the palette and the list of keys are all made from here."""

from typing import NamedTuple

from core.api.workbench.runs import CHOICES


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


WORKSPACES = ("Data", "Review", "Judge", "Compare", "Map", "Train", "Team")

ACTIONS = (
    Action("new_project", "New project…", ("Ctrl+N",), "File", ""),
    Action("open_project", "Open project…", ("Ctrl+O",), "File", ""),
    Action("open_packet", "Open a packet…", (), "File", ""),
    Action("open_sample", "Open the sample project", (), "File", ""),
    Action("import", "Import files…", ("Ctrl+I",), "File", "Data", anywhere=True),
    Action("export", "Export…", ("Ctrl+E",), "File", "Data", anywhere=True),
    Action("label", "Label text from facts…", (), "File", "Data", anywhere=True),
    Action("facts", "Export confirmed new facts…", (), "File", "Data", anywhere=True),
    Action("packets", "Cut packets of work…", (), "File", "Team", anywhere=True),
    Action("merge", "Merge packets…", (), "File", "Team", anywhere=True),
    Action("second_backup", "Keep a second backup…", (), "File", anywhere=True),
    Action("restore", "Check and repair the project", (), "File", ""),
    Action("quit", "Quit", ("Ctrl+Q",), "File", ""),
    Action("accept", "Accept the suggestion", ("A", "Return", "Enter"), "Decide"),
    Action("accept_run", "Accept the run's label (DCRE's generated one)", ("D",), "Decide"),
    Action("keep", "Keep the distant label", ("K",), "Decide"),
    Action("drop", "Of several labels, drop the most suspect", ("X",), "Decide"),
    Action("no_relation", "No relation", ("N",), "Decide"),
    *(Action(f"choose_{n}", f"Choice {n}", (str(n),), "Decide") for n in range(1, CHOICES + 1)),
    Action("pick", "Other relations, by name…", ("T", "Space"), "Decide"),
    Action("reverse", "Reversed: it holds from tail to head", ("R",), "Decide"),
    Action("wrong_entity", "Wrong entity", ("W",), "Decide"),
    Action("unsure", "Unsure", ("U",), "Decide"),
    Action("bulk", "Decide all like this…", ("B",), "Decide"),
    Action("spans", "Correct an entity's span…", ("E",), "Decide"),
    Action("note", "Write a note", ("M",), "Decide"),
    Action("undo", "Undo", ("Ctrl+Z", "Z"), "Decide"),
    Action("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "Decide"),
    Action("fact_right", "The fact is right", ("R", "1"), "Judge", "Judge"),
    Action("fact_wrong", "The fact is wrong", ("W", "2"), "Judge", "Judge"),
    Action("fact_unsure", "Unsure of the fact", ("U", "3"), "Judge", "Judge"),
    Action("fact_undo", "Undo the verdict", ("Z", "Ctrl+Z"), "Judge", "Judge"),
    Action("fact_skip", "Skip the fact", ("Right",), "Judge", "Judge"),
    Action("fact_back", "Look back", ("Left",), "Judge", "Judge"),
    Action("fact_down", "Next sentence", ("Down",), "Judge", "Judge", repeats=True),
    Action("fact_up", "Previous sentence", ("Up",), "Judge", "Judge", repeats=True),
    Action("fact_results", "Results, or back to judging", ("Q",), "Judge", "Judge"),
    Action("evidence_next", "Next bag", ("J",), "Compare", "Compare", repeats=True),
    Action("evidence_previous", "Previous bag", ("K",), "Compare", "Compare", repeats=True),
    Action("tag_left", "Tag the left run's error…", ("T",), "Compare", "Compare"),
    Action("tag_right", "Tag the right run's error…", ("Y",), "Compare", "Compare"),
    Action("evidence_review", "Open these bags in Review", ("O",), "Compare", "Compare"),
    Action("next_tab", "Next tab", ("Q",), "Compare", "Compare"),
    Action("play", "Map: play or pause the epochs", ("Space",), "Compare", "Map"),
    Action("next_epoch", "Map: next epoch", ("Right",), "Compare", "Map", repeats=True),
    Action("previous_epoch", "Map: previous epoch", ("Left",), "Compare", "Map", repeats=True),
    Action("map_review", "Map: open the chosen group in Review", ("O",), "Compare", "Map"),
    *(Action(f"show_{name}", name, (f"Ctrl+{n}",), "Go", "") for n, name in enumerate(WORKSPACES, 1)),
    Action("next_sentence", "Next sentence", ("Down",), "Go", repeats=True),
    Action("previous_sentence", "Previous sentence", ("Up",), "Go", repeats=True),
    Action("first_sentence", "First sentence of the bag", ("Home",), "Go"),
    Action("last_sentence", "Last sentence of the bag", ("End",), "Go"),
    Action("next_bag", "Next bag", ("Right", "PgDown"), "Go", repeats=True),
    Action("previous_bag", "Previous bag", ("Left", "PgUp"), "Go", repeats=True),
    Action("search", "Search", ("/", "Ctrl+F"), "Go"),
    Action("advice", "Do what the banner suggests", ("G",), "Go"),
    Action("next_view", "Next queue", ("Q",), "View"),
    Action("next_order", "Next order of sentences", ("S",), "View"),
    Action("next_tints", "Next kind of word tints", ("H",), "View"),
    Action("next_relation", "Attention for the next relation", ("V",), "View"),
    Action("prune_more", "Tree: smaller K", ("[",), "View"),
    Action("prune_less", "Tree: larger K", ("]",), "View"),
    Action("fold", "Tree: fold or show pruned words", ("F",), "View"),
    Action("larger", "Larger text", ("Ctrl+=", "Ctrl++"), "View", ""),
    Action("smaller", "Smaller text", ("Ctrl+-",), "View", ""),
    Action("usual_size", "Usual text size", ("Ctrl+0",), "View", ""),
    Action("colours", "Light, dark, or as the system", (), "View", ""),
    Action("train", "Start training", (), "Models", "Train", anywhere=True),
    Action("retrain", "Retrain with my corrections", ("Ctrl+R",), "Models", "Train", anywhere=True),
    Action("try", "Try a sentence…", ("Ctrl+T",), "Models", anywhere=True),
    Action("new_relation", "Define a relation from examples…", ("Ctrl+D",), "Models", anywhere=True),
    Action("blind", "Label a test sample blind", (), "Models", anywhere=True),
    Action("read_more", "Read more sentences for entailment", (), "Models", anywhere=True),
    Action("parse", "Parse every sentence", (), "Models", "Data", anywhere=True),
    Action("fetch_parser", "Download the parser", (), "Models", anywhere=True),
    Action("stop", "Stop the running job", ("Ctrl+.",), "Models", ""),
    Action("palette", "Command palette", ("Ctrl+K", "Ctrl+Shift+P"), "Help", ""),
    Action("keys", "Keys", ("?", "F1"), "Help", ""),
    Action("rebind", "Change keys…", (), "Help", ""),
    Action("log", "Show the log", (), "Help", ""),
    Action("about", "About Bagwise", (), "Help", ""),
)
