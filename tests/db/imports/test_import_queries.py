from support.table_samples import select_rows, write_lines

STORED_ROWS_QUERY = "select text, target from query_rows"


def test_targets_are_domains_and_default_to_wikipedia(cli):
    write_lines(
        "q.csv", "Keyword,Domain", "NA,https://www.Example.org/", "007,", "007,wikipedia.org"
    )
    assert "2 queries" in cli("import", "queries", "q.csv").out
    assert select_rows(STORED_ROWS_QUERY) == [("007", "wikipedia.org"), ("NA", "www.example.org")]
    assert "Nothing changed" in cli("import", "queries", "q.csv").out


def test_single_column_file_preserves_delimiters_and_quotes(cli):
    cli("import", "queries", write_lines("q.csv", "text", "a;b", "", "query", '"""exact"" words"'))
    assert [text for text, _ in select_rows(STORED_ROWS_QUERY)] == ['"exact" words', "a;b", "query"]


def test_target_may_have_a_path(cli):
    cli("import", "queries", write_lines("q.csv", "text,target", "a,example.org/blog/"))
    assert select_rows(STORED_ROWS_QUERY) == [("a", "example.org/blog/")]
