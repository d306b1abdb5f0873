"""Alerts from `run`, through Apprise, to webhooks on loopback."""

import json
import logging
from datetime import date, timedelta
from pathlib import Path

import pytest

from rankdrift.alerts import URL_VARIABLE
from rankdrift.alerts.events import RankEvent, select_new_alerts
from rankdrift.core import clock
from rankdrift.db.storage.alerts import Alert
from rankdrift.demo.server import MockResponse, run_server
from support.search_console import format_daily_rows

SECRET = "webhook-secret-0123456789"


class Webhook:
    def __init__(self):
        self.down_paths = set()
        self.messages = []

    def __call__(self, request):
        if request.path in self.down_paths:
            return MockResponse(request.path.encode(), status=503)
        self.messages.append((request.path, json.loads(request.body)["message"]))
        return MockResponse(b"ok")


@pytest.fixture
def webhook(monkeypatch):
    webhook = Webhook()
    with run_server(webhook) as webhook.origin:
        monkeypatch.setenv(URL_VARIABLE, f"{webhook.origin.replace('http', 'json')}/{SECRET}")
        yield webhook


@pytest.fixture
def run_study(cli, monkeypatch):
    """Run a study without sources. The report is omitted, because it is slow."""
    monkeypatch.setattr("rankdrift.commands.run.write_report", lambda *arguments: None)
    Path("study.toml").write_text('[search]\nsource = "none"\n')
    return lambda: cli("run")


def import_lists(cli, positions_by_query):
    """Import top tens until today. Position 0 is absent, None a gap, and -1 an unrelated list."""
    lines = ["date,query,url,position"]
    for query, positions in positions_by_query.items():
        for age, target_position in enumerate(reversed(positions)):
            domain = "unrelated" if target_position == -1 else "other"
            for position in range(1, 11) if target_position is not None else ():
                host = "example.org" if position == target_position else f"{domain}{position}.com"
                day = clock.get_utc_date() - timedelta(age)
                lines.append(f"{day},{query},https://{host}/,{position}")
    Path("ranks.csv").write_text("\n".join(lines))
    assert cli("import", "ranks", "ranks.csv", "--target", "example.org").status == 0


def test_recent_events_reach_each_url_once(cli, run_study, webhook, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    import_lists(
        cli,
        {
            "recent shift": [2] * 80 + [7] * 10,
            "recent exit": [3] * 87 + [0] * 3,
            "old shift": [2] * 30 + [7] * 60,
            "old exit": [3] * 30 + [0] * 60,
            "unconfirmed": [3] * 89 + [0],
            "gap": [3] * 80 + [None] * 10,
            "suspect": [3] * 87 + [0, -1, None],
        },
    )
    monkeypatch.setenv(URL_VARIABLE, f"{webhook.origin}/{SECRET} {webhook.origin}/second")
    webhook.down_paths = {f"/{SECRET}"}
    results = [run_study()]
    assert "Cannot send alerts to URL 1" in results[0].err
    webhook.down_paths = set()
    results += [run_study(), run_study()]
    assert [result.status for result in results] == [1, 0, 0]
    assert [path for path, _ in webhook.messages] == ["/second", f"/{SECRET}"]
    for _, message in webhook.messages:
        shift_line, exit_line = message.splitlines()
        assert "recent shift" in shift_line and "fell from position 2 to 7" in shift_line
        assert exit_line.startswith("Exit: recent exit")
    results.append(cli("schedule"))
    assert URL_VARIABLE in results[-1].err
    texts = [caplog.text, *(result.out + result.err for result in results)]
    texts += [path.read_text("latin-1") for path in Path().glob("rankdrift.db*")]
    assert not any(SECRET in text or webhook.origin[7:] in text for text in texts)


def test_search_console_shift_has_its_clicks(cli, run_study, webhook):
    positions = {"@everyone": [2] * 30 + [6] * 10, "steady": [1] * 40}
    Path("rows.csv").write_text(format_daily_rows(positions, clock.get_utc_date() - timedelta(42)))
    assert cli("import", "search-console", "rows.csv").status == 0
    assert run_study().status == 0
    ((_, message),) = webhook.messages
    assert "lost about" in message and "everyone" in message and "@everyone" not in message


def test_invalid_url_is_reported_by_number(run_study, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, f"unsupported://{SECRET}")
    result = run_study()
    assert result.status == 1
    assert "URL 1" in result.err and SECRET not in result.err


def test_outage_is_sent_once_until_the_source_works(project, sites, webhook):
    project.write_study(
        [], search={"source": "serpapi", "depth": 1}, queries=[{"text": "lamp"}, {"text": "broken"}]
    )
    key = "serpapi-key-0123456789"
    sites.override = lambda request: MockResponse(f"Invalid key {key}".encode(), status=401)
    project.run_command("run", env={"SERPAPI_API_KEY": key}, status=1)
    project.run_command("run", env={"SERPAPI_API_KEY": "", "SERPAPI_KEY": ""}, status=2)
    ((_, message),) = webhook.messages
    assert message.startswith("Source stopped working: serpapi") and key not in message
    results = [{"position": 1, "link": "https://example.org/", "title": "Lamp"}]
    body = json.dumps({"search_metadata": {"status": "Success"}, "organic_results": results})
    sites.override = lambda request: MockResponse(
        body.encode() if request.query.get("q") == "lamp" else b"{", "application/json"
    )
    for _ in range(2):  # The second run only retries the query that fails, which is a gap.
        project.run_command("run", env={"SERPAPI_API_KEY": key}, status=1)
    assert project.select_rows("select is_resolved from alerts where kind = 'outage'") == [(1,)]
    assert len(webhook.messages) == 1


def test_shift_whose_date_moves_is_not_new():
    start_date = date(2026, 3, 1)
    sent, moved, later = (Alert("fall", "key", start_date + timedelta(day)) for day in (0, 3, 12))
    events = [RankEvent(alert, timedelta(21)) for alert in (moved, later)]
    assert select_new_alerts(events, [sent], start_date, date(2026, 3, 25)) == [later]
