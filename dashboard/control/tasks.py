from dashboard.control.instances import forget_departed
from dashboard.periodic import periodic


@periodic(600)
def forget_departed_instances() -> None:
    forget_departed()
