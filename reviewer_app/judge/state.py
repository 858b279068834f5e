"""Which fact is on screen, and what a key does to that. No Qt."""

import numpy as np

from core.judge.pool import Fact, Pool
from core.project import Project
from core.store.marks import Key


class Judge:
    def __init__(self, project: Project, pool: Pool, place: Key | None) -> None:
        self.project, self.pool = project, pool
        verdicts = project.verdicts.all()
        self.marks = pool.marks(verdicts)
        self.judged = [pool.index[key] for key in verdicts if key in pool.index]
        """In the order in which they were first judged."""
        self.waiting = pool.to_judge(self.marks)
        self._skipped: list[int] = []
        self.current = pool.index[place] if place in pool.index and pool.index[place] in self.waiting else self._next()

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
            self.project.verdicts.add({self.fact.key: verdict}, self.project.annotator)
            self.judged += [] if self.marks[self.current] else [self.current]
            self.marks[self.current] = verdict
            self.waiting = self.pool.to_judge(self.marks)
            self.current = self._next()

    def undo(self) -> int:
        """Take back the last step and show its fact. Returns how many verdicts that was."""
        keys = self.project.verdicts.undo(self.project.annotator)
        self.marks = self.pool.marks(self.project.verdicts.all())
        self.judged = [fact for fact in self.judged if self.marks[fact]]
        self.waiting = self.pool.to_judge(self.marks)
        self.current = next((self.pool.index[key] for key in keys if key in self.pool.index), self.current)
        return len(keys)

    def step(self, step: int) -> None:
        """Back through the judged facts, or on; going on from an unjudged fact skips it."""
        place = self.judged.index(self.current) if self.current in self.judged else len(self.judged)
        if 0 <= place + step < len(self.judged):
            self.current = self.judged[place + step]
        elif step > 0:
            self._skipped += [self.current] if self.current is not None and place == len(self.judged) else []
            self.current = self._next()
