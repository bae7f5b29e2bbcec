"""Spans in OTLP's JSON encoding."""

import json
import time

BEGAN = int(time.time()) - 600


def span(number, parent=None, start=0, end=None, trace=1, error=None, name="span", **attributes):
    """Double underscores in an attribute's name stand for dots."""
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(int((BEGAN + start) * 1e9)),
        "endTimeUnixNano": str(int((BEGAN + (start + 0.5 if end is None else end)) * 1e9)),
        "attributes": [attribute(key.replace("__", "."), value) for key, value in attributes.items()],
        "status": {} if error is None else {"code": 2, "message": error},
    }


def attribute(key, value):
    if isinstance(value, int):
        return {"key": key, "value": {"intValue": str(value)}}
    return {"key": key, "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)}}


def agent(number, called, **details):
    return span(number, gen_ai__operation__name="invoke_agent", gen_ai__agent__name=called, **details)


def chat(number, tokens=100, **details):
    usage = {"gen_ai__usage__input_tokens": tokens, "gen_ai__usage__output_tokens": 20} if tokens else {}
    return span(number, gen_ai__operation__name="chat", gen_ai__request__model="gpt-4o", **usage, **details)


def tool(number, result="No documents match.", **details):
    call = {"gen_ai__tool__call__arguments": {"query": "Acme revenue"}, "gen_ai__tool__call__result": result}
    return span(number, gen_ai__operation__name="execute_tool", gen_ai__tool__name="search", **call, **details)


def loop(rounds=8, trace=1, **root):
    """An agent that repeats one search, in the order that its spans end."""
    calls = [
        make(10 + 2 * round + late, parent=1, start=2 * round + late, trace=trace)
        for round in range(rounds)
        for late, make in enumerate((chat, tool))
    ]
    return [*calls, agent(1, "researcher", end=2 * rounds, trace=trace, **root)]


def export(spans, service="shop", scope="tests"):
    resource = {"attributes": [attribute("service.name", service)]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]}
