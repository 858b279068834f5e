"""Whole documents, each stored once however many entity pairs it has."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table("documents", Column("key", Text, primary_key=True), Column("document", Text, nullable=False))
