"""The parameters that several commands share."""

from os import PathLike
from typing import Annotated, Any, Literal

from core.api.commands import Option
lazy from core.config import presets
lazy from core.domain.records import SPLITS
lazy from core.formats import writing

Location = str | PathLike[str]


def model_names() -> list[str]:
    return list(presets.PRESETS)


def format_names() -> list[str]:
    return list(writing.writers())


type ProjectFolder = Annotated[Location, Option("PROJECT", "the project's folder")]
type RunName = Annotated[str, Option("RUN")]
type Annotator = Annotated[str | None, Option("NAME", "default: your user name")]
type Split = Annotated[str | None, Option(choices=SPLITS)]
type HeldOutSplit = Annotated[str | None, Option(help="default: test", choices=SPLITS)]
type Labels = Literal["distant", "corrected"]
type Against = Annotated[Literal["distant", "gold"], Option(help="gold: the file's, and blind decisions")]
type IncludeSeen = Annotated[bool, Option(help="also count pairs and texts that a run learnt from; not held-out")]
type PoolDepth = Annotated[int, Option("N", "how deep to pool each run")]
type Force = Annotated[
    bool, Option(help="also replace files that Bagwise did not write, that were edited, or that the project came from")
]

type Seed = Annotated[int | None, Option("N")]
type Epochs = Annotated[int | None, Option("N", "at most this many, in all")]
type Device = Annotated[str | None, Option("D", "auto, cpu, cuda or cuda:N")]
type Setting = Annotated[Any, Option("KEY=VALUE", "any setting, such as vectors=FILE", flag="--set", repeated=True)]
