"""Imports the common modules for the snapshot, and adapts them."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from sandbox import library
from science import cython, figures, floats, indices, integers, operands, results

ADAPTED: list[tuple[str, Callable[[Any], None]]] = [
    ("numpy", indices.adapt_numpy),
    ("numpy", integers.adapt_numpy),
    ("numpy", operands.adapt_numpy),
    ("numpy", floats.adapt_numpy),
    ("numpy.strings", integers.adapt_strings),
    ("numpy.char", integers.adapt_strings),
    ("numpy.ma", integers.adapt_masked_arrays),
    ("numpy.random", integers.adapt_random),
    ("pandas", results.adapt_pandas),
    ("pandas._libs.lib", cython.learn),
    ("pandas.core.internals.managers", cython.adapt_managers),
    ("scipy.sparse", operands.adapt_sparse),
    ("scipy.ndimage", operands.adapt_filters),
    ("scipy.special", results.adapt_special),
    ("scipy.optimize", results.adapt_optimize),
    ("scipy.signal", results.adapt_signal),
    ("scipy.signal", operands.adapt_signal),
    ("scipy.spatial", results.adapt_spatial),
    ("sklearn.preprocessing", results.adapt_preprocessing),
    ("sklearn.cluster", results.adapt_clustering),
    ("sklearn.datasets", results.adapt_datasets),
    ("sklearn.ensemble", results.adapt_forests),
    ("sklearn.model_selection", results.adapt_splitters),
    ("sklearn.metrics", results.adapt_metrics),
    ("sklearn.neighbors", results.adapt_neighbors),
    ("sklearn.utils._random", cython.keep_narrow),
    ("PIL.Image", figures.adapt_pillow),
    ("matplotlib.pyplot", figures.adapt_pyplot),
]
"""numpy comes first, since the others take names from it as they are imported."""

OTHERS = """
    numpy.fft numpy.polynomial numpy.rec numpy.testing
    openpyxl pandas.core.methods.to_dict pandas.io.formats.csvs pandas.io.formats.string
    pandas.plotting._matplotlib matplotlib.backends.backend_agg seaborn
    PIL.BmpImagePlugin PIL.GifImagePlugin PIL.JpegImagePlugin PIL.PngImagePlugin PIL.PpmImagePlugin
    narwhals._pandas_like.namespace narwhals._pandas_like.group_by
    scipy.cluster scipy.stats
    sklearn.decomposition sklearn.linear_model sklearn.pipeline
""".split()
"""The rest that are worth their size. Any other module is loaded from its bytecode when imported."""

PACKAGES = "PIL matplotlib numpy openpyxl pandas scipy seaborn sklearn".split()


def everything() -> None:
    """Leaves all of these modules waiting for an import."""
    os.environ.update(MPLBACKEND="agg", MPLCONFIGDIR="/tmp/.matplotlib")
    indices.prepare()
    for name in library.PRELOADED:
        import_module(name)
    for name, adapt in ADAPTED:
        adapt(import_module(name))
    for name in OTHERS:
        import_module(name)
    os.environ.clear()
    vars(tempfile).update(tempdir=None, _name_sequence=None)

    seed = sys.modules["numpy.random"].seed
    library.on_restore["numpy.random"] = lambda _: seed()
    library.set_aside()
    for package in PACKAGES:
        parts = [name for name in library.waiting if name.startswith(f"{package}.")]
        library.on_restore[package] = partial(_restore, parts)


def _restore(parts: list[str], package: object) -> None:
    """Restores a package's modules with it, since code reaches them as its attributes."""
    for name in parts:
        library.restore(name)
