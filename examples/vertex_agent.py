"""A Vertex AI playbook that makes the same lookup turn after turn."""

from concurrent.futures import ThreadPoolExecutor

import grpc
from google.cloud.dialogflowcx_v3 import DetectIntentResponse, SessionsClient

import runguard

runguard.install(agent="support")


def offline_client() -> tuple[SessionsClient, grpc.Server]:
    """The real client, and a stand-in for the platform on loopback."""
    use = {
        "tool": "projects/demo/locations/global/agents/shop/tools/orders",
        "display_name": "orders",
        "input_action_parameters": {"order": 1234},
        "output_action_parameters": {"result": "No such order."},
    }
    turn = DetectIntentResponse(query_result={"trace_blocks": [{"actions": [{"tool_use": use}]}]})
    methods = {"DetectIntent": grpc.unary_unary_rpc_method_handler(lambda *_: DetectIntentResponse.serialize(turn))}
    service = grpc.method_handlers_generic_handler("google.cloud.dialogflow.cx.v3.Sessions", methods)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    channel = grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    return SessionsClient(transport=SessionsClient.get_transport_class("grpc")(channel=channel)), server


client, server = offline_client()
session = "projects/demo/locations/global/agents/shop/sessions/ticket-7"

try:
    for _ in range(50):
        client.detect_intent({"session": session, "query_input": {"text": {"text": "Where is my order?"}}})
except runguard.BreakerTripped as trip:
    print(trip)
finally:
    server.stop(0)
