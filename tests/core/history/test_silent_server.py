from support import cli, refusing_url


def test_the_regression_gate_is_not_passed_by_a_server_that_is_down(project):
    project.collection({"retries": 0})
    with refusing_url() as url:
        runs = [cli("run", "--gate", "regression", "--base-url", url) for _ in range(2)]
    assert [(done.code, "gate stays shut" in done.out) for done in runs] == [(2, True), (2, True)]
