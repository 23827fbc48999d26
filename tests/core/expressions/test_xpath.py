"""An XPath is rewritten before it is run, and must still mean the same."""

import pytest
from lxml import etree

from wasptui.core.expressions.functions.markup import css_all, xpath_all

DOCUMENT = "<r n='2'><a id='1'>x<b>2</b></a><a id='2'><b>3</b><b>4</b></a><div>6</div><a id='3'>y</a></r>"
PREDICATES = """
2; last(); last() - 1; position() > 1; count(b); count(../a); b; b[2]; *; * = 3; b * 2 = 4; b div 2 = 1; . = 'y'
@id = 2; @*; @ id > 1; @id = /r/@n; @id = //@n; .//b = 4; ../div; not(b) or b = 2; b | @id; (b)[1] = 3; -b = -2
following-sibling::div; child :: b; count(preceding-sibling::*) = 1; self::a/b; text() = 'x'; node(); count(/) = 1
b[. > ../@id]; contains(., 'x'); @id = 1.0; b/text() = 3; @id mod 2 = 1; ./b; attribute::id = 3; b and/r
"""


@pytest.mark.parametrize("predicate", PREDICATES.strip().replace("\n", "; ").split("; "))
def test_a_predicate_picks_what_lxml_picks(predicate):
    for path in (f"//a[{predicate}]/@id", f"/r/child::a[{predicate}]/@id"):
        assert xpath_all(DOCUMENT, path) == etree.fromstring(DOCUMENT).xpath(path) != []


@pytest.mark.parametrize(
    ("selector", "texts"),
    [
        ("a + a", ["34"]),
        ("a + *", ["34", "6"]),
        ("#\\31  + div", []),
        ("a + a > b + b", ["4"]),
        ("div + [id]", ["y"]),
    ],
)
def test_the_next_sibling_in_css(selector, texts):
    assert css_all(DOCUMENT, selector) == texts
