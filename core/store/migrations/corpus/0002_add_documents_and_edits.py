"""Whole documents, and what lets a corpus be edited and replaced."""

from alembic import op
from sqlalchemy import Boolean, Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table("documents", Column("key", Text, primary_key=True), Column("document", Text, nullable=False))
    op.create_table(  # sentences that were decided, and are not in the corpus now
        "removed",
        Column("key", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("text", "mentions")),
    )
    op.add_column("sentences", Column("guessed", Boolean))
    op.add_column("rows", Column("spelling", Text))  # the file's, where the label has been renamed or read as NA
