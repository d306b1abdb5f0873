-- Each sales model in the latest regression of its panel.
--   panel: study, or the name of an imported panel.
--   searches: fixed (one search for each work, as in the paper) or weekly.
--   model: The model's name.
--   equation: The number of its equation in the paper.
--   c: The weight of the rank or snippet. Empty for a model without one.
--   a: The coefficient of views.
--   b: The intercept.
--   rmse: The cross-validated error, as in the paper.
--   nested_rmse: The error when c is chosen without the held-out work.
--   mean_work_rmse: The mean of the works' errors.
--   weekly_mean: The mean rmse of the weekly models.
--   nested_weekly_mean: The mean of their nested_rmse.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view sales_models as
select t.subject as panel, r.searches, r.model, r.equation, r.c, r.a, r.b, r.rmse, r.nested_rmse,
    r.mean_work_rmse, r.weekly_mean, r.nested_weekly_mean, t.analysis_id
from live_result_tables t cross join result_sales_models r on r.table_id = t.id
where t.name = 'sales_models';

-- Each week's sales models in the latest regression of its panel.
--   panel: study, or the name of an imported panel.
--   searches: fixed (one search for each work, as in the paper) or weekly.
--   model: The model's name.
--   week: The week that it is fitted to, from 1.
--   works: The number of works in that week.
--   c: The weight of the rank or snippet. Empty for a model without one.
--   a: The coefficient of views.
--   b: The intercept.
--   rmse: The cross-validated error, as in the paper.
--   nested_rmse: The error when c is chosen without the held-out work.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view sales_weekly_models as
select t.subject as panel, r.searches, r.model, r.week, r.works, r.c, r.a, r.b, r.rmse,
    r.nested_rmse, t.analysis_id
from live_result_tables t cross join result_sales_weekly_models r on r.table_id = t.id
where t.name = 'sales_weekly_models';

-- The effects of rank and snippet length in the latest regression of each panel.
--   panel: study, or the name of an imported panel.
--   searches: fixed (one search for each work, as in the paper) or weekly.
--   feature: rank or snippet.
--   verdict: The verdict on the feature.
--   effect: The estimate, as in the command's JSON.
--   low: The lower bound of its 95% interval.
--   high: The upper bound.
--   reverse_effect: The estimate of the reverse regression.
--   reverse_low: The lower bound of its 95% interval.
--   reverse_high: The upper bound.
--   permutation_p: The p-value of the pooled model's permutation test.
--   weekly_permutation_p: That of the weekly models.
--   reason: Why there is no estimate.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view sales_effects as
select t.subject as panel, r.searches, r.feature, r.verdict, r.effect, r.low, r.high,
    r.reverse_effect, r.reverse_low, r.reverse_high, r.permutation_p, r.weekly_permutation_p,
    r.reason, t.analysis_id
from live_result_tables t cross join result_sales_effects r on r.table_id = t.id
where t.name = 'sales_effects';

-- The weeks in the latest prediction of each panel.
--   panel: study, or the name of an imported panel.
--   work: The work's title, if given.
--   week: The week, from 1, if given.
--   views: Wikipedia views in the week.
--   search_rank: The article's rank, from 0.
--   snippet_chars: The length of its snippet.
--   predicted: Predicted sales.
--   low: The lower bound of the prediction interval.
--   high: The upper bound.
--   model: The model that was used.
--   extrapolated: 1 if the inputs are outside the range of the panel.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view sales_predictions as
select t.subject as panel, r.work, r.week, r.views, r.search_rank, r.snippet_chars, r.predicted,
    r.low, r.high, r.model, r.extrapolated, t.analysis_id
from live_result_tables t cross join result_sales_predictions r on r.table_id = t.id
where t.name = 'sales_predictions';

-- The effects on visits from search in the latest referrals analysis.
--   feature: rank, snippet or ai_overview.
--   verdict: The verdict on the feature.
--   effect: The estimate, as in the command's JSON.
--   low: The lower bound of its 95% interval.
--   high: The upper bound.
--   design: within or between articles.
--   row_count: Months of articles in the fit.
--   article_count: Articles in the fit.
--   reason: Why there is no estimate.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view referral_effects as
select r.feature, r.verdict, r.effect, r.low, r.high, r.design, r.row_count, r.article_count,
    r.reason, t.analysis_id
from live_result_tables t cross join result_referral_effects r on r.table_id = t.id
where t.name = 'referral_effects';
