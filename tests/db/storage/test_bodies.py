"""Large pages that are compressed against earlier ones, on generated HTML."""

import gzip
import random
from base64 import b64encode
from compression import zstd
from contextlib import closing
from pathlib import Path

import pytest

from rankdrift.crawler.parsers.google import parse_page
from rankdrift.db.maintenance.copying import attach_database
from rankdrift.db.storage import bodies
from rankdrift.db.storage.bodies import (
    DamagedBodyError,
    copy_bodies,
    delete_bodies,
    read_body,
    save_body,
)
from rankdrift.db.storage.connection import begin_transaction, connect


def generate_text(seed, size_bytes):
    return b64encode(random.Random(seed).randbytes(size_bytes))


PAGES = [
    b"<!doctype html><script>%s</script><p>%s</html>"
    % (generate_text(-100, 40_000), generate_text(seed, 500))
    for seed in range(30)
]


@pytest.fixture
def connection(tmp_path):
    with closing(connect(tmp_path / "source.db", create=True)) as connection:
        yield connection


def read_uncached(connection, digest):
    bodies._recent_pages.clear()
    return read_body(connection, digest)


def get_stored_bytes(connection):
    return connection.execute("select sum(length(zstd)) from main.bodies").fetchone()[0]


def test_similar_pages_share_content(connection):
    digests = [save_body(connection, page) for page in PAGES]
    assert save_body(connection, PAGES[3]) == digests[3]
    assert [read_uncached(connection, digest) for digest in digests] == PAGES
    assert get_stored_bytes(connection) < 3 * len(zstd.compress(PAGES[0]))


def test_only_image_data_of_html_is_dropped(connection):
    template = b'%s<img src="data:image/png;base64,%s"><p>data:image/png;base64,iVBORw0KGgo'
    page = template % (PAGES[0], generate_text(1, 3000))
    assert read_body(connection, save_body(connection, page)) == template % (PAGES[0], b"")
    assert read_body(connection, save_body(connection, b"[" + page)) == b"[" + page


@pytest.mark.parametrize("seed", range(3))
def test_remaining_pages_are_readable_after_deletion(connection, seed):
    pages = {save_body(connection, page): page for page in PAGES}
    deleted = random.Random(seed).sample(list(pages), 8 * (seed + 1))
    delete_bodies(connection, deleted)
    pages |= dict.fromkeys(deleted)
    pages[save_body(connection, PAGES[0] + b"new")] = PAGES[0] + b"new"
    assert {digest: read_uncached(connection, digest) for digest in pages} == pages


def test_copied_pages_do_not_need_pages_that_were_not_copied(connection, tmp_path):
    digests = [save_body(connection, page) for page in PAGES]
    with closing(connect(tmp_path / "target.db", create=True)) as target:
        save_body(target, PAGES[12])
        save_body(target, PAGES[8])
        with attach_database(target, tmp_path / "source.db"), begin_transaction(target):
            copy_bodies(target, "select sha256 from other.body_prefixes where id > 10")
        expected = [*[None] * 8, PAGES[8], None, *PAGES[10:]]
        assert [read_uncached(target, digest) for digest in digests] == expected


def test_damaged_page_is_reported_and_not_used_as_prefix(connection):
    digests = [save_body(connection, page) for page in PAGES[:2]]
    connection.execute("update bodies set zstd = x'00' where sha256 = ?", digests[:1])
    for digest in digests:
        with pytest.raises(DamagedBodyError):
            read_uncached(connection, digest)
    assert read_uncached(connection, save_body(connection, PAGES[2])) == PAGES[2]


def test_real_pages_shrink_and_give_identical_parses(connection, shared_data):
    paths = sorted(Path(shared_data, "google-goto").glob("*.gz"))
    pages = [gzip.decompress(path.read_bytes()) for path in paths]
    for page in pages:
        assert parse_page(read_body(connection, save_body(connection, page))) == parse_page(page)
    assert get_stored_bytes(connection) <= 0.4 * sum(len(zstd.compress(page)) for page in pages)
