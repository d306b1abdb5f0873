"""The columns of a ranks file."""

import re
from collections.abc import Callable

from rankdrift.core.engines import DEFAULT_ENGINE, INFERRED_ENGINES
from rankdrift.core.text import casefold_text, normalize_text
from rankdrift.db.imports import aliases
from rankdrift.db.imports.ranks_positions import encode_position
from rankdrift.tabular.columns import Column


def normalize_engine(text: str) -> str:
    """Return the known engine in a label such as `Google.co.jp`, else `text` case-folded."""
    label = casefold_text(text)
    known_engines = (DEFAULT_ENGINE, *INFERRED_ENGINES)
    return next((word for word in re.findall("[a-z]+", label) if word in known_engines), label)


def _create_optional_column(
    name: str, *header_aliases: str, normalizer: Callable[[str], str] | None = None
) -> Column:
    return Column(name, "text", header_aliases, optional=True, blank=True, normalizer=normalizer)


_DATE_HEADERS = ("observed_at", "time", "timestamp", "datetime", "日時", "計測日", "取得日")
_POSITION_HEADERS = ("rank", "ranking", "pos", "search_position", "順位", "検索順位", "掲載順位")
COLUMNS = (
    Column("date", "dated_time", (*aliases.DATE_HEADERS, *_DATE_HEADERS)),
    Column("query", "text", aliases.QUERY_HEADERS, normalizer=normalize_text),
    Column("position", "text", _POSITION_HEADERS, blank=True, normalizer=encode_position),
    Column("url", "text", ("link", "landing_page", "ranking_url", "リンク"), blank=True),
    _create_optional_column("title", "page_title", "タイトル"),
    _create_optional_column("snippet", "description", "スニペット", "説明"),
    _create_optional_column("language", "lang", "hl", "言語", normalizer=str.lower),
    _create_optional_column("country", "gl", "国", normalizer=str.lower),
    _create_optional_column("location", normalizer=normalize_text),
    _create_optional_column("device", "デバイス", "端末", normalizer=str.lower),
    _create_optional_column("engine", "search_engine", "検索エンジン", normalizer=normalize_engine),
)
