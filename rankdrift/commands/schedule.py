"""`rankdrift schedule`."""

import os
import re
import shlex
import sys
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.alerts import URL_VARIABLE, read_urls
from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, ShardOption, StudyFile
from rankdrift.core.search_console import CREDENTIALS_VARIABLE
from rankdrift.errors import InputError
from rankdrift.terminal import print_notice, print_output
lazy from rankdrift.crawler.credentials import KEY_VARIABLES
lazy from rankdrift.crawler.planning.plan import Shard
lazy from rankdrift.crawler.stages import load_crawl_study

# Settings that a crawl reads from the environment. A scheduler does not set them.
_SETTING_VARIABLES = (
    *("RANKDRIFT_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "XDG_STATE_HOME", "SQLITE_TMPDIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
)


@dataclass(frozen=True)
class _Job:
    command: list[str]
    directory: Path
    log_path: Path
    key_file: Path | None
    start_time: time
    environment: dict[str, str]


def run_schedule(
    study: StudyFile = DEFAULT_STUDY,
    db: Db = DEFAULT_DB,
    shard: ShardOption = "1/1",
    systemd: Annotated[
        bool, typer.Option("--systemd/--cron", help="A systemd service and timer, or a cron line.")
    ] = False,
    at: Annotated[
        datetime | None,
        typer.Option(
            "--at", formats=["%H:%M"], metavar="HH:MM", help="Local time. [default: near noon UTC]"
        ),
    ] = None,
) -> None:
    """Print a cron line, or a systemd service and timer, that runs the study every day.

    A daily run fetches only what is due. Nothing is installed.
    """
    settings = load_crawl_study(study)
    source = settings.search.source
    environment, proxy_variables = _read_environment(uses_browser=source == "browser")
    secret_variables = [*KEY_VARIABLES.get(source, ()), *proxy_variables]
    if settings.search_console:
        secret_variables.append(CREDENTIALS_VARIABLE)
    if read_urls():
        secret_variables.append(URL_VARIABLE)
    db = db.absolute()
    if not db.parent.is_dir():
        raise InputError(f"There is no directory {db.parent} for --db {db.name}.")
    arguments = ["run", str(study.absolute()), "--db", str(db)]
    if Shard.parse(shard).count > 1:
        arguments += ["--shard", shard]
    job = _Job(
        # -P prevents modules in the working directory from shadowing libraries.
        [sys.executable, "-P", "-m", "rankdrift", *arguments],
        directory=Path.cwd(),
        log_path=Path(f"{db}.log"),
        key_file=Path.home() / ".config" / "rankdrift" / "keys" if secret_variables else None,
        start_time=at.time() if at else _get_default_time(db),
        environment=environment,
    )
    for token in (*job.command, str(job.directory), str(job.key_file), *environment.values()):
        if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", token):
            raise InputError(f"{token!r} contains a control character or invalid byte. Rename it.")

    if systemd:
        name = f"rankdrift-{_hash_path(db):08x}"
        print_output(_format_systemd_units(job, name))
        print_notice(
            "Save the two files, then: systemctl --user daemon-reload && systemctl --user enable "
            f"--now {name}.timer\nTo have it run while you are logged out: loginctl enable-linger"
        )
    else:
        print_output(_format_cron_line(job))
        print_notice(f"Add this line with `crontab -e`. Each run's output goes to {job.log_path}.")
    for variable in secret_variables:
        value = (
            "'...'" if variable == URL_VARIABLE else "..."
        )  # The shell would interpret a URL's &.
        print_notice(
            f"A scheduled run does not see your shell's variables. Put the line "
            f"{variable}={value} in {job.key_file}, and make it private with chmod 600."
        )


def _read_environment(*, uses_browser: bool) -> tuple[dict[str, str], list[str]]:
    """Return the variables to pass to the job, and the names of those that contain a password."""
    environment = {
        name: value
        for name, value in sorted(os.environ.items())
        if value and (name.upper() in _SETTING_VARIABLES or (name == "PATH" and uses_browser))
    }
    secret_names = [
        name for name, value in environment.items() if "PROXY" in name.upper() and "@" in value
    ]
    for name in secret_names:
        del environment[name]
    return environment, secret_names


def _hash_path(db: Path) -> int:
    return zlib.crc32(bytes(db))


def _get_default_time(db: Path) -> time:
    """Return a local time shortly after 12:00 UTC, so that a DST change skips no UTC day.

    The minute is derived from `db`, to spread the load of different users.
    """
    return datetime.now(UTC).replace(hour=12, minute=_hash_path(db) % 60).astimezone().time()


def _format_cron_line(job: _Job) -> str:
    steps = [f"cd {shlex.quote(str(job.directory))}", shlex.join(job.command)]
    for name, value in job.environment.items():
        steps.insert(-1, f"export {name}={shlex.quote(value)}")
    if job.key_file:
        key_file = shlex.quote(str(job.key_file))
        steps.insert(1, f"if [ -f {key_file} ]; then set -a; . {key_file}; fi")
    command = f"( {' && '.join(steps)} ) >> {shlex.quote(str(job.log_path))} 2>&1"
    # Cron ends a command at an unescaped %, even inside quotes. The empty quotes prevent a
    # backslash in a path from escaping the next character.
    command = command.replace("\\", "\\''").replace("%", "\\%")
    return f"{job.start_time.minute} {job.start_time.hour} * * * {command}"


def _escape_systemd_string(text: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", text)


def _format_systemd_units(job: _Job, name: str) -> str:
    program, *arguments = map(_escape_systemd_string, job.command)
    tokens = [program, *(argument.replace("$", "$$") for argument in arguments)]
    lines = [
        f"# ~/.config/systemd/user/{name}.service",
        "[Unit]",
        "Description=Crawl and analyse a rankdrift study",
        "",
        "[Service]",
        "Type=oneshot",
        f"WorkingDirectory={job.directory}/",
        *(
            f'Environment="{variable}={_escape_systemd_string(value)}"'
            for variable, value in job.environment.items()
        ),
        *([f"EnvironmentFile=-{job.key_file}"] if job.key_file else []),
        "ExecStart=" + " ".join(f'"{token}"' for token in tokens),
        "",
        f"# ~/.config/systemd/user/{name}.timer",
        "[Unit]",
        "Description=Run a rankdrift study every day",
        "",
        "[Timer]",
        f"OnCalendar=*-*-* {job.start_time:%H:%M}:00",
        "Persistent=true",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    return "\n".join(lines).replace("%", "%%")
