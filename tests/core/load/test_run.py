"""A load run as the workbench drives it."""

from support import Hang

from wasptui.core.api import Job, Policy, Selection
from wasptui.core.collection.loading import parse_collection
from wasptui.core.load.options import LoadOptions
from wasptui.core.load.run import LoadRun
from wasptui.core.model.source import Source
from wasptui.core.model.variables import Binding


def test_unsaved_steps_and_overrides_are_run_and_a_second_stop_waits_for_no_answer(project, server):
    server.on("/unsaved/7", Hang())
    path, target = project.collection({"url": "/saved"}), project.target()
    collection = parse_collection(
        Source(path, '[[step]]\nurl = "/left-out"\n[[step]]\nurl = "/unsaved/<<n>>"')
    )
    target.overrides["n"] = Binding(7, "set by hand")
    seen = []
    selection = Selection(target, [Job(collection, collection.steps[1:])])
    run = LoadRun(selection, Policy(), LoadOptions(users=2, workers=1, duration=600), seen.append)
    run.start()
    try:
        server.wait_for_requests(2)
    finally:
        run.stop()
        run.stop()
        final = run.wait()
    assert server.targets == ["/unsaved/7"] * 2
    assert (seen[0].status, seen[-1], final.exit_code) == ("running", final, 130)
    assert "cut off" in final.problems[0]
