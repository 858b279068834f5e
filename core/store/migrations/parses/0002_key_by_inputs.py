"""Trees with all that they were made from. Those in `trees` stay, for machines that have no parser."""

from alembic import op
from sqlalchemy import Boolean, Column, Index, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "parses",
        Column("key", Text, primary_key=True),
        Column("parser", Text, primary_key=True),
        Column("words", Text, primary_key=True),
        Column("tagged", Boolean, primary_key=True),
        Column("token_lengths", Text),  # as the corpus has them, '' for none, and NULL if a span was corrected
        Column("tree", Text, nullable=False),
        Index("parses_by_parser", "parser", "key", "token_lengths"),
    )
