"""Read a Parquet file. Flat columns stay in Arrow; nested ones are read as records."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa
import pyarrow.parquet as pq

from rankdrift.errors import InputError
from rankdrift.tabular.arrow import build_array
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.grid import BATCH_ROWS, Batch, ColumnSpec, format_cells
from rankdrift.tabular.records import RecordBlock, RecordFields

_RECORD_BATCH_ROWS = 2_000


class ParquetGrid:
    description = "Parquet"

    def __init__(self, file: InputFile) -> None:
        self._file = file
        try:
            with file.open() as stream:
                schema = pq.read_schema(stream)
        except (pa.ArrowException, OSError) as error:
            raise self._create_error(error) from error
        self._nested_names = [field.name for field in schema if pa.types.is_nested(field.type)]
        self._fields = RecordFields(file)
        self._fields.add_keys(name for name in schema.names if name not in self._nested_names)
        # The keys of a map, or of a list of pairs, are in the data and not in the schema.
        for _, records in (
            self._iter_record_blocks(self._nested_names) if self._nested_names else ()
        ):
            self._fields.add_records(records)
        self.head = [[".".join(path) for path in self._fields.list_paths()]]

    def iter_batches(
        self, header_index: int, specs: Mapping[int, ColumnSpec], *, allow_arrow: bool
    ) -> Iterator[Batch[int]]:
        paths = self._fields.list_paths()
        names = {index: paths[index][0] for index in specs}
        if not set(self._nested_names).isdisjoint(names.values()):
            yield from self._fields.create_batches(self._iter_record_blocks(names.values()), specs)
            return
        for rows, batch in self._iter_arrow_batches(names.values(), BATCH_ROWS):
            cells = {index: _format_array(batch[names[index]], specs[index]) for index in specs}
            if not allow_arrow:
                cells = {
                    index: [text or "" for text in texts.to_pylist()]
                    for index, texts in cells.items()
                }
            yield Batch(rows, cells)

    def _iter_record_blocks(self, names: Iterable[str]) -> Iterator[RecordBlock]:
        for rows, batch in self._iter_arrow_batches(names, _RECORD_BATCH_ROWS):
            yield rows, batch.to_pylist(maps_as_pydicts="lossy")

    def _iter_arrow_batches(
        self, names: Iterable[str], row_count: int
    ) -> Iterator[tuple[range, pa.RecordBatch]]:
        row_number = 1
        try:
            with self._file.open() as stream:
                parquet_file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
                for batch in parquet_file.iter_batches(
                    row_count, columns=list(dict.fromkeys(names))
                ):
                    yield range(row_number, row_number + len(batch)), batch
                    row_number += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise self._create_error(error) from error

    def _create_error(self, error: Exception) -> InputError:
        return InputError(f"{self._file.path} cannot be read as Parquet: {str(error).rstrip('.')}.")


def _format_array(values: pa.Array, spec: ColumnSpec) -> pa.Array:
    """Convert `values` to strings that parse unambiguously."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us", values.type.tz), safe=False)
    if any(
        has_type(values.type)
        for has_type in (
            *(pa.types.is_string, pa.types.is_large_string, pa.types.is_integer),
            *(pa.types.is_boolean, pa.types.is_timestamp, pa.types.is_date),
        )
    ):
        return values.cast(pa.string())
    return build_array(format_cells(values.to_pylist(), spec.is_numeric), pa.string())
