"""`rankdrift init`."""

import shlex
from importlib.resources import files

from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, StudyFile
from rankdrift.core import clock
from rankdrift.core.output_files import write_file
from rankdrift.errors import InputError
from rankdrift.terminal import print_output


def run_init(study: StudyFile = DEFAULT_STUDY, db: Db = DEFAULT_DB) -> None:
    """Write a commented study file. The database is created by the first crawl or import."""
    template = files("rankdrift").joinpath("study_template.toml").read_bytes()
    try:
        write_file(study, template, overwrite=False)
    except FileExistsError as error:
        raise InputError(f"{study} already exists. Edit it, or specify another file.") from error
    year = clock.get_utc_date().year - 1
    study_argument = "" if study == DEFAULT_STUDY else f" {shlex.quote(str(study))}"
    print_output(
        f"Wrote {study}. In it:\n"
        "1. Give your contact address.\n"
        '2. Choose a search source: a service, or "none" for pages that you save yourself. '
        "Google's terms and robots.txt disallow automated queries, so the browser is at your own "
        "risk.\n"
        "Then, to test whether rank changes visits to Wikipedia, with open data only:\n"
        f"  rankdrift discover{study_argument} --since {year}-01-01 --until {year}-12-31 "
        "-o works.csv\n"
        "  rankdrift import works works.csv\n"
        f"  rankdrift run{study_argument}\n"
        "If you have sales figures or a chart, add them with `rankdrift import sales`."
    )
