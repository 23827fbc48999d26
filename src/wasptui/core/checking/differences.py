"""Where two values differ, for when the start of each would not show it."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from wasptui.core import text, values
from wasptui.core.expressions import comparing
from wasptui.core.expressions.evaluation import ABSENT, spell
from wasptui.core.secrets.index import Span
from wasptui.core.secrets.masker import LONGEST_SECRET, MASK, Masker

_LONG = 60  # characters; up to here the eye finds a difference
_BEFORE, _AFTER = 30, 40
_BLOCK = 4096
_MOST_LISTED = 5


class Difference(NamedTuple):
    """The two sides at one place. A side that has nothing there is ABSENT."""

    keys: tuple[str | int, ...]
    left: Any
    right: Any


def differences(
    left: Any,
    right: Any,
    equal: Callable[[Any, Any], bool] = values.equal,
    ignores_left_members: bool = False,
) -> Iterator[Difference]:
    """In the order of the left side. `ignores_left_members` passes over those that the right side lacks."""

    def children(parent: Difference) -> Iterator[Difference]:
        keys, left, right = parent
        if isinstance(left, list):
            for at in range(max(len(left), len(right))):
                yield Difference((*keys, at), _item(left, at), _item(right, at))
            return
        for key in right if ignores_left_members else chain(left, (key for key in right if key not in left)):
            yield Difference((*keys, key), left.get(key, ABSENT), right.get(key, ABSENT))

    pending = [iter([Difference((), left, right)])]
    while pending:
        if (pair := next(pending[-1], None)) is None:
            pending.pop()
        elif _are_alike_containers(pair.left, pair.right):
            pending.append(children(pair))
        elif pair.left is ABSENT or pair.right is ABSENT or not equal(pair.left, pair.right):
            yield pair


def _item(items: list[Any], at: int) -> Any:
    return items[at] if at < len(items) else ABSENT


def _are_alike_containers(left: Any, right: Any) -> bool:
    return isinstance(left, dict | list) and isinstance(right, dict if isinstance(left, dict) else list)


class Contrast(NamedTuple):
    """Both sides of a failed comparison in words, masked."""

    actual: str
    expected: str
    places: tuple[str, ...] = ()  # for lists and objects, a line for each of the first differences


def first_differences(operator: str, actual: Any, expected: Any) -> tuple[Difference, ...]:
    """Of two long lists or objects that fail a comparison. It may go through all of both."""
    is_partial = operator == "includes" and isinstance(actual, dict)
    if not (operator == "==" or is_partial):
        return ()
    expected = comparing.typed(actual, expected)[1]
    if not (_are_alike_containers(actual, expected) and _is_long(actual) and _is_long(expected)):
        return ()
    return tuple(islice(differences(actual, expected, comparing.equal, is_partial), _MOST_LISTED + 1))


def contrast_texts(
    operator: str, actual: str, expected: str, masker: Masker, under: tuple[str, ...]
) -> Contrast | None:
    """None where plain previews say it as well."""
    if operator not in ("==", "starts_with", "ends_with") or not (_is_long(actual) and _is_long(expected)):
        return None
    got, wanted = _of_texts(actual, expected, masker, under, operator == "ends_with")
    return Contrast(f"string {got}", f"string {wanted}")


def contrast_containers(
    found: tuple[Difference, ...],
    actual: Any,
    expected: Any,
    root: str,
    masker: Masker,
    under: tuple[str, ...],
) -> Contrast:
    """`root` is the path of `actual`, if it has one."""
    said = [_in_words(each, root, masker, under) for each in found[:_MOST_LISTED]]
    places = [f"{place}: got {got}, expected {wanted}" for place, got, wanted in said]
    if found[_MOST_LISTED:]:
        places.append("and more")
    if isinstance(expected, list) and len(actual) != len(expected):
        places.insert(0, f"got {text.count(len(actual), 'item')}, expected {len(expected):,}")
    kind, (place, got, wanted) = values.type_name(actual), said[0]
    return Contrast(f"{kind} with {got} at {place}", f"{kind} with {wanted} at {place}", tuple(places))


def _is_long(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) > _LONG
    return isinstance(value, dict | list) and sum(map(len, islice(values.pieces(value), _LONG + 1))) > _LONG


def _in_words(found: Difference, root: str, masker: Masker, under: tuple[str, ...]) -> tuple[str, str, str]:
    """Its place and its two sides."""
    keys = [text.shorten(masker.mask(key), 60) if isinstance(key, str) else key for key in found.keys]
    place = root + spell(tuple(keys))[1:]
    under = (*under, *[key for key in found.keys if isinstance(key, str)][-1:])
    sides = found.left, found.right
    if all(isinstance(side, str) for side in sides) and any(map(_is_long, sides)):
        return place, *_of_texts(*sides, masker, under)
    got, wanted = ("nothing" if side is ABSENT else masker.preview(side, 80, under) for side in sides)
    return place, got, wanted


def _of_texts(
    actual: str, expected: str, masker: Masker, under: tuple[str, ...], is_from_the_end: bool = False
) -> tuple[str, str]:
    if is_from_the_end:
        shared = _shared_start(actual[: -len(expected) - 1 : -1], expected[::-1])
        at, other_at = (max(0, len(side) - shared - 1) for side in (actual, expected))
    else:
        at = other_at = _shared_start(actual, expected)
    secrets, other_secrets = (
        _secrets_near(actual, at, masker, under),
        _secrets_near(expected, other_at, masker, under),
    )
    # How far a secret agrees with another text is a part of it, so both sides are hidden as far as it goes.
    touched = [
        (start - place, end - place)
        for spans, place in ((secrets, at), (other_secrets, other_at))
        for start, end in spans
        if start < place < end
    ]
    if touched:
        back, on = min(start for start, _ in touched), max(end for _, end in touched)
        secrets.append((max(0, at + back), at + on))
        other_secrets.append((max(0, other_at + back), other_at + on))
        at, other_at = max(0, at + back), max(0, other_at + back)
    position = f"character {at + 1:,} of {len(actual):,}" if at < len(actual) else "its end"
    if line_breaks := actual.count("\n", 0, at):
        position += f", on line {line_breaks + 1:,}"
    inside = " in a secret" if touched else ""
    return (
        f"{_window(actual, at, secrets)} (differs{inside} at {position})",
        _window(expected, other_at, other_secrets),
    )


def _shared_start(left: str, right: str) -> int:
    """Its length."""
    end = min(len(left), len(right))
    at = next((at for at in range(0, end, _BLOCK) if left[at : at + _BLOCK] != right[at : at + _BLOCK]), end)
    return next((at for at in range(at, end) if left[at] != right[at]), end)


def _secrets_near(whole: str, at: int, masker: Masker, under: tuple[str, ...]) -> list[Span]:
    """All that could reach into a window, without a search of the whole text."""
    offset = max(0, at - 3 * LONGEST_SECRET)
    spans = masker.spans(whole[offset : at + 3 * LONGEST_SECRET], *under)
    return [(start + offset, end + offset) for start, end in spans]


def _window(whole: str, at: int, secrets: list[Span]) -> str:
    """A secret that an edge of the window would halve is masked whole."""
    first, last = max(0, at - _BEFORE), at + _AFTER
    parts, done = ["…" if first else ""], first
    for start, end in sorted(secrets):
        if end > done and start < last:
            if start >= done or parts[-1] != MASK:
                parts += (whole[done:start], MASK)
            done = end
    parts += (whole[done:last], "…" if max(done, last) < len(whole) else "")
    return values.dumps("".join(parts))
