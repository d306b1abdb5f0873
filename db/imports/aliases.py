"""Header aliases and special cell values that several imports share."""

TITLE_HEADERS = ("書名", "タイトル", "作品名", "作品", "商品名", "book", "book_title", "name")
SALES_HEADERS = (
    *("推定売上部数", "推定売上", "売上部数", "売上冊数", "売上数", "売上", "販売部数", "販売冊数"),
    *("販売数", "実売数", "部数", "冊数", "数量", "units", "units_sold", "copies", "copies_sold"),
    *("quantity", "qty", "sold"),
)
DATE_HEADERS = ("day", "日付", "年月日")
ISBN_HEADERS = ("isbn13", "isbn10", "isbnコード", "ean", "jan", "janコード")
QUERY_HEADERS = (
    *("keyword", "search_term", "search_query"),
    *("クエリ", "検索クエリ", "検索語", "キーワード", "検索キーワード"),
)
UNRANKED_VALUES = ("圏外", "ランク外", "not ranked", "unranked", "not found")
TOTAL_LABELS = ("total", "totals", "grandtotal", "subtotal", "合計", "総計", "小計")
