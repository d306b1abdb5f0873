"""The columns of a click log, and the layouts and event names of analytics tools."""

from dataclasses import dataclass, replace

from rankdrift.tabular.columns import Column, Layout

UNSET_VALUE = "(not set)"
"""GA4's placeholder for a missing field."""
ITEM_COLUMN = Column(
    "item",
    "id",
    ("item_id", "product", "product_id", "sku", "ad_id", "商品", "商品ID", "商品コード"),
)
_USER_HEADERS = ("user_id", "visitor_id", "customer_id", "ユーザー", "ユーザーID", "会員ID")
_CLICKED_HEADERS = (
    *("click", "clicks", "is_click", "is_clicked", "was_clicked", "クリック", "クリック有無"),
)
_POSITION_HEADERS = ("pos", "item_list_index", "表示位置")
_TIME_HEADERS = ("timestamp", "event_timestamp", "datetime", "date", "日時")
_EVENT_HEADERS = ("event_name", "event_type", "action", "action_name", "イベント", "イベント名")
_MAX_POSITION = 1_000_000
EVENT_COLUMNS = tuple(
    replace(column, matches_nested=True)
    for column in (
        Column("user", "id", _USER_HEADERS),
        replace(
            ITEM_COLUMN,
            aliases=(*ITEM_COLUMN.aliases, "items.id", "products.id"),
            expands_list=True,
        ),
        Column("clicked", "boolean", _CLICKED_HEADERS, optional=True),
        Column(
            "position",
            "integer",
            _POSITION_HEADERS,
            optional=True,
            blank=True,
            null_values=(UNSET_VALUE,),
            minimum=0,
            maximum=_MAX_POSITION,
        ),
        Column("query", "text", ("keyword", "search_term", "検索語"), optional=True, blank=True),
        Column("time", "time", _TIME_HEADERS, optional=True, blank=True),
        Column("search_id", "id", ("request_id", "検索ID"), optional=True, blank=True),
        Column("event", "text", _EVENT_HEADERS, optional=True, blank=True),
    )
)


@dataclass(frozen=True)
class EventLayout(Layout):
    """A layout with its event names, which match regardless of case and punctuation."""

    impression_events: tuple[str, ...]
    click_events: tuple[str, ...]


DEFAULT_LAYOUT = EventLayout(
    name="default",
    signatures=(),
    headers={},
    impression_events=(
        *("impression", "item_impression", "product_impression", "view_item_list"),
        *("product_list_viewed", "表示", "インプレッション"),
    ),
    click_events=(
        "click",
        "item_click",
        "product_click",
        "select_item",
        "product_clicked",
        "クリック",
    ),
)
LAYOUTS = (
    EventLayout(
        name="UBI",
        signatures=(("action_name", "event_attributes.object.object_id"),),
        headers={
            "user": ("client_id", "user_id", "session_id"),
            "item": ("event_attributes.object.object_id",),
            "clicked": (),
            "position": ("event_attributes.position.ordinal",),
            "query": ("user_query",),
            "time": ("timestamp",),
            "search_id": ("query_id",),
            "event": ("action_name",),
        },
        impression_events=("impression",),
        click_events=("click", "click_through"),
    ),
    EventLayout(
        name="Metarank",
        signatures=(("event", "id", "items.id"), ("event", "ranking", "item")),
        headers={
            "user": ("user", "session"),
            "item": ("items.id", "item"),
            "clicked": (),
            "position": ("items.#",),
            "query": ("fields.query",),
            "time": ("timestamp",),
            "search_id": ("ranking", "id"),
            "event": ("type", "event"),
        },
        impression_events=("ranking",),
        click_events=("click",),
    ),
    # GA4's own `click` event is a link to another site, and `view_item` is a product page.
    EventLayout(
        name="GA4",
        signatures=(("event_name", "user_pseudo_id"),),
        headers={
            "user": ("user_pseudo_id", "user_id"),
            "item": ("items.item_id", "item_id"),
            "clicked": (),
            "position": (
                "items.item_list_index",
                "item_list_index",
                "items.index",
                "index",
                "position",
            ),
            "query": ("event_params.search_term", "search_term", "query"),
            "time": ("event_timestamp", "timestamp", "time"),
            "event": ("event_name",),
        },
        impression_events=("view_item_list",),
        click_events=("select_item",),
    ),
)
