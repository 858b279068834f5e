"""A knowledge base: a table of facts, and optionally one of entities with their aliases and types."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from core.domain.accents import Spellings
from core.domain.errors import BadRow, FileError
from core.formats.record_file import RecordFile, at_line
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
        kinds = (
            [len({fields.get(name) for fields in first}) for name in ("?", "??")] if first and "?" in first[0] else []
        )
        if kinds and min(kinds) * 2 > max(kinds):
            raise FileError(path, "it is not clear which column is the relation. Add a header: head, relation, tail", 1)
        names = {"head": "head"} | dict(
            zip(("?", "??"), ("relation", "tail")[:: 1 if kinds and kinds[0] < kinds[1] else -1])
        )
        return ((number, {names[k]: v for k, v in fields.items()}) for number, fields in file) if kinds else iter(file)

    def _cell(self, fields: dict[str, Any], name: str) -> str:
        return "" if fields.get(name) is None else self._spellings.of(str(fields[name]).strip())

    def _add_fact(self, fields: dict[str, Any]) -> None:
        pair = []
        for role in ("head", "tail"):
            name = self._cell(fields, role)
            if not (id_ := self._cell(fields, f"{role}_id") or name):
                raise BadRow(f"the {role} is empty")
            self._add_entity(id_, name, fields.get(f"{role}_aliases"), self._cell(fields, f"{role}_type"))
            pair.append(id_)
        if not (relation := self._cell(fields, "relation")):
            raise BadRow("the relation is empty")
        if not means_no_relation(relation):
            self.facts[pair[0], pair[1]].add(relation)

    def _add_entity(self, id_: str, name: str, aliases: Any, kind: str) -> None:
        names = self.names[id_]
        given = [] if not aliases else aliases if isinstance(aliases, list) else re.split("[|;]", str(aliases))
        names += [
            each
            for each in dict.fromkeys([name, *(str(alias).strip() for alias in given)])
            if each and each not in names
        ]
        if kind:
            self.types.setdefault(id_, kind)

    def _read_entities(self, path: Path) -> None:
        by_name, matched = defaultdict(list), 0
        for id_, names in self.names.items():
            by_name[names[0] if names else id_].append(id_)
        required = [{who, what} for who in ("id", "name") for what in ("aliases", "type")] + [{"id", "name"}]
        for number, fields in RecordFile(path, _ENTITY_ALIASES, required):
            with at_line(path, number):
                if not (id_ := self._cell(fields, "id")) and not self._cell(fields, "name"):
                    raise BadRow("the entity has neither an id nor a name")
            name = self._cell(fields, "name")
            known = [id_] if id_ in self.names else [name] * (name in self.names) if id_ else by_name.get(name, [])
            for each in known or [id_ or name]:
                if self.names.get(each) == [each] and id_ == each and name:  # the facts gave only its id
                    self.names[each] = []
                self._add_entity(each, name, fields.get("aliases"), self._cell(fields, "type"))
            matched += bool(known)
        if not matched:
            raise FileError(path, "none of its entities is in the facts")
