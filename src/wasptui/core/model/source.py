"""A TOML file's text, and the line on which each of its keys stands."""

import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import tomli

from wasptui.core import limits, values
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import BOM
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.frozen import frozen
from wasptui.core.model.toml_tokens import TOKEN, KeyPath, placed_tokens

__all__ = ["STEP_HEADER", "KeyPath", "Source"]

STEP_HEADER = lazy_regex(r"^[ \t]*\[\[[ \t]*step[ \t]*\]\]", re.MULTILINE)


@frozen
class Source:
    """A TOML file, as text."""

    path: Path
    text: str

    def parse(self) -> dict[str, Any]:
        try:
            return tomli.loads(self.text.removeprefix(BOM), parse_float=values.parse_float)
        except tomli.TOMLDecodeError as error:
            line = min(error.lineno, len(self.text.rstrip().split("\n")))
            problem = self._problem_on(line, f"not valid TOML: {error.msg}")
            hint = _hint((problem.source or "")[:2000])
            raise LoadError(problem._replace(message=problem.message + hint)) from None
        except RecursionError:
            raise self._excess(f"the value is nested more than {limits.NESTING} deep") from None
        except ValueError:
            raise self._excess("the number has too many digits; put it in quotes") from None

    def _excess(self, message: str) -> LoadError:
        """tomli gives no position for what is too deep or too long."""
        depth = dots = position = 0
        for token in TOKEN.finditer(self.text):
            depth += (token[0] in "[{") - (token[0] in "]}")
            dots = 0 if token[0] in "\n=," else dots + (token[0] == ".")
            if max(depth, dots) > limits.NESTING or re.match(r"[-+0-9_]{4000}", token[0]):
                position = token.start()
                break
        return LoadError(self._problem_on(self.text.count("\n", 0, position) + 1, message))

    def problem(self, key: KeyPath, message: str, mark: str = "") -> Problem:
        return self._problem_on(self.line_of(key), message)._replace(mark=mark)

    def _problem_on(self, line: int, message: str) -> Problem:
        return Problem(message, self.path, line, self._lines[line - 1].strip())

    def line_of(self, key: KeyPath) -> int:
        """The line of the key or, where it is not written, of its nearest parent."""
        first_line, text = 1, self.text
        if len(key) > 1 and key[0] == "step" and isinstance(key[1], int) and self._steps_are_blocks:
            # Scanning one step keeps this quick in a file of thousands.
            start, end = self.step_span(key[1])
            first_line, text, key = (
                self.text.count("\n", 0, start) + 1,
                text[start:end],
                ("step", 0, *key[2:]),
            )
        lines = _key_lines(text)
        while key and key not in lines:
            key = key[:-1]
        return first_line + lines.get(key, 0)

    def step_span(self, index: int) -> tuple[int, int]:
        """The smallest stretch of text that is a TOML document holding this step first."""
        starts = [*self._step_starts[index : index + 2], len(self.text), len(self.text)]
        return starts[0], starts[1]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.removeprefix(BOM).split("\n")

    @cached_property
    def _step_starts(self) -> list[int]:
        text = self.text.replace(BOM, " ", 1) if self.text.startswith(BOM) else self.text
        return [match.start() for match in STEP_HEADER.finditer(text)]

    @cached_property
    def _steps_are_blocks(self) -> bool:
        steps = self.parse().get("step")
        return isinstance(steps, list) and self.has_step_blocks(len(steps))

    def has_step_blocks(self, step_count: int) -> bool:
        """False for steps written inline, or when a string holds a line that looks like a header."""
        return len(self._step_starts) == step_count


def _hint(line: str) -> str:
    if "\r" in line:
        return "; save the file with LF or CRLF line endings"
    if line.startswith("```"):
        return "; remove the Markdown fence"
    if re.search("[“”‘’]", line):
        return "; use straight quotes"
    if re.search(r'"[^"]*\s(==|!=|contains|matches|\w+_with)\s*"[^",\]\s]', line):
        return "; inside double quotes, put a check's text in 'single quotes'"
    if "\xa0" in line:
        return "; the line holds a non-breaking space"
    if "\0" in line:
        return "; the file looks like UTF-16, so save it as UTF-8"
    if re.search(r"""\{\s*"[^"]*"\s*:|^"?[\w-]+"?\s*:""", line):
        return "; TOML writes key = value, not key: value"
    if re.search(r"[=\[,]\s*null\b", line):
        return '; TOML has no null, so write "<<$null>>"'
    if re.search(r"=\s*(<<|\{\{|/|(?!true|false)[A-Za-z])[^\"']*$", line):
        return "; put text in quotes"
    if re.search(r'"[^"]*\\[^"\\nrtu]', line):
        return "; inside 'single quotes' a backslash is only a backslash"
    return ""


@lru_cache(maxsize=64)  # each failing check asks again
def _key_lines(text: str) -> dict[KeyPath, int]:
    """Zero-based lines of every key and list item. The text is known to be valid TOML."""
    return {token.path: token.line for token in reversed(placed_tokens(text))}
