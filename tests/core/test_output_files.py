import os
import subprocess
import sys

import pandas as pd
import pytest

from rankdrift.core import output_files
from rankdrift.core.output_files import open_output, write_file
from rankdrift.errors import StorageError
from rankdrift.spreadsheet import write_csv
from support.full_disk import limit_file_size


@pytest.fixture(params=["unnamed", "named"])
def path(request, tmp_path, monkeypatch):
    """An output file, written with and without `O_TMPFILE`."""
    if request.param == "named":
        monkeypatch.setattr(output_files, "_open_unnamed_file", lambda directory: None)
    return tmp_path / "out.csv"


def test_failed_write_keeps_earlier_file(path):
    path.write_text("earlier")
    with pytest.raises(StorageError, match=r"out\.csv .* unchanged"), limit_file_size(100_000):
        write_csv(pd.DataFrame({"number": range(50_000)}), path)
    assert path.read_text() == "earlier"
    assert list(path.parent.iterdir()) == [path]


def test_interrupted_write_creates_nothing(path):
    with pytest.raises(KeyboardInterrupt), open_output(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert not list(path.parent.iterdir())


def test_replacement_keeps_permissions_and_symbolic_link(path):
    path.touch(mode=0o600)
    link = path.with_name("link.csv")
    link.symlink_to(path)
    write_file(link, "新")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("新".encode(), 0o600)


def test_exclusive_write_keeps_file_created_concurrently(path):
    with pytest.raises(FileExistsError), open_output(path, overwrite=False):
        path.write_text("other process")
    assert path.read_text() == "other process"
    path.unlink()
    write_file(path, "new", overwrite=False)
    assert [entry.read_text() for entry in path.parent.iterdir()] == ["new"]


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs O_TMPFILE")
def test_killed_write_leaves_no_file(tmp_path):
    program = """import os, pathlib
from rankdrift.core.output_files import open_output
with open_output(pathlib.Path("out.csv")) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -9
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe_is_written_directly(path):
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_csv(pd.DataFrame({"a": [1]}), path)
        assert reader.read() == b"\xef\xbb\xbfa\r\n1\r\n"
