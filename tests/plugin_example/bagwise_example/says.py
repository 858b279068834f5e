"""Reads and writes records such as {"says": TEXT, "fact": [HEAD, RELATION, TAIL]}."""

from bagwise.plugins import Format, Layout, ListWriter, having, shaped


def convert(record, remark):
    """Give OpenNRE's fields for each row that the record holds."""
    head, relation, tail = shaped(record.get("fact"), tuple[str, str, str])
    yield {"text": record.get("says"), "h": {"name": head}, "t": {"name": tail}, "relation": relation}


class SaysWriter(ListWriter):
    lacks = "offsets and ids"

    def record(self, row):
        head, tail = row.mentions
        return {"says": row.text, "fact": [head.name, row.label, tail.name]}


FORMAT = Format(layouts=[Layout("Says", having("says", "fact"), convert)], writers={"says": SaysWriter})
