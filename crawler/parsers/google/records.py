"""Detect a missing card from the page's inline data.

Since 2022 each result has a record there, under a key that its card references. The record
remains when the card is removed.
"""

import re
from collections import Counter

from rankdrift.crawler.parsers.google.result_list import ResultList

# var m={"KEY":[…],…}, or until 2023 var m=['KEY','[…]',…], and then a copy under this name.
_TABLE_START, _TABLE_NAME = "(function(){var m=", "window.W_jd"
_KEY = re.compile(r"""([\w+/-]++)(?:":|',')\[""")
_KEY_PREFIX_LENGTH = 3
_RESULT_MARK, _OLD_RESULT_START = "/about-this-result?", r"\x22http"
_EXTERNAL_URL = re.compile(
    r'(?:"|\\x22|url\\+u003d)https?(?:://|%3A%2F%2F)(?![\w.-]*\b(?:google|gstatic)\.)'
)
_MAX_UNUSED_RECORDS = 100


def has_missing_card(result_list: ResultList) -> bool:
    # jsdata="SCRIPT;_;KEY"
    references = " ".join([node.attrs.sget("jsdata") for node in result_list.body.css("[jsdata]")])
    used_keys = [reference.rpartition(";")[2] for reference in references.split()]
    records = _read_records(result_list, used_keys)
    unused_keys = [key for key in records.keys() - used_keys if _is_result_record(records[key])]
    # People-also-ask answers are cards too, which a script holds until they are unfolded.
    markers = [f";{key}" for key in sorted(unused_keys)[:_MAX_UNUSED_RECORDS]]
    return not all(map(result_list.source.contains, markers))


def _read_records(result_list: ResultList, used_keys: list[str]) -> dict[str, str]:
    """Return the records by key. The keys share a prefix, which separates them from values."""
    prefixes = Counter(
        [key[:_KEY_PREFIX_LENGTH] for key in used_keys if len(key) > _KEY_PREFIX_LENGTH]
    )
    if not prefixes:
        return {}
    prefix = prefixes.most_common(1)[0][0]
    table = result_list.source.get_text_before(_TABLE_NAME, since=_TABLE_START)
    quote = '"' if table.startswith(f"{_TABLE_START}{{") else "'"
    fragments = table.split(quote + prefix)[1:]
    return {
        prefix + key[1]: fragment[key.end() :]
        for fragment in fragments
        if (key := _KEY.match(fragment))
    }


def _is_result_record(record: str) -> bool:
    """Exclude ads and boxes, which scripts and ad blockers remove from intact pages."""
    if record.startswith(_OLD_RESULT_START):
        return _EXTERNAL_URL.match(record) is not None
    return _RESULT_MARK in record and _EXTERNAL_URL.search(record) is not None
