"""Judges the places of new rows on a fitted map.

label10   the fraction of new rows whose label is the commonest among the 10 fitted rows nearest to them in the map
recall10  the fraction of a new row's 10 nearest fitted rows that are also its 10 nearest in the map
"""

from pathlib import Path

import numpy as np
from scipy import spatial

from scores import NEAREST, Scores, shared_fraction

RECALL_ROWS = 1_000


class PlacingScorer:
    def __init__(self, fitted: Path, new: Path) -> None:
        self.fitted_labels, self.new_labels = (np.load(path.with_suffix(".labels.npy")) for path in (fitted, new))
        distances = spatial.distance.cdist(np.load(new)[:RECALL_ROWS], np.load(fitted))
        self.neighbours = np.argpartition(distances, NEAREST)[:, :NEAREST]

    def score_file(self, path: Path) -> Scores:
        """Scores the new rows' places. The fitted map lies beside them, as .fitted.npy."""
        _, nearest = spatial.KDTree(np.load(path.with_suffix(".fitted.npy"))).query(np.load(path), NEAREST)
        winners = [np.bincount(votes).argmax() for votes in self.fitted_labels[nearest]]
        return {
            "recall10": shared_fraction(self.neighbours, nearest[:RECALL_ROWS]),
            "label10": float(np.mean(self.new_labels == winners)),
        }
