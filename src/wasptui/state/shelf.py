"""The collection files under one path, kept in step with the disk."""

import os
from pathlib import Path
from typing import NamedTuple

from wasptui.core.collection.discovery import natural_order, toml_files
from wasptui.core.collection.workspace import WORKSPACE_FILE
from wasptui.core.editing.document import Document, Stamp, Version, stamp
from wasptui.core.errors import ParseError
from wasptui.state.sheet import Sheet

_LONGEST_NAME = 255  # bytes


class Sighting(NamedTuple):
    path: Path
    stamp: Stamp
    version: Version


class Shelf:
    def __init__(self, path: Path) -> None:
        self._only = path if path.is_file() and path.name != WORKSPACE_FILE else None
        self.folder = path.parent if path.is_file() else path
        self.sheets: dict[Path, Sheet] = {}
        self.git_marks: dict[Path, str] = {}
        self.is_whole = False  # every file has been read once
        self._stamps: dict[Path, Stamp] = {}
        self._ordered: list[Sheet] | None = None

    @property
    def ordered(self) -> list[Sheet]:
        if self._ordered is None:
            self._ordered = sorted(self.sheets.values(), key=lambda sheet: self._rank(sheet.path))
        return self._ordered

    def _rank(self, path: Path) -> list[tuple[bool, list[str]]]:
        return [(at < len(path.parts), natural_order(part)) for at, part in enumerate(path.parts, 1)]

    def name_of(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)

    def path_for(self, typed: str) -> Path:
        """Where a collection with this name, such as shop/orders, belongs."""
        name = Path(typed.strip().removesuffix(".toml") + ".toml")
        if name.is_absolute() or name.name == WORKSPACE_FILE or any(part[0] == "." for part in name.parts):
            raise ParseError("give a name inside this folder, such as orders or shop/orders")
        path = self.folder / name
        if "\0" in typed or any(len(os.fsencode(part)) > _LONGEST_NAME for part in name.parts):
            raise ParseError("that name is too long, or holds a NUL character")
        try:
            is_taken = path in self.sheets or path.exists()
        except OSError as error:
            raise ParseError(f"that name cannot be used: {error.strerror}") from None
        if is_taken:
            raise ParseError(f"{name} already exists")
        return path

    def look(self, stops_at_first: bool = False) -> list[Sighting]:
        """Read what has changed. It alters nothing, so it may run on another thread."""
        stamps = dict(self._stamps)
        sightings = []
        for path in dict.fromkeys([*([self._only] if self._only else toml_files(self.folder)), *stamps]):
            if (now := stamp(path)) != stamps.get(path):
                sheet = self.sheets.get(path)
                is_stranger = path != self._only and sheet is None
                sightings.append(
                    Sighting(
                        path,
                        now,
                        Version.on_disk(path, is_stranger, sheet.document.version if sheet else None),
                    )
                )
                if stops_at_first and sightings[-1].version != Version():
                    break
        return sightings

    def absorb(self, sightings: list[Sighting]) -> None:
        for path, seen, version in sightings:
            if stamp(path) != seen:  # overtaken, perhaps by our own save
                continue
            self._stamps[path] = seen
            if sheet := self.sheets.get(path):
                sheet.document.notice(version)
                sheet.sync()
                if sheet.document.version == Version():
                    self.remove(sheet)
            elif version != Version():
                self.add(Sheet(Document(path, version)))

    def add(self, sheet: Sheet) -> Sheet:
        self.sheets[sheet.path], self._ordered = sheet, None
        self._stamps.setdefault(sheet.path, None)
        return sheet

    def remove(self, sheet: Sheet) -> None:
        self.sheets = {path: other for path, other in self.sheets.items() if other is not sheet}
        self._stamps.pop(sheet.path, None)
        self._ordered = None
