"""So that the queue of guessed spans need not read every sentence."""

from alembic import op
from sqlalchemy import text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index("sentences_guessed", "sentences", ["key"], sqlite_where=text("guessed"))
