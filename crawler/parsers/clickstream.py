"""One month's referrals, from the extract that the download handler makes of a dump."""

from rankdrift.core.json_codec import decode_json
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.db.clickstream.dump import DumpRow, sum_referrals
from rankdrift.db.storage.records import Observation, Parse


def parse_clickstream(observation: Observation) -> Parse:
    fetch, context = observation.get_responses()["dump"], observation.context
    if fetch.status == 404:
        return Parse("empty", detail="not published")
    extract = decode_json(get_body(fetch))
    if "error" in extract:
        raise ParseError(f"invalid dump: {extract['error']}")
    dump = DumpRow(
        context["language"],
        observation.subject,
        extract["sha256"],
        extract["size_bytes"],
        extract["line_count"],
        has_every_title=False,
    )
    rows = sum_referrals(extract["lines"], context["titles"])
    return Parse("ok", {"dump_rows": [dump], "referral_rows": rows})
