"""The imported corpus. Lists and records are stored as JSON text."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("meta", Column("name", Text, primary_key=True), Column("value", Text, nullable=False))
    op.create_table(
        "sources",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("format", Text, nullable=False),
        Column("time", Text, nullable=False),
    )
    op.create_table(
        "problems",
        Column("source_id", Integer, ForeignKey("sources.id"), nullable=False),
        Column("line", Integer, nullable=False),
        Column("cause", Text, nullable=False),
        Column("kept", Boolean, nullable=False),
    )
    op.create_table(
        "bags",
        Column("id", Integer, primary_key=True),
        Column("split", Text, nullable=False),
        Column("pair", Text, nullable=False),
        Column("mentions", Text, nullable=False),  # of its first sentence, for the entities' names
        Column("labels", Text, nullable=False, server_default="[]"),
        Column("size", Integer, nullable=False, server_default="0"),
        Index("bags_by_pair", "pair", "split", unique=True),
        Index("bags_by_split", "split"),
    )
    op.create_table(
        "sentences",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False),
        Column("split", Text, nullable=False),
        Column("bag_id", Integer, ForeignKey("bags.id"), nullable=False),
        Column("text", Text, nullable=False),
        Column("mentions", Text, nullable=False),
        Column("token_lengths", Text),
        Column("tree", Text),
        Index("sentences_by_key", "key", "split", unique=True),
        Index("sentences_by_bag", "bag_id", "key"),
    )
    op.create_table(
        "rows",
        Column("id", Integer, primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), nullable=False),
        Column("bag_id", Integer, nullable=False),  # repeated here so that filters need one index alone
        Column("source_id", Integer, ForeignKey("sources.id"), nullable=False),
        Column("line", Integer, nullable=False),
        Column("label", Text, nullable=False),
        Column("own_id", Text),
        Column("gold", Text),
        Column("mentions", Text),  # only where names or types differ from the sentence's
        Column("extra", Text),
        Index("rows_by_sentence", "sentence_id", "label"),
        Index("rows_by_label", "label", "sentence_id", "bag_id"),
        Index("rows_by_own_id", "own_id", "sentence_id", sqlite_where=text("own_id IS NOT NULL")),
    )
    op.create_table(
        "leaks",
        Column("pair", Text, primary_key=True),
        Column("mentions", Text, nullable=False),
        Column("splits", Text, nullable=False),
        Column("shared_sentences", Integer, nullable=False),
    )
    op.execute("CREATE VIRTUAL TABLE search USING fts5(text, content='', columnsize=0)")
