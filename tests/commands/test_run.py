import json

from rankdrift.db.study.weeks import list_week_dates


def test_run_fits_baseline_from_imported_sales_and_crawled_views(project, sites):
    rows = ["date,title,sales"]
    for work in sites.dataset.works:
        for week in work.weeks:
            for day in list_week_dates(week):
                sales = 3 * work.get_weekly_views(week) + 100 if day == str(week) else 0
                rows.append(f"{day},{work.volume},{sales}")
    (project.directory / "sales.csv").write_text("\n".join(rows), encoding="utf-8")
    project.write_study()
    project.run_command("import", "sales", "sales.csv", "--period", "day")
    assert "baseline" in project.run_command("run").stdout
    assert (project.directory / "report.html").exists()

    (model,) = json.loads(project.run_command("regress", "--json").stdout)["models"]
    assert model["model"] == "baseline" and model["rmse"] < 1e-6

    sites.requests.clear()
    project.run_command("run")
    assert sites.requests == [] and len(project.select_rows("select * from snapshots")) == 1


def test_run_without_sales_suggests_importing_them(project, sites):
    works = [
        {"title": w.title, "start": str(w.start), "series": "別の名前"} for w in sites.dataset.works
    ]
    project.write_study(works, chart={"source": "oricon"}, weeks=2)
    assert "import sales" in project.run_command("run").stdout
    assert "No work has any sales" in project.run_command("status").stdout
    assert "import sales" in project.run_command("regress", status=2).stderr
