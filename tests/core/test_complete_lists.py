"""The rule for a complete result list."""

import pytest

from rankdrift.core.ranks import is_complete_list

# result_count, depth, has_unranked_row, has_multiple_sites
FULL_LIST = (10, 10, False, True)
SINGLE_SITE = (1, 1, False, False)


@pytest.mark.parametrize(
    ("searches", "expected"),
    [
        pytest.param([FULL_LIST, (9, 10, False, True)], [True, False], id="gap"),
        pytest.param([FULL_LIST, (10, 10, True, True)], [True, False], id="unranked-row"),
        pytest.param([FULL_LIST, (0, 0, False, False)], [True, False], id="no-results"),
        pytest.param([FULL_LIST, SINGLE_SITE], [True, True], id="half-multi-site"),
        pytest.param([FULL_LIST, SINGLE_SITE, SINGLE_SITE], [False] * 3, id="mostly-single-site"),
    ],
)
def test_complete_list_is_contiguous_and_in_a_multi_site_file(searches, expected):
    result_count, depth, has_unranked_row, has_multiple_sites = zip(*searches, strict=True)
    actual = is_complete_list(
        result_count=result_count,
        depth=depth,
        has_unranked_row=has_unranked_row,
        has_multiple_sites=has_multiple_sites,
    )
    assert actual.tolist() == expected
