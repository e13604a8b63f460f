"""What may change a controller's command before it is carried out. Each filter has a name, and runs once."""

from navgym.filters.arrival import DiscArrival
from navgym.filters.dodge import Dodge
from navgym.filters.lookahead import Lookahead
from navgym.filters.protocol import Filter, Situation
from navgym.filters.shield import Shield

__all__ = ["DiscArrival", "Dodge", "Filter", "Lookahead", "Shield", "Situation", "standard_filters"]


def standard_filters() -> list[Filter]:
    """Those that any controller can have in a scenario, in the order in which they run."""
    return [DiscArrival(), Lookahead(), Shield(), Dodge()]
