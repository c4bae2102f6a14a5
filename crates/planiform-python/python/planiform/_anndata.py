"""Maps of an AnnData's cells, stored where scanpy looks for them."""

from typing import Any

import numpy as np

from ._estimator import Estimator
from ._tsne import TSNE


def embed_anndata(
    adata: Any, estimator: Estimator | None = None, *, use_rep: str = "X_pca", key_added: str | None = None
) -> Estimator:
    """Fits `estimator`, by default `TSNE()`, to `adata.obsm[use_rep]`, or to `adata.X` if `use_rep` is "X".

    The map goes to `adata.obsm[key_added]`, by default "X_tsne", "X_pacmap" and so on. `scanpy.pl.tsne(adata)` and
    `scanpy.pl.embedding(adata, "pacmap")` then draw it. Returns the fitted estimator.
    """
    estimator = TSNE() if estimator is None else estimator
    if use_rep != "X" and use_rep not in adata.obsm:
        raise ValueError(
            f"obsm has no {use_rep!r}, only {list(adata.obsm)}; choose one with use_rep, take the matrix itself with "
            'use_rep="X", or run a PCA first'
        )
    layout = estimator._fit(adata.X if use_rep == "X" else adata.obsm[use_rep], None)
    adata.obsm[key_added or f"X_{type(estimator).__name__.lower()}"] = np.array(layout)
    return estimator
