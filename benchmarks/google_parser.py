"""Time and check the Google parser on real pages, beside WebSearcher.

    python benchmarks/google_parser.py [DIRECTORY]

DIRECTORY holds saved pages and their labels in pages.jsonl (default ../shared/data/google). The
peer is WebSearcher 0.12.3 (GPL, a benchmark peer only).
Install it with `pip install WebSearcher==0.12.3`. Without it, only our own figures are printed.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from rankdrift.crawler.parsers.google import parse_page
from rankdrift.crawler.parsers.google.files import read_saved_page

DEFAULT_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data" / "google"
ROUNDS = 9


def measure_seconds(
    function: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> float:
    started = clock()
    function()
    return clock() - started


def report_accuracy(labels: list[dict], pages: list[bytes]) -> None:
    exact = outcomes = snippets = labelled = 0
    for label, html in zip(labels, pages, strict=True):
        page = parse_page(html)
        actual = [unquote(result.url or "") for result in page.results]
        if label["outcome"] != "ok":
            outcomes += page.outcome == label["outcome"]
        elif actual == [unquote(result["url"]) for result in label["results"]]:
            exact += 1
        else:
            print(f"differs: {label['file']}")
        for result, expected in zip(page.results, label["results"], strict=False):
            if "snippet_text" in expected:
                labelled += 1
                snippets += result.snippet == " ".join(expected["snippet_text"].split())
    with_results = sum(label["outcome"] == "ok" for label in labels)
    print(f"exact ordered lists: {exact} of {with_results}")
    print(f"other pages with their outcome: {outcomes} of {len(labels) - with_results}")
    print(f"equal snippets: {snippets} of {labelled}")


def report_speed(description: str, pages: list[bytes]) -> None:
    """Each page's least CPU time in several rounds, the parsers taking turns on the same text."""
    parsers: dict[str, Callable[[str], object]] = {
        "rankdrift": parse_page,
        "rankdrift, with citations": lambda text: parse_page(text, with_citations=True),
    }
    try:
        from WebSearcher import parse_serp
    except ImportError:
        print("WebSearcher is not installed, so there is nothing to compare with")
    else:
        parsers["WebSearcher"] = parse_serp
    best: dict[str, list[float]] = {name: [] for name in (*parsers, "rankdrift, from bytes")}
    for page in pages:
        text = page.decode()
        jobs = [lambda parse=parse, text=text: parse(text) for parse in parsers.values()]
        jobs.append(lambda page=page: parse_page(page))
        rounds = [[measure_seconds(job, time.process_time) for job in jobs] for _ in range(ROUNDS)]
        for times, column in zip(best.values(), zip(*rounds, strict=True), strict=True):
            times.append(min(column))
    print(f"median CPU time on {len(pages)} result pages {description}:")
    for name, times in best.items():
        ratio = median(times) / median(best["rankdrift"])
        print(f"  {name}: {median(times) * 1000:.2f} ms ({ratio:.1f}x)")


def report_command(label: str, path: Path) -> None:
    command = [sys.executable, "-m", "rankdrift", "parse", str(path)]
    best = min(
        measure_seconds(lambda: subprocess.run(command, capture_output=True)) for _ in range(5)
    )
    print(f"rankdrift parse, {label}: {best:.2f} s")


def main() -> None:
    directory = Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_DIRECTORY
    labels = [json.loads(line) for line in (directory / "pages.jsonl").read_bytes().splitlines()]
    pages = [read_saved_page(directory / label["file"]) for label in labels]
    report_accuracy(labels, pages)
    recent = [label["year"] >= 2024 and label["outcome"] == "ok" for label in labels]
    report_speed("from 2024 on", list(compress(pages, recent)))
    opaque_pages = map(
        read_saved_page, sorted(directory.with_name("google-goto").glob("*.html.gz"))
    )
    if opaque_pages := [page for page in opaque_pages if parse_page(page).results]:
        report_speed("with opaque links", opaque_pages)
    report_command("one page", directory / labels[-2]["file"])
    report_command(f"{len(labels)} pages", directory)


if __name__ == "__main__":
    main()
