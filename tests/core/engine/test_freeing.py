"""A run's memory must not grow with its responses."""

import gc
import weakref

import pytest

from wasptui.core import api
from wasptui.core.engine.events import StepFinished


@pytest.mark.parametrize("check", ["status == 200", "status == 201"])
@pytest.mark.parametrize("has_rows", [False, True])
async def test_responses_are_freed_during_the_run_with_no_help_from_the_collector(project, check, has_rows):
    if has_rows:
        project.write("collections/rows.csv", "id\n" + "1\n" * 20)
        project.collection({"url": "/<<id>>", "check": check}, data="rows.csv")
    else:
        project.collection(*[{"check": check}] * 20)
    responses, alive = [], []

    def watch(event):
        if isinstance(event, StepFinished):
            responses.append(weakref.ref(event.result.response))
            alive.append(sum(each() is not None for each in responses))

    workspace, found = api.find([])
    run = api.Run(api.select(api.open_target(workspace, found), found), api.Policy(), [watch], source="run")
    gc.disable()  # the command collects rarely
    try:
        await run.execute()
    finally:
        gc.enable()
    assert len(alive) == 20
    assert max(alive) <= 2
