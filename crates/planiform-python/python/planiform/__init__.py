"""Maps of high-dimensional data that people can read and trust.

>>> import numpy as np, planiform
>>> rows = np.random.default_rng(0).normal(size=(200, 8))
>>> planiform.TSNE(perplexity=20).fit_transform(rows).shape
(200, 2)

The estimators are TSNE, PaCMAP, LocalMAP, UMAP, TriMap, PCA and SOM. They take arrays, frames, sparse matrices and
Dask arrays, and share these arguments.

random_state : with the input and the other arguments, it decides every byte of the result. None is a fixed seed.
n_jobs : the threads, which change no result. None and -1 are all cores, -2 is all but one, and so on.
verbose : 1 prints the stages and the notes, and 2 also each automatic choice and the loss.
max_memory : a fit that needs more bytes than this is refused before it starts. None is all that the machine has.
fit_sample : fits so many rows, drawn at random, and places the rest.

Those that map neighbours also have these.

search : "auto", "kd-tree", "exact" or "approximate".
pca : replaces the columns by so many principal components first, and 0 keeps them. "auto" is 50 for sparse rows, and
    otherwise 100 for PaCMAP, LocalMAP and TriMap.
callback, callback_every : `callback(step, layout)` sees the start, every so many steps, and the end.
"""

import importlib

# The names are loaded at their first use, so that the command starts without NumPy, and without `typing` too.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._names import *  # noqa: F403

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name in ("__all__", "__version__") or not name.startswith("_"):
            names = vars(importlib.import_module("._names", __name__))
            if name in names:
                return names[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
