"""Open a ranks file in the layout that its headers have."""

from dataclasses import replace
from datetime import datetime

from rankdrift.db.imports.ranks_chunks import encode_rows, read_chunks
from rankdrift.db.imports.ranks_columns import COLUMNS
from rankdrift.db.imports.ranks_file import RanksFile, encode_ranks
from rankdrift.db.imports.ranks_layouts import LAYOUTS, TrackerLayout
from rankdrift.db.imports.ranks_trackers import ROW_NAMES, TrackerFile, find_layout
from rankdrift.errors import InputError
from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table


class RanksTable:
    """A plain ranks file, or another tracker's export."""

    def __init__(self, file: InputFile, options: TableOptions, date: datetime | None) -> None:
        """Recognize the layout of `file`. `date` applies to rows that have none."""
        columns = [replace(column, optional=column.name != "query") for column in COLUMNS]
        self.layout: TrackerLayout | None = None
        try:
            self.table = Table(file, columns, options, LAYOUTS)
            self.layout = find_layout(self.table)
        except InputError:
            # The required columns give the more specific message.
            Table(file, COLUMNS, options)
            raise
        self.tracker = TrackerFile(self.table, self.layout, options) if self.layout else None
        self.name_defaults = dict(self.tracker.name_defaults) if self.tracker else {}
        name_date = self.name_defaults.pop("date", None)
        self.date = date
        if self.tracker:
            self.table = self.tracker.table
            self.date = self.date or (None if self.tracker.has_dates else name_date)
            has_dates = self.tracker.has_dates
        else:
            if self.date or not {"position", "url"} <= self.table.headers.keys():
                date_column = replace(COLUMNS[0], optional=bool(self.date), blank=True)
                self.table = Table(file, [date_column, *COLUMNS[1:]], options)
            has_dates = "date" in self.table.headers
        if not (has_dates or self.date):
            raise InputError(
                f"{file.path} has no column 'date'. Give the day of its searches with "
                "--date YYYY-MM-DD, or map a header with --column date=HEADER."
            )

    def read_ranks(self, defaults: dict[str, str], targets: tuple[str, ...]) -> RanksFile:
        """Read the rows, with the `defaults` and `targets` that the command was given."""
        values = {
            name: value or self.name_defaults.get(name, "") for name, value in defaults.items()
        }
        sites = [self.name_defaults.get("site"), *(targets if len(targets) == 1 else ())]
        return encode_ranks(
            encode_rows(self.tracker.iter_rows(self.date), ROW_NAMES)
            if self.tracker
            else read_chunks(self.table),
            {**values, "date": self.date},
            self.table.create_error,
            site_hints=list(filter(None, sites)),
            is_single_site=bool(self.layout and self.layout.is_single_site),
        )
