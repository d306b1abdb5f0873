"""Write the generated inputs of commands.py into the current directory.

python benchmarks/workloads.py SCALE
"""

import sys
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from random import Random

from drift_history import generate
from pageview_crawl import START

from rankdrift.analysis.clicks import generate_log
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.crawler.parsers.google import describe_page

PAGE = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "google" / "desktop.html"
MONTHS = [f"2024-{month:02}" for month in range(1, 7)]
DAYS = [START + timedelta(offset) for offset in range(100)]


def generate_works(scale: int, rng: Random) -> Iterator[str]:
    yield "title,start"
    yield from (f"Work {number},{START}" for number in range(200 * scale))


def generate_queries(scale: int, rng: Random) -> Iterator[str]:
    yield "text"
    yield from (f"query {number}" for number in range(100 * scale))


def generate_sales(scale: int, rng: Random) -> Iterator[str]:
    yield "date,title,store,sales"
    for day in DAYS:
        for row in range(1000 * scale):
            yield f"{day},Work {row // 5} (1),store {row % 5},{rng.randrange(300)}"


def generate_ranks(scale: int, rng: Random) -> Iterator[str]:
    yield "date,query,position,url,title,snippet"
    for day in DAYS:
        for query in range(100 * scale):
            for position, site in enumerate(rng.sample(range(15), 10), 1):
                page = f"https://site{site}.example/{query},Page {query} of site {site}"
                snippet = f"About {query} on site {site} in {day:%B}. " * 4
                yield f"{day},query {query},{position},{page},{snippet}"


def generate_performance(scale: int, rng: Random) -> Iterator[str]:
    yield "date,query,page,clicks,impressions,ctr,position"
    for day in DAYS:
        for query in range(1000 * scale):
            position, clicks = 1 + query % 20 + rng.random(), rng.randrange(20)
            yield f"{day},query {query},https://example.org/{query},{clicks},100,,{position:.2f}"


def generate_articles(scale: int, rng: Random) -> Iterator[str]:
    yield "date,query,position,url"
    for number in range(200 * scale):
        for month in MONTHS:
            url = f"https://en.wikipedia.org/wiki/Article_{number}"
            yield f"{month}-15,article {number},{rng.randint(1, 6)},{url}"


def write_dumps(scale: int, rng: Random) -> None:
    for month in MONTHS:
        with Path(f"clickstream-enwiki-{month}.tsv").open("w", encoding="utf-8") as file:
            for number in range(50_000 * scale if month == MONTHS[0] else 200 * scale):
                file.write(f"other-search\tArticle_{number}\texternal\t{rng.randint(10, 999)}\n")
                file.write(f"Index\tArticle_{number}\tlink\t{rng.randint(10, 999)}\n")


def main(scale: int) -> None:
    for table in (
        generate_works,
        generate_queries,
        generate_sales,
        generate_ranks,
        generate_performance,
        generate_articles,
    ):
        name = table.__name__.removeprefix("generate_")
        with Path(f"{name}.csv").open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in table(scale, Random(0)))
    write_dumps(scale, Random(0))
    panel = generated_panel(2027, works=43 * scale, rank_effect=0.5)
    panel.drop(columns="true_sales").to_csv("panel.csv", index=False)

    log = generate_log(100_000 * scale, seed=2)
    log.events.astype({"clicked": int}).to_csv("clicks.csv", index=False)
    log.events.drop(columns="clicked").to_csv("impressions.csv", index=False)
    log.items.to_csv("items.csv", index=False)

    generate(Path("history.db"), 100 * scale, 365)
    Path("pages").mkdir()
    page = PAGE.read_text(encoding="utf-8")
    query = describe_page(page).query
    for number in range(20 * scale):
        Path("pages", f"{number}.html").write_text(page.replace(query, f"q{number}"), "utf-8")


if __name__ == "__main__":
    main(int(sys.argv[1]))
