"""RESIDE's files: one JSON object that gives each entity its types, or each relation its aliases."""

from pathlib import Path

from core.domain.accents import composed, decomposed
from core.domain.errors import BadRow, FileError
from core.formats.json_file import MAX_WHOLE, shaped
from core.formats.lines import TextFile, json_value

_COARSE = {"per": "person", "org": "organization", "gpe": "location", "loc": "location", "fac": "building"}


def read_lists(path: Path) -> dict[str, list[str]]:
    """Each name is there with its accents in either form, since the corpus may have the other."""
    try:
        lists = shaped(json_value(TextFile(path).read_checked(MAX_WHOLE)), dict[str, list[str]])
    except BadRow as cause:
        raise FileError(path, f"expected one JSON object that maps each name to a list of texts: {cause}") from None
    return {form(name): texts for name, texts in lists.items() for form in (composed, decomposed)} | lists


def coarse_type(name: str) -> str:
    """FIGER's /location/city and spaCy's GPE are both a location."""
    name = name.strip("/").partition("/")[0].lower()
    return _COARSE.get(name, name)
