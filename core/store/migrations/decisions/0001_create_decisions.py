"""What people said. `history` is the record; `standing` and `steps` are kept in step with it for speed."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "history",
        Column("id", Integer, primary_key=True),
        Column("uid", Text, nullable=False),  # the same in every copy of the project
        Column("step", Integer, nullable=False),  # rows of one step are undone together
        Column("action", Text, nullable=False),  # decide, undo or redo
        Column("key", Text, nullable=False),
        Column("pair", Text, nullable=False),
        Column("annotator", Text, nullable=False),
        Column("time", Text, nullable=False),
        Column("decision", Text),  # for decide: the whole record, as JSON
        Column("replaces", Integer, ForeignKey("history.id")),  # the annotator's decision that stood before
        Column("restores", Integer, ForeignKey("history.id")),  # for undo and redo: the one that stands after
        Index("history_by_step", "step"),
    )
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER history_no_{change.lower()} BEFORE {change} ON history "
            "BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END"
        )
    op.create_table(
        "standing",
        Column("key", Text, primary_key=True),
        Column("annotator", Text, primary_key=True),
        Column("history_id", Integer, ForeignKey("history.id"), nullable=False),
        Column("pair", Text, nullable=False),
        Column("relations", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("flagged", Boolean, nullable=False),
        Column("changed", Boolean, nullable=False),
        Index("standing_by_pair", "pair"),
        Index("standing_by_relations", "relations"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "steps",
        Column("annotator", Text, primary_key=True),
        Column("undone", Boolean, primary_key=True),
        Column("step", Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table("guidelines", Column("relation", Text, primary_key=True), Column("text", Text, nullable=False))
