"""Calls a dead man's switch while alerts are being evaluated and sent, so that it can notice when they are not."""

import logging

from alerts import health
from alerts.channels import outbound
from alerts.channels.address import Address, BadAddress
from alerts.channels.failures import SendError
from dashboard.site.environment import variable

logger = logging.getLogger(__name__)


def send() -> None:
    url = variable("HEARTBEAT_URL")
    if not (url and health.running()):
        return
    try:
        answer = outbound.post(url, b"{}", by_operator=True)
        if not answer.ok:
            raise answer.failure()
    except (SendError, BadAddress) as error:
        logger.warning("The heartbeat was not taken: %s", Address(url=url).redact(str(error)))
