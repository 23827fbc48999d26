"""A scripted stand-in for an OpenAI-compatible server. It knows the labels of the built-in cases."""

import json

from support.claude import case_in
from support.server import Reply, Server

PATH = "/v1/chat/completions"


def saying(outcome):
    return json.dumps({"reason": "Yes.", "verdict": outcome})


PASS = saying("pass")


def completion(content=PASS, finish="stop", read=50, model="local.gguf", **more):
    choice = {"finish_reason": finish, "message": {"content": content, **more}}
    usage = read and {"prompt_tokens": read, "completion_tokens": 9}
    return Reply({"model": model, "choices": [choice], "usage": usage})


def rightly(case, **options):
    return completion(saying("pass" if case.is_true else "fail"), **options)


def configure(project, url, **keys):
    judge = {"provider": "openai-compatible", "model": "local", "base_url": url, **keys}
    project.write("wasptui.toml", {"env": {"local": {"base_url": project.base_url}}, "judge": judge})


class SelfHosted(Server):
    """`on_case` answers the built-in cases, which are noted in `cases` and not in `requests`."""

    def __init__(self):
        super().__init__()
        self.on(PATH, completion())
        self.on_case = rightly
        self.cases = []

    def reply_to(self, seen):
        if case := case_in(seen):
            self.cases.append(case)
            return self.on_case(case)
        return super().reply_to(seen)
