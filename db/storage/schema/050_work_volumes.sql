-- The titles of a work's book in the sales data, separated by " | ".
alter table work_rows add column volume text;
