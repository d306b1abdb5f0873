"""The effect of search results on an article's visits from search."""

lazy from rankdrift.analysis.referrals.pairing import pair_months
lazy from rankdrift.analysis.referrals.regression import regress_referrals
lazy from rankdrift.analysis.referrals.result import ReferralRegression

__all__ = ["ReferralRegression", "pair_months", "regress_referrals"]
