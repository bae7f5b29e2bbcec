from dashboard.remote.steps import StepsEndpoint
from dashboard.remote.tool_calls import CheckEndpoint, RecordEndpoint
from dashboard.remote.traces.endpoint import TracesEndpoint

ROUTES = {
    "/v1/check": CheckEndpoint(),
    "/v1/record": RecordEndpoint(),
    "/v1/steps": StepsEndpoint(),
    "/v1/traces": TracesEndpoint(),
}
