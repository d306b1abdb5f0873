"""`rankdrift referrals`, and its figures in the report and on a work's page."""

import csv
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from rankdrift.browse.server import build_datasette
from support.browse_site import Client
from support.search_history import select_rows

ARTICLE_COUNT = 18


def import_ranks(cli, day, get_position, *options, host="site"):
    """Import one search per article, with Wikipedia at `get_position(article_index)`."""
    lines = ["date,query,position,url"]
    for index in range(ARTICLE_COUNT):
        urls = [f"https://{host}{position}.example/" for position in range(10)]
        urls[get_position(index) - 1] = f"https://en.wikipedia.org/wiki/Article_{index}"
        lines += [f"{day},q{index},{position},{url}" for position, url in enumerate(urls, 1)]
    path = Path(f"{day}-{len(options)}.csv")
    path.write_text("\n".join(lines))
    assert cli("import", "ranks", path, *options).status == 0


def import_dump(cli, month, get_position):
    path = Path(f"clickstream-enwiki-{month}.tsv")
    path.write_text(
        "".join(
            f"other-search\tArticle_{index}\texternal\t{round(1e6 * get_position(index) ** -0.3)}\n"
            f"A\tArticle_{index}\tlink\t1000\n"
            for index in range(ARTICLE_COUNT)
        )
    )
    assert cli("import", "clickstream", path).status == 0


def test_design_follows_the_data_and_ignores_other_engines_and_suspect_lists(cli):
    def get_first_position(index):
        return index % 6 + 1

    def get_second_position(index):
        return index % 4 + 3

    import_ranks(cli, "2024-10-01", get_first_position)
    assert "import clickstream" in cli("referrals").err
    import_dump(cli, "2024-09", get_first_position)
    cli("snapshot", "create", "first")
    import_dump(cli, "2024-10", get_first_position)
    import_ranks(cli, "2024-10-02", lambda index: 9, "--engine=bing")
    import_ranks(cli, "2024-10-03", lambda index: 9, host="swapped")
    import_ranks(cli, "2024-11-01", get_second_position)
    import_dump(cli, "2024-11", get_second_position)

    for options, design, gap in ((["--snapshot=first"], "between", 1), ([], "within", 0)):
        result = cli("referrals", "--json", "--csv=rows.csv", *options).json()
        rank = result["evidence"]["rank"]
        assert (rank["design"], rank["verdict"], result["gap_months"]) == (design, "evidence", gap)
        assert rank["effect"] == pytest.approx(-0.3, abs=1e-4)
        sql = "select effect, design from referral_effects where feature = 'rank'"
        assert select_rows(Path("rankdrift.db"), sql) == [(rank["effect"], design)]
    with Path("rows.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 2 * ARTICLE_COUNT
    assert cli("report").status == 0
    report = LexborHTMLParser(Path("report.html").read_text("utf-8"))
    assert "19% fewer visits" in report.css_first("#findings").text()
    assert len(report.css("#referrals svg")) == 2


def test_views_alone_are_reported(project, sites, cli):
    work = sites.dataset.works[0]
    project.write_study([{"title": work.title, "start": str(work.start)}], clickstream=True)
    project.run_command("crawl")
    assert cli("report").status == 0
    report = LexborHTMLParser(Path("report.html").read_text("utf-8"))
    findings = report.css_first("#findings").text()
    assert "Not run" not in findings and "Search brings" in findings
    assert f"{sum(map(work.get_weekly_views, work.weeks)):,} views in 84 days" in findings
    assert len(report.css("#views svg")) == 2
    page = Client(build_datasette(project.db)).get_page("-/work", work=work.title)
    assert "Share from search" in page.text() and len(page.css("figure svg")) == 2
    result = cli("referrals")
    assert result.status == 2 and "No search" in result.err
