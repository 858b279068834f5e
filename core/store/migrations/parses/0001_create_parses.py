"""Dependency trees made by a parser. They can be made again, so the file may be deleted."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("trees", Column("key", Text, primary_key=True), Column("tree", Text, nullable=False))
