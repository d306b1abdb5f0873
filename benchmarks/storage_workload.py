"""Write a generated ranks file: 15 pages compete for each top 10, with 24-word snippets.

python benchmarks/storage_workload.py FILE.csv QUERIES DAYS
"""

import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random
from string import ascii_lowercase

PAGES = 15
RESULTS = 10
SNIPPET_WORDS = 24
REWRITE_PROBABILITY = 0.02  # for each snippet and day


def write_ranks(path: Path, query_count: int, day_count: int) -> None:
    rng = Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(3, 10))) for _ in range(5000)]

    def generate_text(word_count: int) -> str:
        return " ".join(rng.choices(words, k=word_count))

    def generate_page(page: int) -> str:
        host = f"www.{rng.choice(words)}.example" if page else "en.wikipedia.org"
        return f"https://{host}/wiki/{generate_text(3).replace(' ', '_')},{generate_text(7)}"

    queries = [f"{generate_text(2)} {number}" for number in range(query_count)]
    pages = [[generate_page(page) for page in range(PAGES)] for _ in queries]
    snippets = [[generate_text(SNIPPET_WORDS) for _ in range(PAGES)] for _ in queries]
    latent_ranks = [[rng.uniform(0, PAGES) for _ in range(PAGES)] for _ in queries]
    with path.open("w", encoding="utf-8") as file:
        file.write("date,query,position,url,title,snippet\n")
        for offset in range(day_count):
            day = str(date(2025, 1, 1) + timedelta(offset))
            for index, query in enumerate(queries):
                for page in range(PAGES):
                    if rng.random() < REWRITE_PROBABILITY:
                        snippets[index][page] = generate_text(SNIPPET_WORDS)
                scores = [rank + 4 * rng.random() for rank in latent_ranks[index]]
                order = sorted(range(PAGES), key=scores.__getitem__)[:RESULTS]
                file.writelines(
                    f"{day},{query},{position},{pages[index][page]},{snippets[index][page]}\n"
                    for position, page in enumerate(order, 1)
                )


if __name__ == "__main__":
    write_ranks(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
