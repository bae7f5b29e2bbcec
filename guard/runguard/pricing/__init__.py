"""What a model call cost."""

from runguard.pricing.costs import CAUTIOUS, Usage, cost_of
from runguard.pricing.price_list import price_list

__all__ = ["CAUTIOUS", "Usage", "cost_of", "price_list"]
