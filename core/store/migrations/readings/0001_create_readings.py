"""The entailment model's outputs. They can be made again, so the file may be deleted."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("readings", Column("key", Text, primary_key=True), Column("numbers", LargeBinary, nullable=False))
