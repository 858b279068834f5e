"""A knowledge base: a table of facts, and optionally one of entities with their aliases and types."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from core.domain.accents import Spellings
from core.domain.errors import BadRow, FileError
from core.formats.record_file import RecordFile
from core.formats.relation_list import means_no_relation

_ALIASES = {
    f"{name}{suffix}": f"{role}{part}"
    for role, names in (
        ("head", ("head", "h", "subject", "subj", "entity1", "e1")),
        ("tail", ("tail", "t", "object", "obj", "entity2", "e2")),
    )
    for name in names
    for suffix, part in {
        "": "",
        "_name": "",
        "_id": "_id",
        "_type": "_type",
        "_alias": "_aliases",
        "_aliases": "_aliases",
    }.items()
} | dict.fromkeys(("rel", "r", "predicate", "property", "label"), "relation")
_ENTITY_ALIASES = {"entity": "name", "label": "name", "entity_id": "id", "alias": "aliases", "types": "type"}


class KnowledgeBase:
    """Entities go by their id, or by their name where the facts give no id."""

    def __init__(self, facts: Path, entities: Path | None = None) -> None:
        self.facts: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.names: dict[str, list[str]] = defaultdict(list)
        """The first is the entity's own, and the rest are aliases."""
        self.types: dict[str, str] = {}
        self._spellings = Spellings()
        for number, fields in self._facts(facts):
            try:
                self._add_fact(fields)
            except BadRow as cause:
                raise FileError(facts, str(cause), number) from None
        if not self.facts:
            raise FileError(facts, "it holds no fact")
        if entities:
            self._read_entities(entities)

    @staticmethod
    def _facts(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
        """Three columns with no header are taken in the order whose middle or last has the fewest values."""
        required = [{"head", "relation", "tail"}, {"head_id", "relation", "tail_id"}]
        file = RecordFile(path, _ALIASES, required, lambda cells: ["head", "?", "??"] if len(cells) == 3 else None)
        first = [fields for _, fields in islice(file, 1000)]
        if not first or "?" not in first[0]:
            return iter(file)
        in_middle, in_last = (len({fields.get(name) for fields in first}) for name in ("?", "??"))
        if min(in_middle, in_last) * 2 > max(in_middle, in_last):
            raise FileError(path, "it is not clear which column is the relation. Add a header: head, relation, tail", 1)
        if in_middle < in_last:
            names = {"head": "head", "?": "relation", "??": "tail"}
        else:
            names = {"head": "head", "?": "tail", "??": "relation"}
        return ((number, {names[column]: cell for column, cell in fields.items()}) for number, fields in file)

    def _cell(self, fields: dict[str, Any], name: str) -> str:
        return "" if fields.get(name) is None else self._spellings.of(str(fields[name]).strip())

    def _add_fact(self, fields: dict[str, Any]) -> None:
        pair = []
        for role in ("head", "tail"):
            name = self._cell(fields, role)
            id_ = self._cell(fields, f"{role}_id") or name
            if not id_:
                raise BadRow(f"the {role} is empty")
            self._add_entity(id_, name, fields.get(f"{role}_aliases"), self._cell(fields, f"{role}_type"))
            pair.append(id_)
        relation = self._cell(fields, "relation")
        if not relation:
            raise BadRow("the relation is empty")
        if not means_no_relation(relation):
            self.facts[pair[0], pair[1]].add(relation)

    def _add_entity(self, id_: str, name: str, aliases: Any, kind: str) -> None:
        names = self.names[id_]
        given = aliases or []
        if not isinstance(given, list):
            given = re.split("[|;]", str(aliases))
        names += [
            each
            for each in dict.fromkeys([name, *(str(alias).strip() for alias in given)])
            if each and each not in names
        ]
        if kind:
            self.types.setdefault(id_, kind)

    def _read_entities(self, path: Path) -> None:
        by_name: dict[str, list[str]] = defaultdict(list)
        matched = False
        for id_, names in self.names.items():
            by_name[names[0] if names else id_].append(id_)
        required = [{who, what} for who in ("id", "name") for what in ("aliases", "type")] + [{"id", "name"}]
        for number, fields in RecordFile(path, _ENTITY_ALIASES, required):
            id_ = self._cell(fields, "id")
            name = self._cell(fields, "name")
            if not id_ and not name:
                raise FileError(path, "the entity has neither an id nor a name", number)
            if id_ in self.names:
                known = [id_]
            elif id_:  # the facts may know it by its name alone
                known = [name] if name in self.names else []
            else:
                known = by_name.get(name, [])
            for each in known or [id_ or name]:
                if self.names.get(each) == [each] and id_ == each and name:  # the facts gave only its id
                    self.names[each] = []
                self._add_entity(each, name, fields.get("aliases"), self._cell(fields, "type"))
            if known:
                matched = True
        if not matched:
            raise FileError(path, "none of its entities is in the facts")
