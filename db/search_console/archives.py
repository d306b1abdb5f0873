"""The files of an export: the members of a zip, a directory's CSV files, or one file."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile

_TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz")
_MAX_ARCHIVE_BYTES = 512 * 1024**2
_UTF8_NAME_FLAG = 0x800


class MemoryFile(InputFile):
    """An input file with the bytes `content`. `path` appears only in messages."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.size, self._content = path, len(content), content
        self.name = path.name.encode(errors="replace").decode()

    def open(self) -> io.BytesIO:
        return io.BytesIO(self._content)


def bundle_files(directory: Path, files: Sequence[InputFile]) -> InputFile:
    """Return a zip of `files`, named after `directory`. Equal files give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in sorted({file.name: file for file in files}.items()):
            with file.open() as stream:
                archive.writestr(zipfile.ZipInfo(name), stream.read())
    bundle = MemoryFile(directory, buffer.getvalue())
    bundle.name = directory.resolve().name.encode(errors="replace").decode()
    return bundle


def bundle_directory(directory: Path) -> InputFile:
    """Return a zip of the CSV files in `directory`, or raise InputError if it has none."""
    paths = [path for path in directory.iterdir() if _is_table_name(path.name) and path.is_file()]
    if not paths:
        raise InputError(f"{directory} has no CSV files. Specify the files to import.")
    return bundle_files(directory, list(map(InputFile, paths)))


def list_members(file: InputFile) -> list[InputFile]:
    """Return the CSV files in the zip `file`, or `[file]` if it is a workbook or not a zip."""
    with file.open() as stream:
        if stream.read(2) != b"PK":
            return [file]
        try:
            archive = zipfile.ZipFile(stream)
            entries = [
                entry
                for entry in archive.infolist()
                if _is_table_name(PurePosixPath(entry.filename).name)
            ]
            file.check_size(sum(entry.file_size for entry in entries), _MAX_ARCHIVE_BYTES)
            return [
                MemoryFile(file.path / _decode_name(entry).lstrip("/"), archive.read(entry))
                for entry in entries
            ] or [file]
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise InputError(f"{file.path} cannot be read as a zip file: {error}.") from error


def _is_table_name(name: str) -> bool:
    return name.lower().endswith(_TABLE_SUFFIXES) and not name.startswith((".", "~$"))


def _decode_name(entry: zipfile.ZipInfo) -> str:
    """Return the name of `entry`. Some archivers write UTF-8 without setting its flag."""
    if entry.flag_bits & _UTF8_NAME_FLAG:
        return entry.filename
    return entry.filename.encode("cp437", "replace").decode(errors="replace")
