-- Sales gain a release date, and are clustered by book, so that matching reads only the books
-- that it needs.
create table unclustered_sales as select * from sales_rows;
drop table sales_rows;

create table sales_rows (
    parse_id integer not null references parses,
    day text not null,  -- the first day of the period
    store text not null,  -- this and isbn are '' where the file has none
    title text not null,
    isbn text not null,
    sales numeric not null,
    chart_rank integer,
    released_on text,  -- YYYY-MM-DD or YYYY-MM
    primary key (parse_id, title, isbn, day, store)
) without rowid;

insert into sales_rows
select *, null from unclustered_sales order by parse_id, title, isbn, day, store;
drop table unclustered_sales;
