"""A work's page labels sales that are estimated from ranks."""

from pathlib import Path

from rankdrift.browse.server import build_datasette
from support.browse_site import Client


def test_relative_demand_is_labelled_and_rounded(cli):
    Path("works.csv").write_text("title,start\nRed Moon,2024-01-01\n")
    Path("chart.csv").write_text(
        "week,rank,title\n2024-01-01,1,Other\n2024-01-01,2,Red Moon\n2024-01-08,1,Other\n"
    )
    assert cli("import", "works", "works.csv").status == 0
    assert cli("import", "sales", "chart.csv").status == 0
    client = Client(build_datasette(Path("rankdrift.db")))
    cells = client.get_texts("td.number:nth-child(2)", "-/work", work="Red Moon")
    assert cells[:3] == ["551", "≤ 1,000", "–"]
    assert "estimates of relative demand" in client.get("-/work", work="Red Moon").text
    assert client.get_rows("sales_estimates")[0]["sales_basis"] == "power_law"
