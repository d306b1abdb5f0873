-- How `sales` was estimated from `chart_rank`: interpolated, extrapolated or power_law.
-- Null means that the source reported it.
alter table chart_rows add column sales_basis text;
alter table sales_rows add column sales_basis text;
