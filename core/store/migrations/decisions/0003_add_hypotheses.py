"""The hypotheses that the user wrote for the entailment model."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table("hypotheses", Column("relation", Text, primary_key=True), Column("text", Text, nullable=False))
