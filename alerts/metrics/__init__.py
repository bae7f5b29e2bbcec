"""What rules can measure."""

from alerts.metrics.metric import Metric
from alerts.metrics.sessions import CostOutlier, SessionCost, TripShare
from alerts.metrics.silence import Silent
from alerts.metrics.spend import DailyBudget, Spend
from alerts.metrics.stops import Stops
from alerts.models import Rule

METRICS: dict[str, Metric] = {
    Rule.Metric.TRIPS: Stops(),
    Rule.Metric.TRIP_SHARE: TripShare(),
    Rule.Metric.SPEND: Spend(),
    Rule.Metric.DAILY_BUDGET: DailyBudget(),
    Rule.Metric.SESSION_COST: SessionCost(),
    Rule.Metric.COST_OUTLIER: CostOutlier(),
    Rule.Metric.SILENT: Silent(),
}
