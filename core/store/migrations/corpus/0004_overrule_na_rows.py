"""A row that says NA of a sentence that has a relation takes that relation. Opening the project finds such rows."""

from alembic import op
from sqlalchemy import Boolean, Column, text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("rows", Column("overruled", Boolean))
    op.create_index("rows_overruled", "rows", ["bag_id"], sqlite_where=text("overruled"))
    op.execute(
        """INSERT INTO meta SELECT 'stale', '' WHERE EXISTS (
               SELECT 1 FROM rows related CROSS JOIN rows none ON none.sentence_id = related.sentence_id
               WHERE related.label != 'NA' AND none.label = 'NA')"""
    )
