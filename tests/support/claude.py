"""A scripted stand-in for the Anthropic Messages API, which the real SDK talks to."""

import json
import re

from support.server import Reply, Server
from wasptui.core.judge.judge_test import built_in_cases


def message(*blocks, stop_reason="end_turn"):
    """Each block is text or a whole content block."""
    return Reply(
        {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "model": "scripted-model",
            "content": [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks],
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {"input_tokens": 120, "output_tokens": 30},
        }
    )


def verdict(outcome="pass", reason="The response shows it.", stop_reason="end_turn"):
    return message(json.dumps({"reason": reason, "verdict": outcome}), stop_reason=stop_reason)


def api_error(status, words="no", headers=(), **more):
    return Reply({"type": "error", "error": {"type": "api_error", "message": words, **more}}, status, headers)


CASES = built_in_cases()


def case_in(seen):
    """The built-in case that a request to a model puts, if it puts one."""
    parts = re.findall(r"(?m)^<\w+>(.*)</", seen.json["messages"][-1]["content"])
    exchange, sentence = map(json.loads, parts)
    body = exchange["body"].replace("••••••", "made-up-for-this-case")
    return next((each for each in CASES if (each.sentence, each.response.text) == (sentence, body)), None)


class Claude(Server):
    """Passes everything until told otherwise."""

    KEY = "dummy-key-for-tests"

    def __init__(self):
        super().__init__()
        self.answers(verdict())

    def answers(self, *replies):
        self.on("/v1/messages", *replies)

    @property
    def prompts(self):
        return [seen.json["messages"][0]["content"] for seen in self.requests]

    @property
    def last_key(self):
        """The API takes a key in either header."""
        return self.last.header("x-api-key") or self.last.header("Authorization").removeprefix("Bearer ")
