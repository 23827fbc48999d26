"""The workspace's own functions, from the Python file that `functions` names."""

import ast
import json
import runpy
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from datetime import date
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from wasptui.core import values
from wasptui.core.errors import LoadError, Problem, StepError
from wasptui.core.expressions.functions import FUNCTIONS, Function
from wasptui.core.files import BOM, read_text
from wasptui.core.text import display_path


class UserFunctions:
    """The file is read for its signatures, and is run only by `call`."""

    def __init__(self, path: Path, text: str) -> None:
        """Raises LoadError."""
        self._path = path
        self._namespace: dict[str, Any] | None = None
        try:
            module = ast.parse(text.removeprefix(BOM), str(path))
        except (SyntaxError, ValueError, RecursionError) as error:
            message = f"not valid Python: {getattr(error, 'msg', error)}"
            raise LoadError(Problem(message, path, getattr(error, "lineno", None))) from None
        self.table: dict[str, Function] = {}
        for node in module.body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.name.startswith("_"):
                if node.name in FUNCTIONS or isinstance(node, ast.AsyncFunctionDef):
                    why = (
                        "is built in, so choose another name"
                        if node.name in FUNCTIONS
                        else "must not be async"
                    )
                    raise LoadError(Problem(f"`{node.name}` {why}", path, node.lineno))
                self.table[node.name] = _described(node)

    def call(self, name: str, arguments: Sequence[Any]) -> Any:
        """Raises StepError, with the file and the line."""
        # Copies, of plain types: the function must not change a response or a variable.
        given = [each.content if _is_bytes(each) else json.loads(values.dumps(each)) for each in arguments]
        try:
            with redirect_stdout(sys.stderr):  # standard output may hold a report
                if self._namespace is None:
                    self._namespace = runpy.run_path(str(self._path), run_name=self._path.stem)
                result = self._namespace[name](*given)
            if isinstance(result, bytes):
                return values.BinaryText.of(result)
            return values.loads(json.dumps(result, default=_as_json, allow_nan=False))
        except (Exception, SystemExit) as error:
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == str(self._path)]
            place = display_path(self._path) + (f":{lines[-1]}" if lines else "")
            raise StepError(f"{place}: `{name}` raised {type(error).__name__}: {error}") from None


def user_functions(path: Path) -> UserFunctions:
    """Read afresh once the file has changed. Raises LoadError."""
    return _parsed(path, read_text(path))


@lru_cache(maxsize=4)
def _parsed(path: Path, text: str) -> UserFunctions:
    return UserFunctions(path, text)


def _is_bytes(value: Any) -> bool:
    """A hash or a binary body. A body that is text is given as text."""
    return isinstance(value, values.BinaryText) and value.encode(errors="replace") != value.content


def _as_json(value: object) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return values.from_exact(value)
    raise TypeError(f"it gave a {type(value).__name__}, and must give what JSON can hold, or bytes")


def _described(node: ast.FunctionDef) -> Function:
    parameters = tuple(each.arg for each in (*node.args.posonlyargs, *node.args.args))
    help = (ast.get_docstring(node) or "").partition("\n")[0]
    required = len(parameters) - len(node.args.defaults)
    return Function(node.name, "Yours", parameters, required, help, takes_more=node.args.vararg is not None)
