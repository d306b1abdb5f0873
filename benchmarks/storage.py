"""Compare the size and speed of a rank history with DuckDB's, and with an earlier release's.

    pip install duckdb
    python benchmarks/storage.py [--release DIRECTORY] [--size QUERIES DAYS] [FILE.csv[.gz] ...]

Without files, the input is generated. DIRECTORY contains the package `rankdrift` of the release.
"""

import argparse
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from storage_workload import write_ranks
from timing import RANKDRIFT, build_script_command, measure_command


def report_command(label: str, command: list[object], output: Path | None = None) -> None:
    """Run `command`, and print its elapsed time, peak memory, CPU time and the size of `output`."""
    cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    measurement = measure_command(command)
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
    size = f", file {output.stat().st_size / 1e6:.2f} MB" if output else ""
    print(f"  {label}: {measurement}, CPU {cpu_seconds:.2f} s{size}", flush=True)


def compare_programs(ranks: Path, directory: Path, release: Path | None) -> None:
    peer_path = directory / "peer.duckdb"
    peer = build_script_command("storage_peer.py")
    report_command("DuckDB import", [*peer, "import", peer_path, ranks], peer_path)
    report_command("DuckDB drift", [*peer, "drift", peer_path])
    programs = {"current": RANKDRIFT}
    if release:
        programs["release"] = ["env", f"PYTHONPATH={release}", sys.executable, "-Pm", "rankdrift"]
    for name, program in programs.items():
        database = directory / f"{name}.db"
        option = ["--db", database]
        report_command(f"{name} import", [*program, "import", "ranks", ranks, *option], database)
        report_command(f"{name} drift", [*program, "drift", *option])
        measure_command([*program, "snapshot", "create", "s", *option])
        export = ["snapshot", "export", "s", directory / f"{name}-export.db"]
        report_command(f"{name} export", [*program, *export, *option])
        merge = ["merge", database, "--db", directory / f"{name}-merged.db"]
        report_command(f"{name} merge", [*program, *merge])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--size", nargs=2, type=int, default=(300, 334))
    arguments = parser.parse_args()
    for ranks in arguments.files or [None]:
        with TemporaryDirectory() as directory:
            path = ranks or Path(directory, "generated.csv")
            if ranks is None:
                write_ranks(path, *arguments.size)
            print(f"{path.name}, {path.stat().st_size / 1e6:.2f} MB", flush=True)
            compare_programs(path, Path(directory), arguments.release)


if __name__ == "__main__":
    main()
