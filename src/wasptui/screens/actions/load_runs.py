"""Putting collections under load."""

from wasptui.screens.actions import action
from wasptui.screens.actions.whole_suites import choose_suite
from wasptui.screens.context import Context, Flow, Work
lazy from wasptui.core.load.processes import require_locust
lazy from wasptui.core.load.run import LoadRun
lazy from wasptui.screens.load_dialogs import LoadForm, LoadView, options_in


@action
def load_run(ui: Context) -> Flow[None]:
    yield Work(lambda: require_locust())
    suite = yield from choose_suite(ui, "load", "Put under load")
    ui.state.load_form = table = yield LoadForm(suite.title, ui.state.load_form)
    run = yield Work(lambda: LoadRun(suite.selection, suite.policy, options_in(table), lambda _: ui.wake()))
    yield LoadView(run)
