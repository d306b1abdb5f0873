"""False alarms, bias and power of `regress_referrals`, on generated panels of 100 articles."""

import numpy as np

from rankdrift.analysis.referrals import regress_referrals
from rankdrift.analysis.referrals.simulate import generate_referrals

PANEL_COUNT = 400
UNUSED_COLUMNS = ["snippet_chars", "has_ai_overview"]

if __name__ == "__main__":
    for design, month_count in (("between", 1), ("within", 6)):
        for effect, first_seed in ((0.0, 0), (-0.3, PANEL_COUNT)):
            panels = (
                generate_referrals(effect, seed, 100, month_count).drop(columns=UNUSED_COLUMNS)
                for seed in range(first_seed, first_seed + PANEL_COUNT)
            )
            estimates = [regress_referrals(panel).evidence["rank"] for panel in panels]
            assert {estimate.design for estimate in estimates} == {design}
            mean = np.mean([estimate.effect for estimate in estimates])
            rate = np.mean([estimate.verdict == "evidence" for estimate in estimates])
            print(f"{design}, true {effect}: mean {mean:+.3f}, evidence in {rate:.2%}", flush=True)
