"""Atomic writing of the report and its figure files."""

from pathlib import Path

from rankdrift.analysis.charts import to_bytes
from rankdrift.analysis.charts.files import Format, add_heading
from rankdrift.core.output_files import write_file
from rankdrift.db.reading import Reading
from rankdrift.db.study.settings import read_stored_study
from rankdrift.errors import InputError
from rankdrift.output_paths import check_output_paths
from rankdrift.presentation.text import format_count
from rankdrift.report.page import render_report
from rankdrift.report.sections import build_analysis_sections
from rankdrift.results import Results


def write_report(reading: Reading, results: Results, path: Path | str) -> None:
    """Write the report as one self-contained HTML file.

    Args:
        reading: The data that `results` was computed from.
        results: The result of `analyse_all`.
        path: The output file. An existing file is replaced atomically.

    Raises:
        InputError: `path` is the database or not a regular file, or its directory is missing.

    Example:
        from rankdrift.db.reading import reading
        from rankdrift.report import write_report
        from rankdrift.results import analyse_all

        with reading("rankdrift.db") as data:
            write_report(data, analyse_all(data), "report.html")
    """
    check_output_paths(reading.path, Path(path))
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} is not a regular file. Specify one, such as report.html.")
    write_file(Path(path), render_report(reading, results))


def write_figures(
    reading: Reading, results: Results, output_directory: Path | str, file_format: Format = "svg"
) -> list[Path]:
    """Write each figure of the report, with its title, to a separate file.

    Args:
        reading: The data that `results` was computed from.
        results: The result of `analyse_all`.
        output_directory: Created if it does not exist.
        file_format: "svg", "png" or "pdf".

    Returns:
        The paths of the files.

    Raises:
        InputError: A font is missing. The figures that do not need it are written first.
    """
    annotation = "Generated data" if read_stored_study(reading.connection).generated else ""
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    written_paths, errors = [], {}
    for section in build_analysis_sections(results):
        for chart in section.charts:
            path = Path(output_directory, f"{section.anchor}-{chart.name}.{file_format}")
            check_output_paths(reading.path, path)
            figure = chart.draw()
            add_heading(figure, chart.title, annotation)
            try:
                write_file(path, to_bytes(figure, file_format))
                written_paths.append(path)
            except InputError as error:
                errors[path.name] = error
    if errors:
        raise InputError(
            f"{format_count(len(written_paths), 'figure')} written, but not {', '.join(errors)}. "
            f"{next(iter(errors.values()))}"
        )
    return written_paths
