"""A clock on every row, by which copies of a project agree on what came last; and renamed relations."""

from datetime import datetime

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run = op.get_bind().exec_driver_sql
    for table in ("history", "marks"):
        op.add_column(table, Column("clock", Integer))
        clock, clocks = 0, []
        for id_, time in run(f"SELECT id, time FROM {table} ORDER BY id").all():
            clock = max(clock + 1, round(datetime.fromisoformat(time).timestamp() * 1000) * 1000)
            clocks.append((clock, id_))
        guard = run("SELECT sql FROM sqlite_master WHERE name = ?", (f"{table}_no_update",)).scalar_one()
        run(f"DROP TRIGGER {table}_no_update")
        if clocks:
            run(f"UPDATE {table} SET clock = ? WHERE id = ?", clocks)
        run(guard)
        op.create_index(f"{table}_by_uid", table, ["uid"], unique=True)
        op.create_index(f"{table}_by_clock", table, ["clock"])
    op.create_index("history_by_key", "history", ["key", "annotator", "clock"])
    op.add_column("standing", Column("clock", Integer))
    run("UPDATE standing SET clock = (SELECT clock FROM history WHERE id = history_id)")
    op.create_table("renames", Column("old", Text, primary_key=True), Column("new", Text, nullable=False))
