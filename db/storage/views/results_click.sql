-- Each item's score in the latest graph analysis of its log.
--   log: The click log's name.
--   item: The item's id.
--   category: Its category. Empty if unknown.
--   score: PageRank in the click graph. The scores of a log's items and users sum to 1.
--   clicks: Clicks. Empty if the log has no click data.
--   impressions: Times shown. Empty if the log has no impressions.
--   expected_clicks: Clicks at the log's mean rate for the same positions. Empty with --scores-only.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view item_scores as
select t.subject as log, r.item, r.category, r.score, r.clicks, r.impressions, r.expected_clicks,
    t.analysis_id
from live_result_tables t cross join result_item_scores r on r.table_id = t.id
where t.name = 'item_scores';

-- Each item's click rates, and its score by edge kind, in the latest graph analysis of its log.
--   log: The click log's name.
--   item: The item's id.
--   category: Its category. Empty if unknown.
--   score: PageRank in the click graph. The scores of a log's items and users sum to 1.
--   clicks: Clicks. Empty if the log has no click data.
--   impressions: Times shown. Empty if the log has no impressions.
--   expected_clicks: Clicks at the log's mean rate for the same positions. Empty with --scores-only.
--   ctr: Clicks divided by impressions.
--   smoothed_ctr: The click-through rate, shrunk towards the log's mean.
--   ctr_low: The lower bound of its 95% interval.
--   ctr_high: The upper bound.
--   clicks_over_expected: Clicks divided by expected clicks.
--   below_expected: 1 if clicks are significantly fewer than expected.
--   appeal: Clicks relative to an average item, in the position model.
--   score_over_shuffled: The score divided by its mean after the clicks are shuffled.
--   clicked_score: The part of the score from users who clicked it.
--   category_score: The part from other nodes of its category.
--   uniform_score: The part that every node receives.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view item_measures as
select t.subject as log, r.item, r.category, r.score, r.clicks, r.impressions, r.expected_clicks,
    r.ctr, r.smoothed_ctr, r.ctr_low, r.ctr_high, r.clicks_over_expected, r.below_expected,
    r.appeal, r.score_over_shuffled, r.clicked_score, r.category_score, r.uniform_score,
    t.analysis_id
from live_result_tables t cross join result_item_scores r on r.table_id = t.id
where t.name = 'item_scores';

-- Each category's score in the latest analysis by category of its log.
--   log: The click log's name.
--   category: The category.
--   score: PageRank in the click graph. The scores of a log's items and users sum to 1.
--   clicks: Clicks. Empty if the log has no click data.
--   impressions: Times shown. Empty if the log has no impressions.
--   expected_clicks: Clicks at the log's mean rate for the same positions. Empty with --scores-only.
--   ctr: Clicks divided by impressions.
--   smoothed_ctr: The click-through rate, shrunk towards the log's mean.
--   ctr_low: The lower bound of its 95% interval.
--   ctr_high: The upper bound.
--   clicks_over_expected: Clicks divided by expected clicks.
--   below_expected: 1 if clicks are significantly fewer than expected.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view category_scores as
select t.subject as log, r.category, r.score, r.clicks, r.impressions, r.expected_clicks, r.ctr,
    r.smoothed_ctr, r.ctr_low, r.ctr_high, r.clicks_over_expected, r.below_expected, t.analysis_id
from live_result_tables t cross join result_category_scores r on r.table_id = t.id
where t.name = 'category_scores';

-- Each user's score in the latest graph analysis of its log.
--   log: The click log's name.
--   user: The user's id.
--   score: PageRank in the click graph. The scores of a log's items and users sum to 1.
--   clicks: Clicks. Empty if the log has no click data.
--   impressions: Times shown. Empty if the log has no impressions.
--   expected_clicks: Clicks at the log's mean rate for the same positions. Empty with --scores-only.
--   ctr: Clicks divided by impressions.
--   smoothed_ctr: The click-through rate, shrunk towards the log's mean.
--   ctr_low: The lower bound of its 95% interval.
--   ctr_high: The upper bound.
--   clicks_over_expected: Clicks divided by expected clicks.
--   below_expected: 1 if clicks are significantly fewer than expected.
--   ignored_items: Items shown and never clicked.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view user_scores as
select t.subject as log, r.user, r.score, r.clicks, r.impressions, r.expected_clicks, r.ctr,
    r.smoothed_ctr, r.ctr_low, r.ctr_high, r.clicks_over_expected, r.below_expected,
    r.ignored_items, t.analysis_id
from live_result_tables t cross join result_user_scores r on r.table_id = t.id
where t.name = 'user_scores';

-- The click-through rate by position in the latest graph analysis of each log.
--   log: The click log's name.
--   position: From 1.
--   clicks: Clicks. Empty if the log has no click data.
--   impressions: Times shown. Empty if the log has no impressions.
--   raw_ctr: Clicks divided by impressions.
--   ctr: The fitted click-through rate of an average item.
--   examination: The fitted rate, relative to the first position.
--   examination_low: The lower bound of its 95% interval.
--   examination_high: The upper bound.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view position_curves as
select t.subject as log, r.position, r.clicks, r.impressions, r.raw_ctr, r.ctr, r.examination,
    r.examination_low, r.examination_high, t.analysis_id
from live_result_tables t cross join result_position_curves r on r.table_id = t.id
where t.name = 'position_curves';

-- Each item in the latest graph --compare of each log A.
--   log_a: The name of log A.
--   log_b: The name of log B.
--   item: The item's id.
--   score_a: The score in log A.
--   score_b: The score in log B.
--   clicks_a: Clicks in log A.
--   clicks_b: Clicks in log B.
--   impressions_a: Impressions in log A.
--   impressions_b: Impressions in log B.
--   ctr_a: The click-through rate in log A.
--   ctr_b: The click-through rate in log B.
--   ctr_difference: B's rate minus A's.
--   ctr_difference_low: The lower bound of its 95% interval.
--   ctr_difference_high: The upper bound.
--   differs: 1 if the rates differ, after correcting for multiple comparisons.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view item_comparisons as
select t.subject as log_a, r.log_b, r.item, r.score_a, r.score_b, r.clicks_a, r.clicks_b,
    r.impressions_a, r.impressions_b, r.ctr_a, r.ctr_b, r.ctr_difference, r.ctr_difference_low,
    r.ctr_difference_high, r.differs, t.analysis_id
from live_result_tables t cross join result_item_comparisons r on r.table_id = t.id
where t.name = 'item_comparisons';
