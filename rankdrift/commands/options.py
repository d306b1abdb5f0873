"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = Path("rankdrift.db")
DEFAULT_STUDY = Path("study.toml")

Db = Annotated[
    Path, typer.Option("--db", envvar="RANKDRIFT_DB", metavar="FILE", help="The study's database.")
]
StudyFile = Annotated[Path, typer.Argument(metavar="[STUDY]", help="The study file.")]
SnapshotName = Annotated[
    str | None,
    typer.Option("--snapshot", metavar="NAME", help="Use the data as this snapshot has it."),
]
ShardOption = Annotated[
    str, typer.Option("--shard", metavar="I/N", help="Take only this machine's share of the works.")
]
Json = Annotated[bool, typer.Option("--json", help="Print every row as JSON.")]
Csv = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", help="Also write the rows to this file.")
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="Seed of shuffles and resampling.")
]

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="The files to read.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=THEIRS", help="Map a column to a header in the file."),
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", help="The text encoding, if the detected one is wrong.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Override the rows of an earlier import.")]
