"""A Scrapy download handler for clickstream dumps. Scrapy's own handlers buffer the whole body."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import file_digest
from pathlib import Path

import httpx
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Response

from rankdrift.core.json_codec import encode_json
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.clickstream.dump import DumpError, filter_dump

_MAX_DUMP_BYTES = 4 * 1024**3
_MAX_TEXT_BYTES = 512 * 1024


class DumpDownloadHandler(BaseDownloadHandler):
    """Streams a dump to `meta["partial_path"]`, and resumes from that file if it exists.

    The response body is JSON: the dump's checksum, size and line count, and the lines that lead to
    `meta["titles"]`. For an invalid dump it has only `error`. The timeout applies to each read.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert isinstance(crawler.spider, SiteSpider)
        self._spider = crawler.spider

    async def download_request(self, request: Request) -> Response:
        if "partial_path" not in request.meta:  # robots.txt inherits its request's handler.
            async with self._open_stream(request) as stream:
                return await _to_response(request, stream)
        path: Path = request.meta["partial_path"]
        offset = path.stat().st_size if path.exists() else 0
        if response := await self._download_file(request, path, offset):
            return response
        try:
            extract = await asyncio.to_thread(_extract_lines, path, request.meta["titles"])
        except DumpError as error:
            extract = {"error": str(error)}
        path.unlink()
        with suppress(OSError):  # Another month may be incomplete.
            path.parent.rmdir()
        if offset and "error" in extract:
            # The gzip checksum also fails if the dump was replaced between the two requests.
            raise DownloadFailedError(f"invalid dump after resuming: {extract['error']}")
        return Response(request.url, body=encode_json(extract), request=request)

    async def _download_file(self, request: Request, path: Path, offset: int) -> Response | None:
        """Complete the file at `path` and return None, or return a redirect or error response."""
        async with self._open_stream(request, offset) as response:
            status = response.status_code
            if offset and status == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                return None
            if status not in (httpx.codes.OK, httpx.codes.PARTIAL_CONTENT):
                return await _to_response(request, response)
            path.parent.mkdir(exist_ok=True)
            with path.open("wb" if status == httpx.codes.OK else "ab") as file:
                async for chunk in response.aiter_raw():
                    file.write(chunk)
                    if not self._spider.is_job_active:
                        raise DownloadFailedError("the spider is closing")
                    if file.tell() > _MAX_DUMP_BYTES:
                        path.unlink()
                        raise DownloadFailedError(f"the dump exceeds {_MAX_DUMP_BYTES:,} bytes")
        return None

    @asynccontextmanager
    async def _open_stream(
        self, request: Request, offset: int = 0
    ) -> AsyncIterator[httpx.Response]:
        headers = dict(request.headers.to_tuple_list())
        if offset:
            headers["Range"] = f"bytes={offset}-"
        timeout = self._spider.study.timeout
        async with (
            httpx.AsyncClient(verify=ssl.create_default_context(), timeout=timeout) as client,
            client.stream("GET", request.url, headers=headers) as response,
        ):
            yield response


async def _to_response(request: Request, response: httpx.Response) -> Response:
    """Return `response` with the first `_MAX_TEXT_BYTES` of its decoded body."""
    body = await anext(response.aiter_bytes(_MAX_TEXT_BYTES), b"")
    headers = {
        name: value for name, value in response.headers.items() if name != "content-encoding"
    }
    return Response(request.url, response.status_code, headers, body, request=request)


def _extract_lines(path: Path, titles: list[str]) -> dict[str, object]:
    with path.open("rb") as stream:
        lines, line_count = filter_dump(stream, titles)
        stream.seek(0)
        return {
            "sha256": file_digest(stream, "sha256").hexdigest(),
            "size_bytes": path.stat().st_size,
            "line_count": line_count,
            "lines": lines,
        }
