"""A top 10 is a complete chart, and a longer chart with a missing page is not."""

import re

import pytest

from rankdrift.demo.server import NOT_FOUND, MockResponse

FIRST_PAGE = "/rank/obb/w/2020-01-20/"


def remove_elements(response, tag):
    return response._replace(body=re.sub(rb"(?s)<%b\b.*</%b>" % (tag, tag), b"", response.body))


def crawl_chart(project, sites, last_path, create_response, *, has_pager, status):
    """Serve `create_response(page_1)` at `last_path`. Return the row count and lowest sales."""

    def handle_request(request):
        if not request.path.startswith(FIRST_PAGE):
            return None
        is_last = request.path == FIRST_PAGE + last_path
        response = sites.mock_sites(request._replace(path=FIRST_PAGE) if is_last else request)
        response = response if has_pager else remove_elements(response, b"nav")
        return create_response(response) if is_last else response

    sites.override = handle_request
    chart = {"source": "oricon", "name": "obb"}
    work = {"title": "星の本", "start": "2020-01-08", "isbn": "9784000000000"}
    project.write_study([work], chart=chart, weeks=1)
    project.run_command("crawl", "--only", "charts", status=status)
    return project.select_rows("select count(*), min(sales) from chart_entries")[0]


@pytest.mark.parametrize(
    "create_response",
    [
        pytest.param(lambda response: NOT_FOUND, id="404"),
        pytest.param(
            lambda response: MockResponse(b"", status=302, headers={"Location": FIRST_PAGE}),
            id="302",
        ),
        pytest.param(lambda response: remove_elements(response, b"section"), id="no entries"),
    ],
)
def test_single_page_chart_is_complete(project, sites, create_response):
    row_count, lowest_sales = crawl_chart(
        project, sites, "p/2/", create_response, has_pager=False, status=0
    )
    assert row_count == 10
    assert project.select_rows("select cutoff from panel") == [(lowest_sales,)]
    assert "Nothing is due" in project.run_command("crawl", "--only", "charts").stderr


@pytest.mark.parametrize(
    ("path", "response", "has_pager"),
    [
        pytest.param("p/2/", NOT_FOUND, True, id="linked page 2"),
        pytest.param("p/3/", NOT_FOUND, False, id="page 3"),
        pytest.param("p/2/", MockResponse(b"", status=503), False, id="server error"),
        pytest.param("p/2/", MockResponse(b"<html>Maintenance</html>"), False, id="other page"),
    ],
)
def test_missing_page_fails_the_chart(project, sites, path, response, has_pager):
    crawl_chart(project, sites, path, lambda _: response, has_pager=has_pager, status=1)
    assert project.select_rows("select cutoff from panel") == [(None,)]
