"""Verdicts on facts, and the causes that errors are tagged with. Append-only, like decisions."""

from alembic import op
from sqlalchemy import Column, Index, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "marks",
        Column("id", Integer, primary_key=True),
        Column("uid", Text, nullable=False),
        Column("kind", Text, nullable=False),  # verdict or tag
        Column("step", Integer, nullable=False),
        Column("pair", Text),
        Column("about", Text),  # a verdict's relation, or a tag's run
        Column("value", Text),  # NULL clears
        Column("undoes", Integer),  # set, in place of the three above, on a row that takes a step back
        Column("annotator", Text, nullable=False),
        Column("time", Text, nullable=False),
        Index("marks_by_step", "step"),
        Index("marks_by_undoes", "undoes"),
    )
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER marks_no_{change.lower()} BEFORE {change} ON marks "
            "BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END"
        )
