-- The earliest release date of each book in the imported sales: YYYY-MM-DD or YYYY-MM.
create view live_release_dates as
select title, isbn, min(released_on) as released_on
from (
    -- Grouping in the order of the primary key avoids sorting every row.
    select title, isbn, min(released_on) as released_on from sales_rows
    where released_on is not null
        and parse_id in (select parse_id from live_parses where kind = 'sales')
    group by parse_id, title, isbn
)
group by title, isbn;
