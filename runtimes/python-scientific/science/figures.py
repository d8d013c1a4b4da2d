"""Shows figures by saving them as PNG files, which is how they reach a client."""

import os
import sys
from functools import update_wrapper
from itertools import count
from types import FrameType
from typing import Any
from weakref import WeakSet

from science.callers import is_library

FOLDER = "/tmp"
ONLY_LOOK = ("gca", "gcf", "gci", "savefig")
"""The functions of pyplot that still find a figure after `plt.show()`."""

_finished: WeakSet[Any] = WeakSet()
"""The figures that `plt.show()` has shown. On a screen, their windows would have been closed."""


def adapt_pyplot(plt: Any) -> None:
    save = plt.Figure.savefig
    current_figure = plt.gcf

    def show(manager: Any) -> None:
        figure = manager.canvas.figure
        path = _unused_path()
        save(figure, path, format="png")
        figure.stale = False
        print(f"[figure saved as {path}]")

    def show_all(block: bool | None = None) -> None:
        for manager in plt._pylab_helpers.Gcf.get_all_fig_managers():
            figure = manager.canvas.figure
            if figure.stale or figure not in _finished:
                show(manager)
            if block is not False and not plt.isinteractive():
                _finished.add(figure)

    def gcf() -> Any:
        if _finished and _entry_point(sys._getframe(1)) not in ONLY_LOOK:
            while plt.get_fignums() and current_figure() in _finished:
                plt.close()
        return current_figure()

    def savefig(figure: Any, fname: Any, **kwargs: Any) -> None:
        save(figure, fname, **kwargs)
        if isinstance(fname, (str, os.PathLike)) and not _is_png(fname, kwargs.get("format")):
            save(figure, _unused_path(), format="png", bbox_inches=kwargs.get("bbox_inches"))

    plt.FigureManagerBase.show = show
    plt.show = update_wrapper(show_all, plt.show)
    plt.gcf = update_wrapper(gcf, current_figure)
    plt.Figure.savefig = update_wrapper(savefig, save)


def adapt_pillow(image_module: Any) -> None:
    def show(image: Any, title: str | None = None) -> None:
        path = _unused_path()
        image.convert("RGBA").save(path)
        print(f"[image saved as {path}]")

    image_module.Image.show = show


def _unused_path() -> str:
    paths = (f"{FOLDER}/figure-{number}.png" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _is_png(path: Any, chosen: str | None) -> bool:
    return (chosen or os.path.splitext(path)[1][1:] or "png").lower() == "png"


def _entry_point(frame: FrameType | None) -> str:
    """The library's function that the user's code called, from a frame that called `gcf`."""
    name = "gcf"
    while frame and is_library(frame):
        name = frame.f_code.co_name
        frame = frame.f_back
    return name
