"""The monthly dumps of Wikipedia's clickstream."""

from collections.abc import Iterator

from scrapy import Request

from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.clickstream.coverage import get_download_directory


class ClickstreamSpider(SiteSpider):
    name = "clickstream"
    custom_settings = {  # noqa: RUF012
        "DOWNLOAD_HANDLERS_BY_NAME": {"dump": "rankdrift.crawler.dump_handler.DumpDownloadHandler"}
    }

    def iter_requests(self, job: Job) -> Iterator[Request]:
        wiki = self.study.wikipedia_edition.replace("-", "_")
        name = f"clickstream-{wiki}wiki-{job.subject}.tsv.gz"
        meta = {
            "download_handler": "dump",
            "partial_path": get_download_directory(self.session.plan.connection) / f"{name}.part",
            "titles": job.context["titles"],
        }
        url = f"{self.origin}/other/clickstream/{job.subject}/{name}"
        yield self.build_request("dump", url, meta=meta, headers={"Accept-Encoding": "identity"})
