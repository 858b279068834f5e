"""Which fact is on screen, and what a key does to that."""

import numpy as np

from core.evaluation.judging.pool import Fact, Pool
from core.review.undoing import Undone, undo
from core.store.entries import person_of
from core.store.marks import Key, Mark
from core.store.project import Project


class Judge:
    def __init__(self, project: Project, pool: Pool, place: Key | None) -> None:
        self.project = project
        self.pool = pool
        self.name = pool.judge_of(project)
        self._read()
        self._skipped: list[int] = []
        self.current = pool.index[place] if place in pool.index and pool.index[place] in self.waiting else self._next()

    def _read(self) -> None:
        project = self.project
        pool = self.pool
        self.everyone = project.verdicts.everyone()
        self.own = project.verdicts.by(self.name)
        self.marks = pool.marks(project.verdicts.all())
        """What stands, with everyone's verdicts taken together."""
        self.judged = [pool.index[key] for key in self.own if key in pool.index]
        """By this annotator, in the order in which they were first judged."""
        self.waiting = pool.waiting(project, self.marks)

    @property
    def others(self) -> list[Mark]:
        """The other verdicts on this fact, once they may be seen."""
        fact = self.fact
        if not fact or (fact.key not in self.own and self.pool.plan.order != "disputed"):
            return []
        marks = self.everyone.get(fact.key, [])
        if fact.key not in self.own:  # any under this name were given in two copies, and are part of the dispute
            return marks
        return [mark for mark in marks if person_of(mark.annotator) != person_of(self.name)]

    @property
    def fact(self) -> Fact | None:
        return None if self.current is None else self.pool.facts[self.current]

    @property
    def is_settled(self) -> bool:
        return len(self.pool.lists) > 1 and not self.pool.contested(self.marks)

    def _next(self) -> int | None:
        """Skipped facts come round again once the others are done."""
        if np.isin(self.waiting, self._skipped).all():
            self._skipped.clear()
        return next((fact for fact in self.waiting.tolist() if fact not in self._skipped), None)

    def give(self, verdict: str) -> None:
        """Save, and only then move on."""
        if self.current is not None and self.fact:
            key = self.fact.key
            self.project.verdicts.add({key: verdict}, self.name)
            if self.pool.plan.order in ("second", "disputed") or key in self.everyone:
                self._read()
            else:  # the usual case, in which nothing has to be read again
                if key not in self.own:
                    self.judged.append(self.current)
                self.marks[self.current] = self.own[key] = verdict
                self.waiting = self.pool.to_judge(self.marks)
            self.current = self._next()

    def undo(self) -> Undone:
        """Take back the last step of verdicts, and show its fact."""
        undone = undo(self.project, kinds=["verdict"])
        self._read()
        self.current = next((self.pool.index[key] for key in undone.items if key in self.pool.index), self.current)
        return undone

    def step(self, step: int) -> None:
        """Back through the judged facts, or on; going on from an unjudged fact skips it."""
        place = self.judged.index(self.current) if self.current in self.judged else len(self.judged)
        if 0 <= place + step < len(self.judged):
            self.current = self.judged[place + step]
        elif step > 0:
            if self.current is not None and place == len(self.judged):
                self._skipped.append(self.current)
            self.current = self._next()
