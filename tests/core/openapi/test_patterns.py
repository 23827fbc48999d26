import pytest

from wasptui.core.generation.patterns import text_matching


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^[A-Z]{2}-\d{3,}$", "AA-111"),
        (r"(?i)(?:x|y(z))+?\.(?P<end>[^a-c\]])", "xx.d"),
        (r"(?=.*\d)\b\w{,1}\u00e9{x}", "aé{x}"),
        ("a{5000}", None),
        ("(", None),
    ],
)
def test_a_text_for_a_pattern(pattern, text):
    assert text_matching(pattern, 2) == text
