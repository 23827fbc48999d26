"""Scripted answers to the questions that are not verdicts."""

import json

from support.claude import message, verdict


def advising(*answers):
    """A reply for `claude.answers`: every verdict is a pass, and other questions get these fields in turn."""
    waiting = list(answers)

    def reply(seen):
        if "verdict" in seen.json["output_config"]["format"]["schema"]["required"]:
            return verdict()
        return message(json.dumps(waiting.pop(0) if len(waiting) > 1 else waiting[0]))

    return reply


def proposal(*checks, reason=""):
    return {"reason": reason, "checks": checks}
