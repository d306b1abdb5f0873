"""Generated works whose sales depend on Wikipedia's search rank by a known amount."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import product
from math import exp, log
from typing import NamedTuple

TRUE_RANK_EFFECT = 0.5
"""Sales are proportional to views × (rank + 1) to this power. Snippet length has no effect."""
WEEKS = 12
CHART_SIZE = 30
TRACKED_QUERIES = (
    "ライトノベル おすすめ",
    "文庫 ランキング",
    "異世界 小説",
    "アニメ 原作",
    "推理小説 名作",
    "SF小説 入門",
)

_TITLE_PREFIXES = (
    "星降る",
    "灰色の",
    "真夜中の",
    "雨宿りの",
    "硝子の",
    "放課後の",
    "最果ての",
    "銀河の",
)
_TITLE_NOUNS = ("図書館", "魔術師", "探偵団", "航海記", "喫茶店", "騎士団", "時計塔", "郵便局")
_FIRST_VOLUME_FORMATS = ("{} 1", "{}(1)", "{} １巻", "{} I", "{}")
_WORKS_PER_SEASON = 10


class Book(NamedTuple):
    title: str
    isbn: str
    sales: int


@dataclass(frozen=True)
class DemoWork:
    title: str
    start: date
    article: str
    redirect: str
    query: str
    volume: str
    isbn: str
    rank: int
    snippet_chars: int
    daily_views: float
    copies_per_view: float

    @property
    def weeks(self) -> list[date]:
        first = self.start - timedelta(self.start.weekday())
        return [first + timedelta(weeks=number) for number in range(WEEKS)]

    def get_views(self, title: str, day: date) -> int:
        """Return the views of `title` on `day`, which peak at `start` and decay exponentially.

        The redirect has only a few views a day, and often 0.
        """
        age_days = (day - self.start).days
        interest = 0.3 if age_days < 0 else 0.6 + exp(-age_days / 25)
        noise = random.Random(f"{title} {age_days}").lognormvariate(0, 0.15)
        if title == self.redirect:
            return max(0, round(20 * (noise - 1)))
        return round(self.daily_views * interest * noise)

    def get_weekly_views(self, week: date) -> int:
        days = (week + timedelta(offset) for offset in range(7))
        return sum(
            self.get_views(self.article, day) + self.get_views(self.redirect, day) for day in days
        )

    def get_sales(self, week: date) -> int:
        noise = random.Random(f"{self.title} {self.weeks.index(week)}").lognormvariate(0, 0.12)
        lift = (self.rank + 1) ** TRUE_RANK_EFFECT
        return round(self.copies_per_view * self.get_weekly_views(week) * lift * noise)


def _build_isbn(number: int) -> str:
    digits = f"9784{number:08d}"
    weighted_sum = sum(int(digit) * (3 if index % 2 else 1) for index, digit in enumerate(digits))
    return f"{digits}{-weighted_sum % 10}"


@dataclass(frozen=True)
class SyntheticDataset:
    """`size` deterministic works. Only their dates depend on `today`."""

    today: date
    size: int = 40

    @property
    def _first_monday(self) -> date:
        season_count = -(-self.size // _WORKS_PER_SEASON)
        return self.today - timedelta(days=self.today.weekday(), weeks=13 * season_count + 4)

    @cached_property
    def works(self) -> list[DemoWork]:
        generator = random.Random(2017)
        names = ["".join(parts) for parts in product(_TITLE_PREFIXES, _TITLE_NOUNS)]
        generator.shuffle(names)
        return [
            DemoWork(
                title=f"{name} -the Animation-" if number % 3 == 1 else name,
                start=self._first_monday
                + timedelta(91 * (number // _WORKS_PER_SEASON) + generator.randrange(14)),
                article=f"{name} (小説)" if number % 4 == 2 else name,
                redirect=f"{name}シリーズ",
                query=name,
                volume=_FIRST_VOLUME_FORMATS[number % len(_FIRST_VOLUME_FORMATS)].format(name),
                isbn=_build_isbn(number),
                # Geometric over the first page, with 1 in 20 on the second page.
                rank=12 if number % 20 == 3 else min(9, int(log(generator.random()) / log(0.65))),
                snippet_chars=generator.randrange(60, 220),
                daily_views=generator.lognormvariate(log(1500), 0.55),
                copies_per_view=generator.lognormvariate(log(0.15), 0.22),
            )
            for number, name in enumerate(names[: self.size])
        ]

    @cached_property
    def works_by_query(self) -> dict[str, DemoWork]:
        """Each work, keyed by both its title and its cleaned query."""
        return {query: work for work in self.works for query in (work.title, work.query)}

    @cached_property
    def works_by_wikipedia_title(self) -> dict[str, DemoWork]:
        """Each work, keyed by both its article and its redirect."""
        return {title: work for work in self.works for title in (work.article, work.redirect)}

    def build_chart(self, week: date) -> list[Book]:
        """Return the top 30 of `week`. Other books displace the lowest-selling first volumes."""
        generator = random.Random((week - self._first_monday).days)
        books = [
            Book(
                f"練習文庫傑作選 {number}",
                _build_isbn(1000 + number),
                generator.randrange(900, 4000),
            )
            for number in range(CHART_SIZE)
        ]
        for number, work in enumerate(self.works):
            if week in work.weeks:
                books.append(Book(work.volume, work.isbn, work.get_sales(week)))
                if number % 4 == 0:
                    later_volume_sales = generator.randrange(3000, 9000)
                    books.append(
                        Book(f"{work.query} 7", _build_isbn(2000 + number), later_volume_sales)
                    )
        return sorted(books, key=lambda book: -book.sales)[:CHART_SIZE]

    def generate_tracked_urls(self, query: str, day: date) -> list[str]:
        """Return the 30 result URLs for `query` on `day`, with daily noise in their order.

        Wikipedia's rank has a lasting shift for some queries, and leaves the top 30 for one.
        """
        number, age_days = TRACKED_QUERIES.index(query), (self.today - day).days
        generator = random.Random(f"{query} {age_days}")
        other_urls = (f"https://site{index}.example/{number}" for index in range(30))
        scores = {url: index + generator.gauss(0, 0.5) for index, url in enumerate(other_urls)}
        rank_before, rank_after = ((7, 2), (1, 1), (2, 8), (4, 4), (6, 99), (12, 5))[number]
        mean_rank = rank_before if age_days > 20 + 5 * number else rank_after
        article = f"https://ja.wikipedia.org/wiki/{query.split()[0]}"
        scores[article] = mean_rank - 0.5 + generator.gauss(0, 0.5)
        return sorted(scores, key=scores.__getitem__)[:30]
