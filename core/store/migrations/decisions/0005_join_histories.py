"""One history for every kind of work. The other tables are derived from it, when the project is next opened."""

from pathlib import Path

from alembic import op
from msgspec import MsgspecError
from sqlalchemy import Boolean, Column, Index, Integer, Text, text

from core.domain.errors import Damaged
from core.store import released
from core.store.backup import own_backup
from core.store.entries import Entry
from core.store.salvaging import Contents

revision = "0005"
down_revision = "0004"


def _entries() -> list[Entry]:
    bind = op.get_bind()
    run = bind.exec_driver_sql
    path = Path(bind.engine.url.database or "")
    decisions = list(map(released.DecisionRow._make, run(released.DECISION_ROWS)))
    marks = list(map(released.MarkRow._make, run(released.MARK_ROWS)))
    texts = released.Texts(*({name: value for name, value in run(sql)} for sql in released.TEXT_ROWS))  # noqa: C416
    if not (decisions or marks or any(texts)):  # a new file, perhaps one that is being restored
        return []
    # Damage that was upgraded could no longer be told from the backup.
    kept = Contents(own_backup(path.parent)).rows
    if set(kept["history"].values()).difference(decisions) or set(kept["marks"].values()).difference(marks):
        raise Damaged(path, "it lacks decisions that its backup has, or has them otherwise")
    undoable = set(run("SELECT uid FROM steps JOIN history ON id = steps.step").scalars())
    try:
        return released.work_entries(decisions, marks, undoable) + released.project_entries(path.parent, texts)
    except MsgspecError, TypeError:
        raise Damaged(path, "a decision cannot be read") from None


def upgrade() -> None:
    entries = _entries()
    for table in ("standing", "steps", "history", "marks", "guidelines", "hypotheses", "renames"):
        op.drop_table(table)

    op.create_table(
        "history",
        Column("id", Integer, primary_key=True),
        Column("uid", Text, nullable=False),
        Column("clock", Integer, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("step", "kind", "subject", "about")),
        Column("value", Text),
        *(Column(name, Text, nullable=False) for name in ("annotator", "time", "replaces", "settles", "seat")),
        Index("history_by_uid", "uid", unique=True),
        Index("history_by_clock", "clock"),
        Index("history_by_step", "step"),
        Index("history_by_kind", "kind"),
        Index("history_by_subject", "subject"),
        Index("history_own_steps", "id", sqlite_where=text("uid = step AND seat != ''")),
    )
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER history_no_{change.lower()} BEFORE {change} ON history "
            "BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END"
        )
    if entries:
        op.get_bind().exec_driver_sql(f"INSERT INTO history VALUES (NULL{', ?' * 12})", entries)
    op.create_table(
        "standing",
        Column("item", Text, primary_key=True),
        Column("entry_id", Integer, primary_key=True),
        Column("is_settled", Boolean, nullable=False),
        Column("person", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("clock", Integer, nullable=False),
        # The rest is set for decisions.
        Column("pair", Text),
        Column("relations", Text),
        Column("outcome", Text),
        Column("flagged", Boolean),
        Column("changed", Boolean),
        Index("standing_by_pair", "pair"),
        Index("standing_by_kind", "kind", "relations"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "moves",
        Column("old", Text, primary_key=True),
        Column("new", Text, nullable=False),
        Column("pair", Text, nullable=False),
        Index("moves_by_new", "new"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "people",
        Column("person", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("clock", Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute("CREATE TABLE state (name TEXT PRIMARY KEY, value)")
