from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.db.study.model import Work
from rankdrift.db.study.volume_support import Listing, ListingExtent
from rankdrift.db.study.volumes import Catalog

ISBN_A, ISBN_B = "9784000000000", "9784000000017"


def match_listings(
    listings,
    title="星の本",
    article=None,
    share_period=False,
    coverage="top",
    book_kind="novel",
    **work_fields,
):
    listings = [
        Listing(entry, "") if isinstance(entry, str) else Listing(*entry) for entry in listings
    ]
    catalog = Catalog(
        listings,
        lambda books: share_period and len(books) > 1,
        lambda books: ListingExtent(coverage, "2020-03-02"),
        book_kind,
    )
    choice = catalog.match_work(Work(title=title, start=date(2020, 1, 6), **work_fields), article)
    return choice.state, [book.title for book in choice.listings or choice.candidates]


@pytest.mark.parametrize(
    "first",
    [
        *("星の本", "星の本 1", "星の本1", "星の本(1)", "星の本（１）", "星の本　１巻", "星の本 I"),
        *("星の本 Ⅰ", "星の本 第1巻", "星の本 01", "星の本〈1〉", "星の本 Vol.1", "星の本 上"),
        *("星の本 1 (練習文庫)", "星の本 (練習文庫)", "星の本 1 旅の始まり", "星の本 第一巻"),
    ],
)
def test_first_volume_spelling_variants_match(first):
    others = [
        "星の本 2",
        "星の本 10",
        "星の本(11)",
        "星の本 II",
        "星の本 IV",
        "星の本 外伝 1",
        "月の本 1",
    ]
    assert match_listings([first, *others]) == ("found", [first])


@given(st.integers(2, 200), st.sampled_from(["{}", " {}", "({})", " 第{}巻", " {}巻", " 1.{}"]))
def test_later_volume_does_not_match(number, form):
    assert match_listings(["星の本" + form.format(number)]) == ("unlisted", [])


@pytest.mark.parametrize(
    "listing",
    [
        "星の本 1 (練習コミックス)",
        "星の本 @COMIC 1",
        "星の本 外伝",
        "星の本 1 特装版",
        "星の本 1-3巻セット",
    ],
)
def test_comics_spin_offs_and_sets_are_only_candidates(listing):
    assert match_listings([listing]) == ("doubtful", [listing])


def test_comic_imprint_does_not_make_match_ambiguous():
    assert match_listings(["星の本 1", "星の本 1 (練習コミックス)"]) == ("found", ["星の本 1"])


def test_two_first_volumes_are_ambiguous_without_isbn():
    listings = [("星の本", ISBN_A), ("星の本 1", ISBN_B)]
    assert match_listings(listings) == ("doubtful", ["星の本", "星の本 1"])
    assert match_listings(listings, isbn=ISBN_B) == ("found", ["星の本 1"])
    assert match_listings(listings, isbn=[ISBN_A, ISBN_B]) == ("found", ["星の本", "星の本 1"])


def test_spelling_variants_match_unless_they_share_a_period():
    assert match_listings(["星の本", "星の本 1"])[0] == "found"
    assert match_listings(["星の本", "星の本 1"], share_period=True)[0] == "doubtful"
    assert match_listings(["星の本", "星の本 1"], share_period=True, volume="星の本") == (
        "found",
        ["星の本"],
    )


def test_isbn_takes_precedence_over_title():
    assert match_listings([("別名", ISBN_A), ("星の本 1", ISBN_B)], isbn=ISBN_A) == (
        "found",
        ["別名"],
    )
    assert match_listings([("星の本 1", ISBN_B)], isbn=ISBN_A) == ("unlisted", [])
    assert match_listings(["星の本 1"], isbn=ISBN_A) == ("found", ["星の本 1"])


def test_first_volume_released_after_later_volume_is_ambiguous():
    listings = [("星の本 1", ISBN_A, "2020-01"), ("星の本 9", ISBN_B, "2019-06")]
    assert match_listings(listings) == ("doubtful", ["星の本 1"])


def test_series_matches_by_article_title():
    title = "星の本 -the Long Way- the Animation"
    assert match_listings(["星の本 the Long Way", "星の本 2"], title, "星の本") == (
        "found",
        ["星の本 the Long Way"],
    )
    assert match_listings(["星の本 1", "星の本 2"], "星の本 2", "星の本") == ("found", ["星の本 1"])


def test_series_name_must_end_at_word_boundary():
    assert match_listings(["Hawaii", "Hawaiian 1"], "Hawai") == ("unmatched", [])
    assert match_listings(["部隊861"], "部隊86") == ("unmatched", [])


def test_number_after_multiplication_sign_is_a_volume_number():
    assert match_listings(["星の本!!×2"], "星の本!!×2 結", "星の本!!") == ("unlisted", [])


def test_year_is_not_a_volume_number():
    assert match_listings(["The Star (2010)"], "The Star") == ("doubtful", ["The Star (2010)"])


@pytest.mark.parametrize("imprint", ["(MFC)", "(練習KC)", "(KCデラックス)"])
def test_abbreviated_imprint_identifies_comic(imprint):
    assert match_listings([f"星の本 1 {imprint}"])[0] == "doubtful"


def test_unsubtitled_first_volume_in_subtitled_series_is_ambiguous():
    assert match_listings(["星の本 1", "星の本 旅の始まり", "星の本 2 旅の続き"]) == (
        "doubtful",
        ["星の本 1", "星の本 旅の始まり"],
    )
    assert match_listings(["星の本 1", "星の本 短編集", "星の本 2 特装版"]) == (
        "found",
        ["星の本 1"],
    )
    assert match_listings(["星の本", "星の本 短編集", "星の本 2 旅の続き"]) == ("found", ["星の本"])


def test_isbn_match_ignores_unrelated_rows_without_isbn():
    book = ("星の本 旅の始まり", ISBN_A)
    assert match_listings([book, "星の本 外伝"], isbn=ISBN_A) == ("found", [book[0]])
    assert match_listings([book, "星の本 1"], share_period=True, isbn=ISBN_A) == (
        "found",
        [book[0]],
    )
    assert match_listings([book, book[0]], isbn=ISBN_A) == ("found", [book[0]] * 2)


@pytest.mark.parametrize(
    ("title", "released_on", "coverage", "book_kind", "state"),
    [
        ("星の本", "2019-12-20", "top", "comic", "doubtful"),
        ("星の本", "2019-12", "listed", "novel", "doubtful"),
        ("星の本", "2019-12-20", "complete", "novel", "found"),
        ("星の本", "2018-05-01", "top", "novel", "found"),
        ("星の本", "", "top", "novel", "found"),
        ("星の本 1", "2019-12-20", "top", "novel", "doubtful"),
        ("星の本 1 (練習文庫)", "2019-12-20", "top", "novel", "found"),
        ("星の本 1", "2019-12-20", "top", "comic", "found"),
        ("星の本 1", "2020-02-20", "complete", "novel", "doubtful"),
    ],
)
def test_release_date_must_support_match(title, released_on, coverage, book_kind, state):
    listings = [(title, ISBN_A, released_on)]
    assert match_listings(listings, coverage=coverage, book_kind=book_kind)[0] == state
    assert match_listings(listings, coverage=coverage, isbn=ISBN_A)[0] == "found"


def test_undated_unnumbered_title_is_ambiguous_if_chart_omits_numbers():
    numbered = [f"海の本 {number}" for number in range(1, 5)]
    assert match_listings(["星の本", *numbered])[0] == "found"
    truncated = [("月の本", isbn) for isbn in "ABC"]
    assert match_listings(["星の本", *numbered, *truncated])[0] == "doubtful"


@pytest.mark.parametrize(
    "others", [["月の本@COMIC 3"], [("月の本 1", ISBN_A), ("月の本 1", ISBN_B)]]
)
def test_only_candidate_is_ambiguous_among_unmarked_comics(others):
    assert match_listings(["星の本 1", *others])[0] == "doubtful"
    assert match_listings(["星の本 1", *others], book_kind="any")[0] == "found"
    assert match_listings(["星の本 1", *others], coverage="complete")[0] == "found"


def test_book_kind_selects_novel_or_comic():
    novel, comic = "星の本 1 (練習文庫)", "星の本 1 (練習コミックス)"
    assert match_listings([novel, comic], share_period=True) == ("found", [novel])
    assert match_listings([novel, comic], book_kind="comic") == ("found", [comic])
    assert match_listings(["星の本 1", comic], book_kind="comic") == ("found", [comic])
    assert match_listings([novel], book_kind="comic")[0] == "doubtful"
    assert match_listings([comic], book_kind="any") == ("found", [comic])
    assert match_listings([novel, comic], share_period=True, book_kind="any")[0] == "doubtful"


@pytest.mark.parametrize(
    "label",
    [" (Film Tie-In)", ": A Novel", ": A Novel (TV Tie-in Edition)", " [Paperback]", " (Sky #1)"],
)
def test_formats_of_one_book_are_summed(label):
    titles = ["Red Star", f"Red Star{label}"]
    assert match_listings(titles, "Red Star", share_period=True) == ("found", titles)
    assert match_listings(titles[1:], "Red Star") == ("found", titles[1:])


@pytest.mark.parametrize(
    ("plain", "edition"),
    [
        ("Red Star", "Red Star: The Story of a Winter"),
        ("Red Star", "Red Star (Annotated)"),
        ("Red Star", "Red Star Illustrated Edition"),
        ("星の本 1", "新装版 星の本 1"),
        ("星の本 1", "【愛蔵版】星の本(1)"),
        ("星の本", "星の本 新装版"),
    ],
)
def test_other_editions_are_ambiguous(plain, edition):
    assert match_listings([plain, edition], plain.removesuffix(" 1")) == (
        "doubtful",
        sorted([plain, edition]),
    )


@pytest.mark.parametrize("listing", ["When I Was Young", "When I'm Gone", "When the Sea Rose"])
def test_longer_english_title_is_another_book(listing):
    assert match_listings([listing], "When") == ("unmatched", [])
    assert match_listings([listing, "When, Vol. 1"], "When") == ("found", ["When, Vol. 1"])


def test_english_word_boundaries_distinguish_titles():
    listings = ["Star Light", "Starlight"]
    for title in listings:
        assert match_listings(listings, title) == ("found", [title])
        assert match_listings(listings, volume=title) == ("found", [title])
    assert match_listings(["Star-Light"], "Star Light") == ("found", ["Star-Light"])
