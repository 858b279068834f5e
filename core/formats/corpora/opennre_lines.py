"""OpenNRE's JSON lines. Every other reader gives its fields, which `core.formats.opennre` checks."""

from core.domain.records import Row
from core.formats import opennre
from core.formats.json_file import Layout
from core.formats.writing import Writer


class OpenNREWriter(Writer):
    suffix, most_entities = ".jsonl", 3

    def write(self, row: Row) -> None:
        self.stream.write(opennre.write(row, for_training=row.split == "train"))


LAYOUTS = [
    Layout(
        "OpenNRE JSON lines",
        lambda record: {"h", "t"} <= record.keys() and not isinstance(record["h"], str),
        lambda record, remark: [record],
    )
]
WRITERS = {"opennre": OpenNREWriter}
