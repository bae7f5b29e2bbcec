"""A scripted reply as each provider would send it, and the requests that the provider would refuse."""

import json


def format_for(path):
    if "/responses" in path:
        return Responses
    if "/messages" in path:
        return Anthropic
    return Gemini if "generatecontent" in path.lower() else Chat


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def numbered(reply, prefix):
    return [(f"{prefix}_{reply.id}x{index}", name, args) for index, (name, args) in enumerate(reply.calls)]


class Chat:
    """OpenAI's chat completions, and watsonx.ai's."""

    @staticmethod
    def disables_tools(body):
        return "none" in (body.get("tool_choice"), body.get("tool_choice_option")) or not body.get("tools")

    @staticmethod
    def problem_in(body):
        waiting = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                if message["tool_call_id"] not in waiting:
                    return "a tool message answers no call"
                waiting.remove(message["tool_call_id"])
            elif waiting:
                break
            waiting |= {call["id"] for call in message.get("tool_calls") or ()}
        return waiting and "a tool call is unanswered"

    @staticmethod
    def usage(reply):
        return {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": reply.cache_read_tokens,
                "cache_write_tokens": reply.cache_write_tokens,
            },
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        }

    @staticmethod
    def head(reply, body, kind):
        model = body.get("model") or body.get("model_id")
        return {"id": f"chatcmpl-{reply.id}", "object": kind, "created": 1, "model": model}

    @classmethod
    def response(cls, reply, body):
        message = {"role": "assistant", "content": reply.text or None}
        if reply.calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
                for id, name, args in numbered(reply, "call")
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.calls else "stop"}
        usage = {"usage": cls.usage(reply)} if reply.has_usage else {}
        return cls.head(reply, body, "chat.completion") | {"choices": [choice]} | usage

    @classmethod
    def events(cls, reply, body):
        head = cls.head(reply, body, "chat.completion.chunk")

        def chunk(finish_reason=None, **delta):
            return event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

        yield chunk(role="assistant")
        yield from (chunk(content=half) for half in halves(reply.text) if half)
        for index, (id, name, args) in enumerate(numbered(reply, "call")):
            first, second = halves(json.dumps(args))
            function = {"name": name, "arguments": first}
            yield chunk(tool_calls=[{"index": index, "id": id, "type": "function", "function": function}])
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": second}}])
        yield chunk("tool_calls" if reply.calls else "stop")
        if reply.has_usage and ((body.get("stream_options") or {}).get("include_usage") or "model_id" in body):
            yield event(head | {"choices": [], "usage": cls.usage(reply)})
        if "model_id" not in body:  # watsonx.ai always sends usage, and no end mark
            yield "data: [DONE]\n\n"


class Responses:
    disables_tools = Chat.disables_tools

    @staticmethod
    def problem_in(body):
        items = [] if isinstance(body["input"], str) else body["input"]
        calls, outputs = (
            {item["call_id"] for item in items if item.get("type") == kind}
            for kind in ("function_call", "function_call_output")
        )
        stateful = body.get("previous_response_id") or body.get("conversation")
        return (calls - outputs or (outputs - calls and not stateful)) and "calls and outputs do not pair up"

    @staticmethod
    def response(reply, body):
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        done = {"status": "completed"}
        said = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": [text]} | done
        calls = [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": json.dumps(args)}
            | done
            for id, name, args in numbered(reply, "call")
        ]
        chat = Chat.usage(reply)
        usage = {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": chat["total_tokens"],
            "input_tokens_details": chat["prompt_tokens_details"],
            "output_tokens_details": chat["completion_tokens_details"],
        }
        return done | {
            "id": f"resp_{reply.id}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "output": [said] * bool(reply.text) + calls,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage if reply.has_usage else None,
        }

    @classmethod
    def events(cls, reply, body):
        response = cls.response(reply, body)
        events = [("created", {"response": response | {"output": [], "usage": None, "status": "in_progress"}})]
        for index, item in enumerate(response["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                at["content_index"] = 0
                events.append(("output_item.added", at | {"item": item | {"content": []}}))
                events.append(("content_part.added", at | {"part": item["content"][0] | {"text": ""}}))
                events += [("output_text.delta", at | {"delta": half, "logprobs": []}) for half in halves(reply.text)]
            else:
                events.append(("output_item.added", at | {"item": item | {"arguments": ""}}))
                events += [("function_call_arguments.delta", at | {"delta": h}) for h in halves(item["arguments"])]
            events.append(("output_item.done", at | {"item": item}))
        events.append(("completed", {"response": response}))
        for number, (kind, data) in enumerate(events):
            yield event(data | {"type": f"response.{kind}", "sequence_number": number}, f"response.{kind}")


class Anthropic:
    @staticmethod
    def disables_tools(body):
        return body.get("tool_choice") == {"type": "none"} or not (body.get("tools") or body.get("thread"))

    @staticmethod
    def problem_in(body):
        waiting = []
        for message in body["messages"]:
            blocks = [] if isinstance(message["content"], str) else message["content"]
            if sorted(block.get("tool_use_id", "") for block in blocks[: len(waiting)]) != sorted(waiting):
                return "tool results must open the message after their calls"
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return waiting and "a tool call is unanswered"

    @staticmethod
    def response(reply, body):
        usage = {
            "input_tokens": reply.input_tokens - reply.cache_read_tokens - reply.cache_write_tokens,
            "output_tokens": reply.output_tokens,
            "cache_read_input_tokens": reply.cache_read_tokens,
            "cache_creation_input_tokens": reply.cache_write_tokens,
        }
        calls = [{"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args in numbered(reply, "t")]
        return {
            "id": f"msg_{reply.id}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [{"type": "text", "text": reply.text}] * bool(reply.text) + calls,
            "stop_reason": "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": usage if reply.has_usage else {},
        }

    @classmethod
    def events(cls, reply, body):
        message = cls.response(reply, body)
        opening = message | {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        events = [("message_start", {"message": opening})]
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": half} for half in halves(reply.text)]
            else:
                pieces = halves(json.dumps(block["input"]))
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in pieces]
            events.append(("content_block_start", {"index": index, "content_block": block | empty}))
            events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
            events.append(("content_block_stop", {"index": index}))
        for so_far in reply.output_tokens // 2, reply.output_tokens:  # running totals
            delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
            events.append(
                ("message_delta", {"delta": delta, "usage": {"output_tokens": so_far} if reply.has_usage else {}})
            )
        events.append(("message_stop", {}))
        return [event(data | {"type": kind}, kind) for kind, data in events]


class Gemini:
    @staticmethod
    def disables_tools(body):
        return body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode") == "NONE" or "tools" not in body

    @staticmethod
    def problem_in(body):
        waiting = 0
        for content in body["contents"]:
            if sum("functionResponse" in part for part in content["parts"]) != waiting:
                return "function responses must follow their calls"
            waiting = sum("functionCall" in part for part in content["parts"])
        return waiting and "a function call is unanswered"

    @staticmethod
    def response(reply, body, parts=None):
        said = [{"text": reply.text}] * bool(reply.text)
        said += [{"functionCall": {"name": name, "args": args}} for name, args in reply.calls]
        usage = {
            "promptTokenCount": reply.input_tokens,
            "cachedContentTokenCount": reply.cache_read_tokens,
            "candidatesTokenCount": reply.output_tokens - reply.reasoning_tokens,
            "thoughtsTokenCount": reply.reasoning_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        }
        candidate = {"content": {"role": "model", "parts": parts or said}, "finishReason": "STOP"}
        return {"candidates": [candidate], "modelVersion": "gemini-2.5-flash"} | (
            {"usageMetadata": usage} if reply.has_usage else {}
        )

    @classmethod
    def events(cls, reply, body):
        if reply.calls:
            return [event(cls.response(reply, body))]
        first, last = (cls.response(reply, body, [{"text": half}]) for half in halves(reply.text))
        del first["candidates"][0]["finishReason"]
        return [event(first), event(last)]
