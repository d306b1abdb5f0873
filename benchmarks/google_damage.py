"""How often a damaged Google page is misread, rather than refused or read as before.

    python benchmarks/google_damage.py [DIRECTORY] [TRIALS]

DIRECTORY holds saved pages (default ../shared/data/google). Each page with results is damaged
TRIALS times (default 200) in each way that tests/support/page_corruption.py knows.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from rankdrift.crawler.parsers.google import parse_page
from rankdrift.crawler.parsers.google.files import find_saved_pages, read_saved_page
from rankdrift.presentation.text import format_table

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.page_corruption import (  # noqa: E402
    CORRUPTIONS,
    PageCorruptor,
    classify_parse_error,
    get_wikipedia_state,
)

GROUPS = ("with records", "without")
COUNTS = ("trials", "wrong list", "with Wikipedia", "false absent")


def run_trials(path: Path, trials: int) -> Counter[tuple[str, str, str]]:
    html = read_saved_page(path)
    page = parse_page(html)
    group = GROUPS[b"/about-this-result?" not in html]
    has_article = get_wikipedia_state(page, page) == "ranked"
    corruptor = PageCorruptor(html, random.Random(f"benchmark {path.name}"))
    counts: Counter[tuple[str, str, str]] = Counter()
    for kind in CORRUPTIONS * (trials if page.results else 0):
        corrupted = parse_page(kind(corruptor))
        is_absent = has_article and get_wikipedia_state(page, corrupted) == "absent"
        actual = (True, classify_parse_error(page, corrupted) is not None, has_article, is_absent)
        counts.update({(group, kind.__name__, n): x for n, x in zip(COUNTS, actual, strict=True)})
    return counts


def main() -> None:
    directory = (
        Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT.parent / "shared" / "data" / "google"
    )
    trials = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    with ProcessPoolExecutor() as pool:
        each = pool.map(partial(run_trials, trials=trials), find_saved_pages([directory]))
        counts = sum(each, Counter())
    rows = [
        (group, kind.__name__, *(f"{counts[group, kind.__name__, name]:,}" for name in COUNTS))
        for group in GROUPS
        for kind in CORRUPTIONS
    ]
    print(format_table(["pages", "damage", *COUNTS], rows, "llrrrr"))


if __name__ == "__main__":
    main()
