"""Set up this checkout, then run the demo or the tests. It needs only Python 3.15 or newer.

    python3 start.py demo [DIR]
    python3 start.py test [PYTEST ARGUMENTS]

Packages go in .venv, at the versions in constraints.txt. A Chromium is installed only if none is
found.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
LOCK_FILE = ROOT / "constraints.txt"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
FIND_BROWSER = "from rankdrift.crawler.browser.executable import find_browser; find_browser()"


def run_command(*command: object, quiet: bool = False) -> bool:
    """Run `command`, and return whether it exited with 0."""
    output = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.run(list(map(str, command)), stdout=output, stderr=output).returncode == 0


def install_apt_packages(*packages: str) -> bool:
    """Install `packages` if running as root, as in a container. Return whether that succeeded."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    run_command("apt-get", "update", "-qq")
    return run_command("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)


def create_venv() -> None:
    if PYTHON.exists() and run_command(PYTHON, "-m", "pip", "--version", quiet=True):
        return
    command = (sys.executable, "-m", "venv", VENV)
    if not (
        run_command(*command) or (install_apt_packages("python3-venv") and run_command(*command))
    ):
        sys.exit("Python cannot make a virtual environment. On Debian, install python3-venv.")


def install_packages(extras: str) -> None:
    requirements = (ROOT / "pyproject.toml").read_bytes() + LOCK_FILE.read_bytes()
    version = hashlib.sha256(requirements + bytes(ROOT)).hexdigest()
    marker = VENV / "rankdrift-installed"
    if marker.exists() and marker.read_text() in (version + extras, version + "[dev]"):
        return
    print("Installing packages in .venv. The first time takes a few minutes.", file=sys.stderr)
    options = ("--quiet", "--constraint", LOCK_FILE, "--editable", f"{ROOT}{extras}")
    if not run_command(PYTHON, "-m", "pip", "install", *options):
        sys.exit("pip could not install the packages.")
    marker.write_text(version + extras)


def install_browser() -> None:
    def is_browser_installed() -> bool:
        return run_command(PYTHON, "-c", FIND_BROWSER, quiet=True)

    if is_browser_installed() or (install_apt_packages("chromium") and is_browser_installed()):
        return
    if not run_command(PYTHON, "-m", "playwright", "install", "--with-deps", "chromium"):
        sys.exit("No Chromium could be installed. Install Chromium or Chrome, and try again.")


def main(task: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036 (this check reports it)
        sys.exit("rankdrift needs Python 3.15 or newer.")
    if task not in ("demo", "test"):
        sys.exit(__doc__)
    create_venv()
    install_packages("[dev]" if task == "test" else "")
    install_browser()
    if task == "demo":
        return subprocess.run([PYTHON, "-m", "rankdrift", "demo", *arguments]).returncode
    # For the tests of --attended (Xvfb), the printed report (pdftotext) and Japanese charts.
    if (
        not all(map(shutil.which, ("Xvfb", "pdftotext")))
        or not Path("/usr/share/fonts/opentype/noto").is_dir()
    ):
        install_apt_packages("xvfb", "xauth", "fonts-noto-cjk", "poppler-utils")
    tests = [PYTHON, "-m", "pytest", "--numprocesses=auto", *arguments]
    return subprocess.run(tests, cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
