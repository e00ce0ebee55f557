"""What all explorers share: one state, and a screen that follows it or looks out of date."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, ClassVar, Self

from IPython.display import display
from matplotlib.figure import Figure

from ..runtime.progress import progress_shown_on
from ..runtime.threads import one_blas_thread
from ..solvers.lasso.encode import solver_is_loaded
from . import cells, controls
from .canvas import Canvas
from .layout import Layout, Tab
from .outputs import Picture
from .status import Status, describe
from .work import DRAWING, Pending, Work

_COMPILING = "On a new machine the solver is compiling now, once, for up to a minute"
_STOPPED = "Stopped. Move any control to go on."


class Source:
    """Data, by name. `read` may be slow or fail: it runs on a thread, and succeeds only once."""

    def __init__(self, name: str, read: Callable[[], Any]) -> None:
        self.name = name
        self.read = cache(read)


class State(SimpleNamespace):
    """All that the screen depends on: each control's value by its name, `data` and `data_name`."""


class Explorer:
    """Controls in, a result out, then a picture. It works without a browser too.

    `set(name=value)` moves the `controls`; `result`, `figure` and `verdict` are what is shown.
    """

    _needs_solver: ClassVar[bool] = True

    def __init__(
        self,
        named: dict[str, Any],
        above: Sequence[Any],
        tabs: Sequence[Tab],
        source: Source,
        **values: Any,
    ) -> None:
        self.status = Status()
        self._layout = Layout(above, self.status, tabs)
        self._tabs = {tab.title: tab for tab in tabs}
        self.widget = self._layout.widget
        self.controls = named | {"tab": self._layout.tab_bar}
        self.work = Work(self.status, self._weakly(Explorer._refresh))
        self.source = source
        self.data: Any = None
        """What was last read without an error."""
        self.error: Exception | None = None
        self._adopted: Source | None = None
        """The source of `data`."""
        self._source_from_code: Source | None = None
        """As it was when first displayed. Any other source came through the controls."""
        self._last_drawn: tuple[Source, dict[str, Any]] | None = None
        self._is_current = False
        """Whether the screen shows the state, or its error, or work that will end in one."""
        self._is_muted = False
        self._close_widgets = weakref.finalize(self, controls.close, self.widget)
        self._close_widgets.atexit = False
        for name, control in self.controls.items():
            controls.watch(control, self._weakly(Explorer._on_change, name))
        self.status.stop_button.on_click(self._weakly(Explorer._stop))
        self.status.back_button.on_click(self._weakly(Explorer._go_back))
        self._assign(values)

    def _compute(self, state: State) -> Any:
        """The `result`."""
        raise NotImplementedError

    def _moved(self, name: str) -> None:
        """Bring other controls into line with this one, or `load` the data that it names."""

    def _adopt(self, data: Any) -> None:
        """Fit the controls to data that has just been read."""

    def _take_over(self, earlier: Self, source: Any) -> None:
        """Go on with the data that the user gave to an earlier run of this explorer's cell."""

    def _canvas_for_figure(self, state: State) -> Canvas:
        """The picture behind `figure`, which a saved notebook shows too."""
        if not self._tab.pictures:
            self._pictured_tab().show(state)
        return self.picture.canvas

    def load(self, source: Source) -> None:
        """Show other data from the next refresh on."""
        self.source = source
        self.status.notify("")

    def on_click(self, button: Any, action: Callable[[Any], str | None]) -> None:
        """A click runs `action(self)`. The text that it returns, or its error, is shown."""
        button.on_click(self._weakly(Explorer._act, action))

    def set(self, **values: Any) -> Self:
        """Move these controls at once, and wait for the tab on show. Errors are raised."""
        try:
            self._assign(values)
        except ValueError:
            self._settle()  # the controls before the one at fault have moved
            raise
        self._settle()
        if self.error:
            raise self.error
        return self

    @property
    def result(self) -> Any:
        """The arrays and tables behind every tab."""
        self.set()
        return self._wait_for(self._compute)

    @property
    def picture(self) -> Picture:
        """The image widget of the tab on show, or else of the first tab that has one."""
        return self._pictured_tab().pictures[0]

    @property
    def figure(self) -> Figure:
        self.set()
        return self._wait_for(self._canvas_for_figure).figure

    @property
    def verdict(self) -> str:
        """The text of the status line."""
        self._settle()
        return self.status.text

    def close(self) -> None:
        """Free the widgets, the figures and the models."""
        with DRAWING:
            self.work.clear()
            self._close_widgets()

    @property
    def _tab(self) -> Tab:
        return self._tabs[self.controls["tab"].value]

    def _pictured_tab(self) -> Tab:
        return next(tab for tab in (self._tab, *self._tabs.values()) if tab.pictures)

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _state(self) -> State:
        source = self.source
        if source is not self._adopted:
            self.work.require("data", source, f"Reading {source.name}", source.read)
            self._adopt_source()
        return State(**self._values(), data=self.data, data_name=source.name)

    def _adopt_source(self) -> None:
        if self.source is not self._adopted:
            data = self.source.read()
            self.work.clear()
            self._adopt(data)
            self.data = data
            self._adopted = self.source

    def _assign(self, values: dict[str, Any]) -> None:
        if unknown := [name for name in values if name not in self.controls]:
            raise TypeError(
                f"There is no control {unknown}. The controls are {list(self.controls)}."
            )
        with self._changing():
            for name in (name for name in self.controls if name in values):
                self._outdate()
                # A control's options may come from the data. The refresh reports a failed read.
                with suppress(Exception):
                    self._adopt_source()
                controls.assign(self.controls[name], name, values[name])
                self._follow(name)

    def _follow(self, name: str) -> None:
        try:
            self._moved(name)
        finally:
            controls.empty_if_upload(self.controls[name])

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """One thread at a time is in here, and controls that it moves start no refresh."""
        with DRAWING, one_blas_thread(), progress_shown_on(self.status):
            was_muted = self._is_muted
            self._is_muted = True
            try:
                yield
            finally:
                self._is_muted = was_muted

    def _weakly(self, method: Callable[..., None], *arguments: Any) -> Callable[..., None]:
        """A callback that does not keep the explorer alive, as ipywidgets' registry would."""
        reference = weakref.ref(self)

        def call(*_: Any) -> None:
            with DRAWING:
                explorer = reference()
                if explorer and explorer._close_widgets.alive and not explorer._is_muted:
                    with explorer._changing():
                        method(explorer, *arguments)

        return call

    def _on_change(self, name: str) -> None:
        self._refresh(moved=name)

    def _act(self, action: Callable[[Any], str | None]) -> None:
        try:
            self.status.notify(action(self) or "")
        except Exception as error:  # ipywidgets would swallow it
            self.status.notify(describe(error), is_error=True)
        self._refresh()

    def _outdate(self) -> None:
        self._is_current = False
        controls.mark_stale(self.widget, True)

    def _refresh(self, moved: str | None = None) -> None:
        """Bring the screen into line with the state, or leave it faded and say why."""
        self._outdate()
        self.error = None
        self.work.start_round()
        try:
            if moved:
                self._follow(moved)
            self._show_tab(self._state())
        except Pending:
            pass
        except Exception as error:  # ipywidgets would swallow it
            self.error = error
        except KeyboardInterrupt:
            self._stop()
            raise
        self._is_current = True
        self.work.cancel_unwanted()
        self._layout.turn_page()
        self._report()

    def _show_tab(self, state: State) -> None:
        if self._may_compile():
            self.status.wait_for(_COMPILING)
        verdict = self._tab.show(state)
        for picture in self._tab.pictures:
            picture.update()
        self.status.say(state.data_name, verdict)
        self._last_drawn = self.source, self._values()
        controls.mark_stale(self.widget, False)

    def _may_compile(self) -> bool:
        return self._needs_solver and self._last_drawn is None and not solver_is_loaded()

    def _report(self) -> None:
        waits = list(dict.fromkeys(job.label for job in self.work.running))
        if waits and self._may_compile():
            waits.append(_COMPILING)
        self.status.wait_for(". ".join(waits))
        if self.error:
            self.status.fail(describe(self.error), can_go_back=self._last_drawn is not None)
        else:
            self.status.clear_error()

    def _stop(self) -> None:
        with DRAWING:
            self.work.cancel_all()
            self._outdate()
            self.status.wait_for("")
            self.status.fail(_STOPPED, can_go_back=self._last_drawn is not None)

    def _go_back(self) -> None:
        """Return to the last state that was drawn."""
        if self._last_drawn:
            self.source, values = self._last_drawn
            self._adopt_source()
            for name, value in values.items():
                self.controls[name].value = value
            self._refresh()

    def _settle(self) -> None:
        """Refresh if need be, and wait until no work is left."""
        if not self._close_widgets.alive:
            raise RuntimeError(
                "This explorer is closed, or its cell was run again. Make a new one."
            )
        with self._changing():
            if not self._is_current:
                self._refresh()
        try:
            while running := self.work.running:
                running[0].wait()
        except KeyboardInterrupt:
            self._stop()
            raise

    def _wait_for(self, compute: Callable[[State], Any]) -> Any:
        """`compute(state)`, once all the slow work that it asks for is done."""
        while True:
            self._settle()
            with self._changing():
                with suppress(Pending):
                    value = compute(self._state())
                if not self.work.running:
                    return value
                self._report()

    def _succeed(self, earlier: Any) -> None:
        """Running a cell again, as Run All does, must not put the demo in place of an upload."""
        self._source_from_code = self._source_from_code or self.source
        if type(earlier) is not type(self) or earlier._adopted in (None, earlier._source_from_code):
            return
        with self._changing():
            self._take_over(earlier, earlier._adopted)
        if self.source is not self._source_from_code:
            self.status.notify(f"Kept {self.source.name}. To start afresh, edit the cell's code.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell in JupyterLab for its controls>"

    def _ipython_display_(self) -> None:
        self._succeed(cells.replace_earlier_runs(self))
        # Shown before the work starts, so that the status line can speak meanwhile.
        bundle = self.widget._repr_mimebundle_() | {"text/plain": repr(self)}
        handle = display(bundle, raw=True, display_id=True)
        display({"text/html": cells.HINT}, raw=True)
        self._settle()
        if self._is_current and not self.error and self._tab.pictures:
            # For viewers that have no kernel, such as GitHub.
            png = self._wait_for(lambda state: self._canvas_for_figure(state).png())
            handle.update(bundle | {"image/png": png}, raw=True)
