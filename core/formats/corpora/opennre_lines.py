"""OpenNRE's JSON lines. Every other reader gives its fields, which `core.formats.opennre` checks."""

from core.domain.records import Row
from core.formats import opennre
from core.formats.format import Format, Layout
from core.formats.writing import Writer


class OpenNREWriter(Writer):
    suffix = ".jsonl"
    most_entities = 3

    def write(self, row: Row) -> None:
        self.stream.write(opennre.write(row, for_training=row.split == "train"))


FORMAT = Format(
    layouts=[
        Layout(
            "OpenNRE JSON lines",
            lambda record: {"h", "t"} <= record.keys() and not isinstance(record["h"], str),
            lambda record, remark: [record],
        )
    ],
    writers={"opennre": OpenNREWriter},
)
