"""Which notebook cell shows which explorer.

IPython's history keeps every output alive, so a cell that is run again closes what it showed.
"""

from typing import Any, NamedTuple

from IPython.core.getipython import get_ipython

HINT = (
    '<small class="sm-hint">A saved notebook keeps no controls. '
    "To get them, click the code above and press Ctrl+Enter.</small>"
)
"""Shown below every explorer. A live one hides it, through its style sheet."""


class _Showing(NamedTuple):
    execution_count: int
    code: str
    explorer: Any


_shown_by_cell: dict[str, list[_Showing]] = {}


def replace_earlier_runs(explorer: Any) -> Any:
    """Note that the running cell shows `explorer`, and close those that no cell shows any more.

    Returns the closed one whose place it takes, if the cell's code is unchanged.
    """
    shell: Any = get_ipython()
    cell = _running_cell(shell)
    code = shell.history_manager.input_hist_raw[-1]
    before = _shown_by_cell.get(cell, [])
    this_run = [shown for shown in before if shown.execution_count == shell.execution_count]
    _shown_by_cell[cell] = [*this_run, _Showing(shell.execution_count, code, explorer)]
    on_screen = [shown.explorer for showings in _shown_by_cell.values() for shown in showings]
    replaced = [shown for shown in before if shown.explorer not in on_screen]
    for shown in replaced:
        shown.explorer.close()
    return replaced[0].explorer if replaced and replaced[0].code == code else None


def _running_cell(shell: Any) -> str:
    """Its ID, or its source where the front end sends none."""
    request = getattr(shell, "parent_header", None) or {}
    return request.get("metadata", {}).get("cellId") or shell.history_manager.input_hist_raw[-1]
