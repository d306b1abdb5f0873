"""The sources that a study uses, and the order in which they are crawled."""

from collections.abc import Collection
from pathlib import Path

from rankdrift.crawler.sources import SOURCES, STAGES, Source, get_source, list_source_names
from rankdrift.db.study.model import Study
lazy from rankdrift.db.study.file import SourceNames, load_study


def load_crawl_study(path: Path) -> Study:
    """Read a study file, and validate its sources and endpoint keys against the registry.

    Args:
        path: The study file.

    Returns:
        The validated study.

    Raises:
        InputError: The file is missing or invalid. The message has the key and line.
    """
    endpoints = [source.endpoint for source in SOURCES.values() if source.endpoint]
    names = SourceNames(list_source_names("charts"), list_source_names("search"), endpoints)
    return load_study(path, names)


def list_active_sources(study: Study, only: Collection[str] = ()) -> list[Source]:
    """Return the sources that a study uses, in the order of their stages.

    Args:
        study: The study, which selects the chart source and the search source.
        only: The stages to include. Empty means all.

    Raises:
        InputError: The study selects a source that is not registered.
    """
    selected_names = {"charts": study.chart.source, "search": study.search.source}
    sources = [
        get_source(name, stage)
        for stage in STAGES
        if not only or stage in only
        for name in (
            [selected_names[stage]] if stage in selected_names else list_source_names(stage)
        )
        if name != "none"
    ]
    return [
        source
        for source in sources
        if not source.enabling_key or getattr(study, source.enabling_key)
    ]


def list_crawl_sequence(study: Study, only: Collection[str] = ()) -> list[Source]:
    """Return the active sources, with the search source repeated after the "wikipedia" stage.

    The first search finds a work's article, and the second ranks it for its cleaned title.
    """
    sources = list_active_sources(study, only)
    stage_limit = STAGES.index("wikipedia")
    early_sources = [source for source in sources if STAGES.index(source.stage) <= stage_limit]
    searches = [source for source in sources if source.stage == "search"]
    return [*early_sources, *searches, *sources[len(early_sources) :]]
