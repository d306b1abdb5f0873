-- The tables of the latest analyses. The join with `analyses` restricts them to a snapshot in
-- `browse --snapshot`.
create view live_result_tables as
select t.* from result_tables t join analyses a on a.id = t.analysis_id;
