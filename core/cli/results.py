"""Each command's result as lines of text."""

from collections.abc import Iterator
from typing import Any

from core.api import wording
from core.domain.labels import choice_text, spoken
from core.domain.plurals import counted
from core.domain.records import NA
from core.domain.text import bracketed
from core.evaluation.comparing import tables
from core.evaluation.judging import results
from core.formats.grid import Grid
from core.suspects import audit
from core.team import agreement

LISTED = 20


def lines_of(command: str, result: Any) -> Iterator[str]:
    match command:
        case "import":
            yield wording.import_summary(result)
            yield from lines_of("orphans", result.orphans)
        case "orphans" | "adjudicate" if isinstance(result, list):
            for each in result:
                yield f"{each.id}  {each.text}"
                yield from (f"    {name}: {choice_text(choice)}" for name, choice in each.choices.items())
                yield from (f"    {work}" for work in getattr(each, "other", ()))
        case "label":
            yield from (f"  {spoken(row.label)}: {bracketed(row.text, row.mentions)}" for row in result.examples)
            yield from (f"  {count:9,}  {spoken(name)}" for name, count in result.rows.items())
            yield wording.labelling_summary(result)
        case "relations":
            named = [
                (each.name, each.sentences, ", ".join(each.earlier_names), " ".join(each.guideline.split()))
                for each in result
            ]
            yield Grid("Relations", ("Name", "Sentences", "Earlier names", "Guideline"), named).text()
        case "span":
            yield f"{result.text}  {' '.join(f'{start}–{end}' for start, end in result.spans)}"
        case "facts":
            yield f"New facts written: {result:,}."
        case "packet":
            yield from map(wording.packet_summary, result)
        case "pack" | "unpack":
            yield result
        case "merge":
            yield wording.merge_summary(result)
        case "agreement":
            yield "\n\n".join(grid.text() for grid in agreement.grids(result).values())
        case "info":
            yield from _info(result)
        case "train":
            kept = f"the weights of epoch {result.best_epoch} of {len(result.epochs)}"
            yield f"Published {result.run} ({result.status}), with {kept}, trained on {result.device}."
            yield from [f"It started from {result.pretrained}."] * bool(result.pretrained)
            if result.status == "stopped":
                yield f"To go on: bagwise train PROJECT --resume {result.run}"
            if result.before_and_after:
                yield wording.comparison(result.before_and_after)
        case "evaluate":
            yield f"{result.run}: {result.protocol}. {result.scored:,} scored, {counted(result.facts, 'fact')}."
            yield from (f"  {name:22}{wording.figure(value)}" for name, value in result.figures().items())
        case "crossvalidate":
            rows: list[tuple[Any, ...]] = [
                (f.name, f.instances, f.shared, f.accuracy, f.micro_f1, f.macro_f1) for f in result.folds
            ]
            rows.append(("mean", "", "", result.accuracy, result.micro_f1, result.macro_f1))
            headers = "Fold", "Rows", "Learnt from", "Accuracy", "Micro F1", "Macro F1"
            yield Grid(result.model, headers, rows, f"Scores are {result.protocol}.").text()
        case "predict":
            shown = [each for each in result if each.marked or each.relation != NA]
            for each in shown:
                names = " → ".join(filter(None, [each.head, each.tail, each.third]))
                yield f"line {each.line}  {each.score:.3f}  {names}: {spoken(each.relation)}"
            yield f"Entity pairs read: {len(result):,}. With no relation and not shown: {len(result) - len(shown):,}."
        case "find":
            yield from (f"{each.likeness:.3f}  {each.id}  {each.text}" for each in result)
        case "suspects":
            for s in result:
                said = "reversed" if s.reversed else spoken(s.suggestion or "")
                suggested = f"  (suggested: {said}, {s.confidence:.2f})" * bool(said) + "  [random check]" * bool(
                    s.audit
                )
                yield f"{s.score:.3f}  {s.id}  {s.head} → {s.tail}: {spoken(s.label)}{suggested}"
                yield f"       {' '.join(s.text.split())}"
                yield f"       {s.reason}"
        case "bulk" | "sample":
            for s in result if command == "sample" else result.sentences * (not result.applied):
                yield f"{s.id}  {s.head} → {s.tail}: {s.text}"
            if command == "bulk":
                yield f"{result.group}: {counted(len(result.sentences), 'sentence')}; {result.applied:,} decided."
        case "undo":
            yield f"{result.message}." if result else "There is no such step."
        case "backup":
            yield from result.files
            if not result.folder:
                yield "There is no second backup. `bagwise backup PROJECT FOLDER` keeps one on another disk."
        case "progress":
            yield f"Sentences found wrong: {result.found:,}. Undecided: {result.undecided:,}."
            yield from filter(None, [audit.hit_rates(result), audit.statement(result)])
        case "hypotheses":
            yield from (f"{relation}: {text}" for relation, text in result.items())
        case "decide" | "adjudicate":
            yield f"Saved {counted(result.applied, 'decision')}."
        case "export":
            written = f"{counted(result.sentences, 'sentence')} in {counted(result.rows, 'row')}"
            yield f"Wrote {written}: {', '.join(result.files)}"
        case "predictions":
            yield wording.predictions_summary(result)
        case "judge":
            yield "\n\n".join(grid.text() for grid in results.grids(result).values())
        case "compare":
            yield from (grid.text() + "\n" for grid in tables.summary(result).values())
            yield from (difference.verdict for difference in result.differences)
        case "parse":
            yield f"{counted(result, 'sentence has', 'sentences have')} a tree from the parser."
        case "example":
            yield from result
        case "restore":
            yield from [*result.steps, f"Decided sentences: {result.decisions:,}."]
        case "check":
            yield from result.faults or ["The project is sound."]


def _info(info: Any) -> Iterator[str]:
    yield f"{counted(info.sentences, 'sentence')} in {counted(info.bags, 'bag')}; {info.rejected:,} rejected"
    yield from (
        f"  {split}: {counted(size.sentences, 'sentence')}, {counted(size.bags, 'bag')}"
        for split, size in info.splits.items()
    )
    yield counted(info.relations, "relation")
    yield from (f"  {sum(counts.values()):9,}  {name}" for name, counts in info.relation_counts.items() if counts)
    yield f"{counted(info.decisions, 'decision')}: {wording.outcomes(info.outcomes)} · {info.outcomes.unsure:,} unsure"
    yield counted(info.runs, "run")
    yield from (f"  {name}: {status}" for name, status in info.run_status.items())
    if info.leaks:
        yield f"{info.leaks:,} entity pairs are in more than one split"
        yield from (f"  {' → '.join(leak.names)}: {', '.join(leak.splits)}" for leak in info.leaked_pairs[:LISTED])
        if info.leaks > LISTED:
            yield "  and more; --json lists up to 1,000"
