"""The tutorial's route: from an empty directory to a verdict, with only study.toml edited."""

from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.mock_sites import MockSites
from rankdrift.demo.mock_sites.clickstream import TRUE_REFERRAL_EFFECT
from support.catalogues import Catalogues
from support.example_files import build_serpapi_response
from support.project import ENDPOINTS, format_toml


def test_open_data_gives_a_report_with_a_verdict(project, sites, cli):
    dataset = SyntheticDataset(sites.dataset.today, 16)
    sites.mock_sites = MockSites(dataset)
    catalogues = Catalogues().add_dataset(dataset)
    sites.override = lambda request: catalogues(request) or build_serpapi_response(request, dataset)
    assert list(project.directory.iterdir()) == []

    assert "rankdrift discover" in cli("init").out
    study = project.directory / "study.toml"
    text = study.read_text(encoding="utf-8")
    text = text.replace('contact = ""', 'contact = "tests@example.org"')
    text = text.replace('# source = "serpapi"', 'source = "serpapi"')
    endpoints = format_toml(dict.fromkeys(ENDPOINTS, sites.origin))
    study.write_text(f"{text}[endpoints]\n{endpoints}", encoding="utf-8")
    starts = [work.start for work in dataset.works]
    result = cli("discover", "--since", min(starts), "--until", max(starts), "-o", "works.csv")
    assert "Wrote 16 works" in result.out
    assert cli("import", "works", "works.csv").status == 0
    result = project.run_command("run", env={"SERPAPI_API_KEY": "5ecret0123456789abcdef"})

    rank = cli("referrals", "--json").json()["evidence"]["rank"]
    assert rank["verdict"] == "evidence" and rank["low"] < TRUE_REFERRAL_EFFECT < rank["high"]
    report = (project.directory / "report.html").read_text(encoding="utf-8")
    for output in (result.stdout, report):
        assert "Rank: evidence of an effect" in output
