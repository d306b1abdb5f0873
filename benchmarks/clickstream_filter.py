"""Filter a generated 100 MB gzipped dump for 200 articles, against chunked `pandas.read_csv`.

Each step is a process of its own, so that its peak memory is its own.
"""

import gzip
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import build_script_command
lazy import pandas as pd

lazy from rankdrift.db.clickstream.dump import filter_dump

DUMP_BYTES = 100_000_000
TITLES = [f"Generated_article_{number}" for number in range(200)]


def generate_dump(path: Path) -> None:
    """Write one gzip member of 500,000 random lines repeatedly, until the file has DUMP_BYTES."""
    generator = random.Random(0)
    words = ["".join(generator.choices("aeioubdklmnprst", k=6)) for _ in range(3000)]
    titles = [*TITLES, *("_".join(generator.choices(words, k=3)) for _ in range(200_000))]
    lines = [
        f"other-search\t{title}\texternal\t" if index % 3 else f"{titles[-index]}\t{title}\tlink\t"
        for index, title in enumerate(generator.choices(titles, k=200_000))
    ]
    lines += [
        f"{prev}\t{curr}\tlink\t"
        for prev, curr in zip(
            *(generator.choices(titles, k=300_000) for _ in range(2)), strict=True
        )
    ]
    text = "".join(f"{line}{int(10 * generator.paretovariate(1.2))}\n" for line in lines)
    member = gzip.compress(text.encode(), 6)
    with path.open("wb") as file:
        while file.tell() < DUMP_BYTES:
            file.write(member)


def filter_with_rankdrift(path: Path) -> int:
    with path.open("rb") as stream:
        lines, _ = filter_dump(stream, [title.replace("_", " ") for title in TITLES])
    return sum(line[3] for line in lines)


def filter_with_pandas(path: Path) -> int:
    chunks = pd.read_csv(
        path,
        sep="\t",
        names=["prev", "curr", "type", "n"],
        quoting=3,
        na_filter=False,
        chunksize=200_000,
    )
    return sum(int(chunk["n"][chunk["curr"].isin(TITLES)].sum()) for chunk in chunks)


STEPS = {step.__name__: step for step in (generate_dump, filter_with_rankdrift, filter_with_pandas)}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        start_time = time.perf_counter()
        total = STEPS[sys.argv[1]](Path(sys.argv[2]))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        seconds = f"{time.perf_counter() - start_time:.2f} s ({time.process_time():.2f} s CPU)"
        print(f"{sys.argv[1]}: {seconds}, {megabytes:.0f} MB, total {total}")
    else:
        with TemporaryDirectory() as directory:
            for name in STEPS:
                path = Path(directory, "dump.tsv.gz")
                subprocess.run(build_script_command(Path(__file__).name, name, path), check=True)
