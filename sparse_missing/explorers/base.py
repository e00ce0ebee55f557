"""What all explorers share: the figure, the status line, errors and clean-up."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, ClassVar, Self, TypeVar

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure
from traitlets import TraitError

from ..runtime.progress import progress_shown_on
from ..runtime.threads import one_blas_thread
from ..solvers.lasso.encode import solver_is_loaded
from . import controls
from .background import Job
from .canvas import Canvas

Value = TypeVar("Value")
COMPILING = "Starting. On a new machine the solver is compiling now, once, for about 10 seconds…"
# matplotlib's settings and fonts are shared, so one explorer draws at a time.
_LOCK = threading.RLock()


class Explorer:
    """Controls in, a result out, then a picture. It works without a browser too.

    `set(name=value)` moves the `controls`; `result`, `figure` and `verdict` are what is shown.
    """

    _needs_solver: ClassVar[bool] = True
    _on_screen: ClassVar[dict[str, list[tuple[int, "Explorer"]]]] = {}

    def __init__(
        self,
        named: dict[str, Any],
        above: Sequence[Any],
        canvas: Canvas,
        below: Sequence[Any] = (),
        **values: Any,
    ) -> None:
        self.controls, self._canvas, self._status = named, canvas, controls.Status()
        width, height = map(round, canvas.figure.bbox.size)
        size = {"width": f"{width}px", "max_width": "100%", "height": "auto", "margin": "0"}
        self.picture = widgets.Image(format="png", width=width, height=height, layout=size)
        self.widget = widgets.VBox([*above, self._status.widget, self.picture, *below])
        self.error: Exception | None = None
        self._result: Any = None
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self._job: Job | None = None
        self._muted = False
        self._close_widgets = weakref.finalize(self, controls.close, self.widget)
        self._close_widgets.atexit = False
        for name, control in named.items():
            control.observe(self._weakly(type(self)._on_change, name), "value")
        self._assign(values)

    def _compute(self, state: Any) -> Any:
        raise NotImplementedError

    def _draw(self, result: Any, canvas: Canvas) -> str:
        """Draw the result, and return the verdict."""
        raise NotImplementedError

    def _moved(self, name: str) -> None:
        """Bring other controls into line with this one."""

    @property
    def result(self) -> Any:
        if self._result is None:
            self.set()
        return self._result

    @property
    def figure(self) -> Figure:
        _ = self.result
        return self._canvas.figure

    @property
    def verdict(self) -> str:
        """The text of the status line."""
        if self.error is None:
            _ = self.result
        return self._status.text

    def set(self, **values: Any) -> Self:
        """Move these controls at once, and wait for the whole picture. Errors are raised."""
        if not self._close_widgets.alive:
            raise RuntimeError(
                "This explorer is closed, or its cell was run again. Make a new one."
            )
        self._assign(values)
        self._refresh()
        self._wait()
        if self.error:
            raise self.error
        return self

    def close(self) -> None:
        """Free the widgets, the figure and the models."""
        with _LOCK:
            if self._job:
                self._job.cancelled.set()
            self._close_widgets()
            vars(self).pop("_canvas", None)
            for member in controls.family(self.widget):
                if isinstance(getattr(member, "value", None), bytes | memoryview):
                    member.value = b""
            self._kept, self._job, self._result = {}, None, None

    def _assign(self, values: dict[str, Any]) -> None:
        if unknown := [name for name in values if name not in self.controls]:
            raise TypeError(
                f"There is no control {unknown}. The controls are {list(self.controls)}."
            )
        with self._quietly():
            for name in (name for name in self.controls if name in values):
                control, value = self.controls[name], values[name]
                try:
                    control.value = tuple(value) if isinstance(value, list) else value
                except TraitError as error:
                    options = [option for _, option in getattr(control, "options", ())]
                    raise ValueError(f"{name} cannot be {value!r}: {options or error}") from None
                self._moved(name)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Controls that move in here start no update."""
        with _LOCK:
            before, self._muted = self._muted, True
            try:
                yield
            finally:
                self._muted = before

    def _weakly(self, method: Callable[..., None], *arguments: Any) -> Callable[..., None]:
        """A callback that does not keep the explorer alive, as ipywidgets' registry would."""
        reference = weakref.ref(self)

        def call(*_: Any) -> None:
            if (explorer := reference()) is not None:
                method(explorer, *arguments)

        return call

    def _on_change(self, name: str) -> None:
        with _LOCK:
            if not self._muted:
                self._refresh(name)

    def _refresh(self, moved: str | None = None) -> None:
        with self._quietly(), one_blas_thread(), progress_shown_on(self._status):
            if not self._close_widgets.alive:
                return
            try:
                if self._needs_solver and not solver_is_loaded():
                    self._status.write(COMPILING)
                if moved:
                    self._moved(moved)
                result = self._compute(
                    SimpleNamespace(**{k: c.value for k, c in self.controls.items()})
                )
                with self._canvas.style():
                    verdict = self._draw(result, self._canvas)
                    self.picture.value = self._canvas.png()
                self._result, self.error = result, None
                self._status.say(verdict)
                if self._job and self._job.error:
                    raise self._job.error
            except Exception as error:  # ipywidgets would swallow it
                self.error = error.with_traceback(None) if moved else error
                self._status.say(f"{type(error).__name__}: {error}", is_error=True)

    def _keep(self, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, again only if `key` has changed."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, compute()
        return self._kept[name][1]

    def _later(self, key: Hashable, steps: Callable[[], Iterable[Any]]) -> Any:
        """The latest value of slow work, or None. Each new value refreshes the picture."""
        if self._job is None or self._job.key != key or self._job.cancelled.is_set():
            if self._job:
                self._job.cancelled.set()
            self._job = Job(key, steps, self._weakly(type(self)._refresh), self._status, _LOCK)
        return self._job.value

    def _wait(self) -> None:
        if self._job:
            self._job.wait()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell in JupyterLab for its controls>"

    def _ipython_display_(self) -> None:
        """The controls, with a picture beside them for viewers that have no kernel."""
        self._replace_earlier_runs()
        if self._result is not None:
            display(self._bundle(), raw=True)
            return
        # Shown before the work starts, so that the status line can speak meanwhile.
        handle = display(self._bundle(), raw=True, display_id=True)
        with suppress(Exception):  # the status line has it
            self.set()
        handle.update(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, Any]:
        picture = {"image/png": bytes(self.picture.value)} if self.picture.value else {}
        return self.widget._repr_mimebundle_() | picture | {"text/plain": repr(self)}

    def _replace_earlier_runs(self) -> None:
        """IPython's history keeps every output alive, so a cell closes what it showed before."""
        shell: Any = get_ipython()
        request = getattr(shell, "parent_header", None) or {}
        cell = request.get("metadata", {}).get("cellId") or shell.history_manager.input_hist_raw[-1]
        shown = []
        for run, explorer in self._on_screen.get(cell, []):
            if run == shell.execution_count:
                shown.append((run, explorer))
            elif explorer is not self and not explorer._is_shown_outside(cell):
                explorer.close()
        self._on_screen[cell] = [*shown, (shell.execution_count, self)]

    def _is_shown_outside(self, cell: str) -> bool:
        others = (shown for other, shown in self._on_screen.items() if other != cell)
        return any(explorer is self for shown in others for _, explorer in shown)
