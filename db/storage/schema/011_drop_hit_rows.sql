-- Their content is now in hit_list_rows, results and texts.
drop trigger query_texts_of_search;
drop table hit_rows;
drop table query_texts;
