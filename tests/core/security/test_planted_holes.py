import pytest
from support import cli
from support.planted_shop import HASH, HOLES

from wasptui import demo
from wasptui.demo.server import serving

FOUND = {
    "open-order": {("no-auth", "high", "Read")},
    "unsigned-token": {
        ("bad-token", "high", step) for step in ("Profile", "Place", "Change", "Read", "List", "Cancel")
    },
    "foreign-read": {("other-user", "high", "Read")},
    "foreign-delete": {("other-user", "high", "Cancel")},
    "unchecked-type": {("server-error", "medium", "Place"), ("server-error", "medium", "Change")},
    "any-origin": {("cors", "high", "Profile"), ("cors", "medium", "Products")},
    "hash-in-profile": {("password-hash", "high", "Profile")},
    "script-cookie": {("cookie-flags", "medium", "Log in")},
    "open-create": {("no-auth", "high", "Place")},
    "foreign-change": {("other-user", "high", "Change")},
}


def found(report):
    return {(each.rule, each.severity, each.step) for each in report.findings}


def test_the_sound_shop_has_no_finding_and_every_probe_is_answered(shop, check):
    before = shop.data
    report = check("--other-env", "bob")
    assert (report.exit_code, report.findings, report.leftovers, shop.data) == (0, (), (), before)
    assert (report.tested["no-auth"], report.tested["bad-token"], report.tested["other-user"]) == (6, 18, 4)


@pytest.mark.parametrize("hole", FOUND)
def test_each_hole_is_found_and_its_step_is_red_until_it_is_closed(shop, check, keep, hole):
    shop.holes, before = {hole}, shop.data
    report = check("--other-env", "bob")
    assert found(report) == FOUND[hole]
    assert report.exit_code == (0 if hole in ("script-cookie", "unchecked-type") else 1)
    assert (shop.data, report.problems) == (before, ())
    outcome = keep(report.findings[0], "other_password=bob-s-long-password")
    assert outcome() == ("failed", 1)
    shop.holes = set()
    assert outcome() == ("passed", 0)


def test_all_eight_at_once_and_no_report_shows_a_credential(project, shop, check):
    shop.holes = set(HOLES)
    files = [project.root / f"report.{kind}" for kind in ("json", "sarif", "html")]
    report = check("--other-env=bob", *(f"--report-{each.suffix[1:]}={each}" for each in files))
    assert [hole for hole in HOLES if FOUND[hole].isdisjoint(found(report))] == []
    shown = (
        cli("security", "--other-env=bob").out + "".join(each.read_text() for each in files) + repr(report)
    )
    parts = (part for token in shop.tokens for part in token.split(".")[1:])
    assert [each for each in (*parts, HASH, "s-long-password", "5f2b9c1e7a") if each in shown] == []


def test_the_demo_as_it_comes_has_no_finding(project, check):
    project.root.joinpath("wasptui.toml").unlink()
    with serving() as url:
        demo.create_workspace(project.root, url)
        report = check("--other-env", "dev")
    assert (report.exit_code, report.findings, report.tested["other-user"]) == (0, (), 1)
