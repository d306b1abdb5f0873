"""`rankdrift referrals`."""

from rankdrift.commands.options import DEFAULT_DB, Csv, Db, Json, SnapshotName
from rankdrift.commands.publish import publish_result
from rankdrift.db.reading import reading
from rankdrift.errors import InputError
lazy from rankdrift.analysis.referrals import pair_months, regress_referrals
lazy from rankdrift.db.clickstream.frames import read_referral_history


def run_referrals(
    db: Db = DEFAULT_DB, snapshot: SnapshotName = None, as_json: Json = False, csv: Csv = None
) -> None:
    """Estimate the effect of rank, snippet length and AI overviews on visits from search.

    Uses Wikipedia's clickstream and needs no sales. Compares different articles from one month of
    searches, and each article with itself once enough ranks have moved.
    """
    with reading(db, snapshot) as data:
        history = read_referral_history(data)
        if history.searches.empty:
            raise InputError(
                "No search of the study's engine gives the rank of a Wikipedia article. Choose a "
                "search source and use `rankdrift run`, or use `rankdrift import serp` or "
                "`rankdrift import ranks`."
            )
        if history.referrals.empty:
            raise InputError(
                "There is no clickstream for the searched articles. Set clickstream = true in the "
                "study file and use `rankdrift run`, or use `rankdrift import clickstream`."
            )
        result = regress_referrals(pair_months(*history))
        publish_result(data, "referrals", result, settings={}, as_json=as_json, csv=csv)
