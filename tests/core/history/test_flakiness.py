import pytest
from support import Reply, cli, refusing_url

REPLIES = {"P": [Reply({})], "F": [Reply({}, 404)], "R": [Reply(status=503), Reply({})]}


def flaky():
    return [
        (each["name"], each["failed"], each["retried"], each["times"])
        for each in cli("history", "--json").json["flaky"]
    ]


@pytest.mark.parametrize(
    ("past", "found"),
    [("PFPF", [("One", 2, 0, 4)]), ("PRP", [("One", 0, 1, 3)]), ("PFFP", []), ("FFF", [])],
)
def test_it_wavers_or_needs_a_retry_and_is_not_merely_broken(project, server, past, found):
    server.on("/one", *(reply for each in past for reply in REPLIES[each]))
    project.collection({"name": "One", "url": "/one"}, {"name": "Steady"})
    for _ in past:
        cli("run")
    assert flaky() == found


def test_the_list_has_rates_and_counts_repetitions_and_items(project, server):
    server.on("/1", Reply({}), Reply({}, 404), Reply({}))
    project.collection({"name": "Each", "url": "/<<id>>", "for_each": {"id": [1, 2]}})
    cli("run", "--repeat", 2)
    assert "  25%  collections/test.toml: Each  1 failed, of 4 on local" in cli("history").out


def test_an_outage_a_bad_item_and_a_strict_run_are_no_flakiness(project, server):
    server.on("/2", Reply({}, 404))
    project.collection({}, {"mock": {}}, {"url": "/<<id>>", "for_each": {"id": [1, 2]}})
    with refusing_url() as nobody:
        for _ in range(2):
            cli("run")
            cli("run", "--strict", "--retries", 0, "--base-url", nobody)
    assert flaky() == []
