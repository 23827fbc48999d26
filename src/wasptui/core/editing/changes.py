"""Edits to a collection's text that leave comments, order and line endings as they were."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any
lazy from difflib import SequenceMatcher

lazy import tomlrt

from wasptui.core.collection import format
from wasptui.core.collection.loading import build_collection
from wasptui.core.editing.blocks import Blocks
from wasptui.core.editing.toml_writer import LINE_WIDTH, spell, spell_inline, spell_table, wants_section
from wasptui.core.errors import LoadError, ParseError
from wasptui.core.files import BOM
from wasptui.core.model import shapes
from wasptui.core.model.source import Source
from wasptui.core.model.steps import Collection

Table = dict[str, Any]


def with_keys(table: Table, changed: Mapping[str, Any], usual_order: Iterable[str]) -> Table:
    """A copy with these keys set, or removed for None. A new key goes where a reader expects it."""
    rank = {key: at for at, key in enumerate(usual_order)}
    keys = list(table)
    for key in changed:
        if key not in keys:
            earlier = [at for at, other in enumerate(keys) if rank.get(other, 0) < rank.get(key, len(rank))]
            keys.insert(earlier[-1] + 1 if earlier else 0, key)
    merged = {**table, **changed}
    return {key: merged[key] for key in keys if merged[key] is not None}


def step_with(table: Table, changed: Mapping[str, Any]) -> Table:
    return with_keys(table, changed, format.STEP.keys or ())


def require(table: Table, shape: shapes.Shape) -> None:
    if found := shapes.faults(table, shape):
        raise ParseError(found[0][1])


class Patch:
    """tomlrt keeps the layout. It is given placeholders, so that `spelling` decides how new values read."""

    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._mark = os.urandom(8).hex()
        self._spelled: list[str] = []
        self.document = tomlrt.loads(text.removeprefix(BOM))

    def text(self) -> str:
        return self._bom + re.sub(
            f'"{self._mark}-(\\d+)"',
            lambda match: self._spelled[int(match[1])].replace("\n", self._newline),
            tomlrt.dumps(self.document),
        )

    def _placeholder(self, text: str) -> str:
        self._spelled.append(text)
        return f"{self._mark}-{len(self._spelled) - 1}"

    def merge(self, target: Any, old: Table, new: Table, is_top: bool = True) -> None:
        is_inline = getattr(target, "is_inline", False)
        for key in old.keys() - new.keys():
            del target[key]
        for key, value in new.items():
            before = old.get(key)
            if isinstance(before, dict) and isinstance(value, dict) and before and value:
                self.merge(target[key], before, value, is_top=False)
            elif repr(before) == repr(value):
                continue
            elif isinstance(value, list) and isinstance(target.get(key), tomlrt.Array):
                self._merge_list(target[key], old[key], value, is_inline)
            elif is_top and not is_inline and wants_section(key, value):
                target[key] = tomlrt.Table.section()
                self.merge(target[key], {}, value, is_top=False)
            else:
                target[key] = self._placeholder(spell_inline(value) if is_inline else spell(value))
        if list(new) != [key for key in old if key in new]:
            order = {key: at for at, key in enumerate(new)}
            target.sort(key=lambda key: order.get(key, len(order)))

    def _merge_list(self, target: tomlrt.Array, old: list[Any], new: list[Any], is_inline: bool) -> None:
        matcher = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)])
        for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
            if kind != "equal":
                fresh = [self._placeholder(spell_inline(item)) for item in new[new_start:new_end]]
                shared = min(end - start, len(fresh))
                del target[start + shared : end]
                for offset, item in enumerate(fresh):
                    if offset < shared:  # replacing keeps the item's comment
                        target[start + offset] = item
                    else:
                        target.insert(start + offset, item)
        has_grown_long = len(new) > len(old) and len(spell_inline(new)) > LINE_WIDTH
        if has_grown_long and not (target.multiline or is_inline):
            target.set_multiline(multiline=True, indent=2)


def change_head(collection: Collection, head: Table) -> Collection:
    """`head` is every key but the steps."""
    require(head, format.COLLECTION)
    patch = Patch(collection.source.text)
    patch.merge(patch.document, collection.written, head)
    return _verified(collection, patch.text(), head, _tables(collection))


def change_step(collection: Collection, index: int, table: Table) -> Collection:
    require(table, format.STEP)
    tables = _tables(collection)
    old, tables[index] = tables[index], table
    return _edit(
        collection, index, index, tables, lambda patch, steps, at: patch.merge(steps[at], old, table)
    )


def append_steps(collection: Collection, origin: Collection, indexes: Sequence[int]) -> Collection:
    """Steps of another collection, with their comments. One edit takes them all, if the layout allows."""
    tables, end = [origin.steps[index].written for index in indexes], len(collection.steps)
    if origin.source.has_step_blocks(len(origin.steps)):
        texts = [*map(Blocks(origin.source.text).text_of, indexes)]
    else:
        texts = [*map(_spelled_block, tables)]
    expected = _tables(collection) + tables
    if whole := _by_blocks(collection, expected, lambda blocks: blocks.inserted(end, "\n".join(texts))):
        return whole
    for table, text in zip(tables, texts, strict=True):
        collection = insert_step(collection, len(collection.steps), table, text)
    return collection


def _spelled_block(table: Table) -> str:
    return "[[step]]\n" + spell_table(table, "step.")


def insert_step(collection: Collection, index: int, table: Table, written: str | None = None) -> Collection:
    """`written` is the step's own block, from another file."""
    require(table, format.STEP)
    tables = _tables(collection)
    tables.insert(index, table)

    def insert(patch: Patch, steps: Any, at: int) -> None:
        steps.insert(at, {})
        patch.merge(steps[at], {}, table)

    block = written or _spelled_block(table)
    return _by_blocks(collection, tables, lambda blocks: blocks.inserted(index, block)) or _edit(
        collection, index, index, tables, insert
    )


def duplicate_step(collection: Collection, index: int) -> Collection:
    tables = _tables(collection)
    tables.insert(index, tables[index])
    return _by_blocks(collection, tables, lambda blocks: blocks.duplicated(index)) or _edit(
        collection, index, index, tables, lambda _, steps, at: steps.insert(at + 1, steps[at])
    )


def delete_step(collection: Collection, index: int) -> Collection:
    tables = _tables(collection)
    del tables[index]
    return _by_blocks(collection, tables, lambda blocks: blocks.deleted(index)) or _edit(
        collection, index, index, tables, lambda _, steps, at: steps.pop(at)
    )


def delete_steps(collection: Collection, indexes: Sequence[int]) -> Collection:
    """One edit takes them all, if the layout allows."""
    gone = set(indexes)
    tables = [table for at, table in enumerate(_tables(collection)) if at not in gone]
    return _by_blocks(collection, tables, lambda blocks: blocks.deleted(*sorted(gone))) or reduce(
        delete_step, sorted(gone, reverse=True), collection
    )


def swap_steps(collection: Collection, index: int) -> Collection:
    """Exchange a step with the one after it."""
    tables = _tables(collection)
    tables.insert(index, tables.pop(index + 1))
    return _by_blocks(collection, tables, lambda blocks: blocks.swapped(index)) or _edit(
        collection, index, index + 1, tables, lambda _, steps, at: steps.insert(at, steps.pop(at + 1))
    )


def _tables(collection: Collection) -> list[Table]:
    return [step.written for step in collection.steps]


def _by_blocks(
    collection: Collection, expected: list[Table], edit: Callable[[Blocks], str]
) -> Collection | None:
    """tomlrt gives a step every comment above it, even the last lines of the step before.

    None where the steps are not plain blocks, or other tables stand among them.
    """
    source, count = collection.source, len(collection.steps)
    if not source.has_step_blocks(count):
        return None
    try:
        return _verified(collection, edit(Blocks(source.text)), collection.written, expected)
    except ParseError:
        return None


def _edit(
    collection: Collection,
    first: int,
    last: int,
    expected: list[Table],
    edit: Callable[[Patch, Any, int], object],
) -> Collection:
    """Only the steps around the edit are parsed for layout, which keeps a long file quick."""
    source, count = collection.source, len(collection.steps)
    start, end, skipped = 0, len(source.text), 0
    if count and source.has_step_blocks(count):
        end = source.step_span(min(last + 1, count - 1))[1]
        if first > 1:
            skipped = first - 1
            start = source.step_span(skipped)[0]
    patch = Patch(source.text[start:end])
    if not count:
        patch.document["step"] = tomlrt.AoT([])
    edit(patch, patch.document["step"], first - skipped)
    if not expected:
        del patch.document["step"]
    text = source.text[:start] + patch.text() + source.text[end:]
    return _verified(collection, text, collection.written, expected)


def _verified(collection: Collection, text: str, head: Table, steps: list[Table]) -> Collection:
    source = Source(collection.path, text)
    try:
        data = source.parse()
    except LoadError:
        data = {"step": None}
    if {"step": [], **data} != {**head, "step": steps}:
        raise ParseError("this file's layout cannot take that change in place; make it in your editor")
    # A step that is untouched stays the same object, with all that has been worked out about it.
    kept = {
        step.index: step
        for step, table in zip(collection.steps, steps, strict=False)
        if step.written is table
    }
    return build_collection(source, data, kept)
