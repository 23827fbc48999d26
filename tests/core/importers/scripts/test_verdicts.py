"""Translated checks against what Newman made of the same scripts and responses."""

import json

from support import verdicts

import wasptui

RECORDED = json.loads(verdicts.RECORDED.read_text())


def test_no_translated_check_passes_where_newman_fails(bring, server):
    scripts = verdicts.scripts()
    document = verdicts.collection(server, scripts)
    result = bring(document | {"item": [item for item in document["item"] if item["name"].endswith("/0")]})
    assert [step["name"] for step in result.steps if "todo" in step] == []
    text = result.text
    for number, script in enumerate(scripts):  # the one step, for each of its responses
        looped = f'url = "/{number}/<<at>>"\nfor_each = {{ at = {[*range(len(RECORDED[script]))]} }}'
        text = text.replace(f'url = "/{number}/0"', looped)
    result.path.write_text(text)
    steps = wasptui.run(result.path).steps
    failed = {each.url.removeprefix(server.url) for each in steps if each.outcome != "passed"}
    ours, weaker, stricter = verdicts.by_script(scripts, failed), [], []
    for script in scripts:
        for (words, _), theirs, our in zip(
            verdicts.responses(script), RECORDED[script], ours[script], strict=True
        ):
            if theirs != our:
                (stricter if our == "F" else weaker).append((script, words))
    assert weaker == []
    assert [script for script, words in stricter if words == "good"] == []
    assert (len(steps), len(stricter)) == (6394, 179)  # as docs/import-scripts.md has them
