"""All that the package offers."""

from ._anndata import embed_anndata
from ._knn import Neighbours, knn
from ._model import Model, load
from ._native import VERSION
from ._pacmap import LocalMAP, PaCMAP
from ._pca import PCA
from ._picture import Picture
from ._review import Candidate, Comparison, Scorecard, compare, plot, score
from ._som import SOM
from ._trimap import TriMap
from ._tsne import TSNE
from ._umap import UMAP

__version__ = VERSION
# Its name in the trimap package.
TRIMAP = TriMap

__all__ = [
    "PCA",
    "SOM",
    "TRIMAP",
    "TSNE",
    "UMAP",
    "Candidate",
    "Comparison",
    "LocalMAP",
    "Model",
    "Neighbours",
    "PaCMAP",
    "Picture",
    "Scorecard",
    "TriMap",
    "compare",
    "embed_anndata",
    "knn",
    "load",
    "plot",
    "score",
]
