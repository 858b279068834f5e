"""What to compare."""

from msgspec import Struct

from core.evaluation.truth import Against


class Request(Struct, frozen=True):
    runs: tuple[str, ...] = ()
    split: str | None = None
    against: Against = "distant"
    overlays: tuple[str, ...] = ()
    """Folders of published curves."""
    searches: tuple[str, ...] = ()
    """Each makes a slice of the bags that match it."""
    include_seen: bool = False
    """Also score what the runs learnt from, as published protocols do."""
