"""Writes made-up inputs for the tutorials into the current folder. Their groups are planted, so the truth is known.

Usage: python make_inputs.py words|payments|cells|events|groups
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

THEMES = {
    "animal": "cat dog horse cow sheep lion tiger wolf bear rabbit",
    "city": "paris rome berlin madrid london vienna tokyo cairo lima oslo",
    "food": "bread cheese rice soup apple lemon butter honey bean egg",
    "music": "piano violin flute drum guitar song choir opera jazz melody",
    "sport": "football tennis hockey rugby golf cricket rowing boxing skiing chess",
    "weather": "rain snow wind storm fog frost cloud thunder hail sunshine",
}
CELL_TYPES = {"T cell": 0.45, "monocyte": 0.25, "B cell": 0.17, "NK cell": 0.12, "platelet": 0.01}
MARKERS = ["CD3", "CD4", "CD8", "CD19", "CD56", "CD14"]
# The markers that each population shows, and its share of a healthy donor's and of a patient's events.
POPULATIONS = {
    ("CD3", "CD4"): (0.40, 0.15),
    ("CD3", "CD8"): (0.20, 0.40),
    ("CD14",): (0.20, 0.25),
    ("CD19",): (0.12, 0.12),
    ("CD56",): (0.08, 0.08),
}


def words(random: np.random.Generator, others: int = 2000) -> None:
    """`vectors.bin`: words on six themes, among others that have no meaning. `themes.csv` lists them."""
    from gensim.models import KeyedVectors

    themed = [(word, theme) for theme, members in enumerate(THEMES.values()) for word in members.split()]
    random.shuffle(themed)
    names = [word for word, _ in themed] + [f"word{number}" for number in range(others)]
    topics = np.concatenate([[theme for _, theme in themed], random.integers(0, 20, others)])
    directions = random.normal(size=(20, 100))[topics] + random.normal(size=(len(names), 100))
    vectors = KeyedVectors(100)
    vectors.add_vectors(names, directions * random.lognormal(0, 0.5, (len(names), 1)))
    vectors.save_word2vec_format("vectors.bin", binary=True)
    lines = [f"{word},{theme}\n" for theme, members in THEMES.items() for word in members.split()]
    Path("themes.csv").write_text("word,theme\n" + "".join(lines))


def payments(random: np.random.Generator, rows: int = 6000) -> None:
    """`payments.csv` and `next-day.csv`: card payments, of which one in a hundred is a fraud of one of two kinds."""
    import pandas as pd

    for name, count, first in [("payments.csv", rows, 0), ("next-day.csv", rows // 6, rows)]:
        kind = random.choice(5, count, p=[0.6, 0.3, 0.09, 0.005, 0.005])
        # For payments in a shop, online and abroad, and for a stolen card and a card that is being tried out.
        typical: dict[str, list[float]] = {
            "amount": [25, 60, 140, 900, 1.5],
            "km_from_home": [4, 1, 900, 300, 1],
            "minutes_since_last": [600, 1500, 200, 6, 0.5],
            "card_age_days": [900, 700, 1100, 800, 20],
        }
        numbers = {column: np.round(random.lognormal(np.log(usual)[kind], 0.5), 2) for column, usual in typical.items()}
        table = pd.DataFrame({"payment_id": [f"P{first + row:07}" for row in range(count)], **numbers})
        table["declines_today"] = random.poisson(np.array([0.05, 0.1, 0.2, 1, 6])[kind])
        table["channel"] = np.array(["shop", "online", "shop", "shop", "online"])[kind]
        table["is_fraud"] = (kind >= 3).astype(int)
        table.loc[random.random(count) < 0.02, "km_from_home"] = np.nan
        table.to_csv(name, index=False)


def cells(random: np.random.Generator, rows: int = 1500, genes: int = 600) -> None:
    """`blood.h5ad`: raw, sparse counts for five types of cell from two donors."""
    import anndata
    import pandas as pd
    import scipy.sparse

    kind = random.choice(len(CELL_TYPES), rows, p=list(CELL_TYPES.values()))
    levels = np.tile(random.lognormal(-1.5, 1, genes), (len(CELL_TYPES), 1))
    names = [f"GENE{gene}" for gene in range(genes)]
    for row, marker in enumerate(["CD3E", "LYZ", "MS4A1", "NKG7", "PPBP"]):
        levels[row, 30 * row : 30 * row + 30] *= 12
        levels[row, 30 * row], names[30 * row] = 8, marker
    counts = random.poisson(levels[kind] * random.lognormal(0, 0.3, (rows, 1)))
    about = {
        "donor": pd.Categorical(random.choice(["A", "B"], rows)),
        "cell_type": pd.Categorical(np.array(list(CELL_TYPES))[kind]),
        "total_counts": counts.sum(axis=1),
    }
    barcodes = ["".join(random.choice(list("ACGT"), 16)) + "-1" for _ in range(rows)]
    matrix = scipy.sparse.csr_matrix(counts.astype(np.float32))
    anndata.AnnData(matrix, pd.DataFrame(about, barcodes), pd.DataFrame(index=names)).write_h5ad("blood.h5ad")


def events(random: np.random.Generator, rows: int = 5000) -> None:
    """Four FCS files of raw events, from two healthy donors and two patients, with spillover between the dyes."""
    import flowio

    dyes = ["FITC-A", "PE-A", "PerCP-A", "APC-A", "BV421-A", "BV510-A"]
    spill = np.eye(len(dyes)) + 0.15 * np.eye(len(dyes), k=1)
    keywords = {"spillover": ",".join(map(str, [len(dyes), *dyes, *spill.ravel()]))}
    is_shown = np.array([[marker in shown for marker in MARKERS] for shown in POPULATIONS])
    for name in ["healthy1", "healthy2", "patient1", "patient2"]:
        kind = random.choice(len(POPULATIONS), rows, p=[both["patient" in name] for both in POPULATIONS.values()])
        stains = is_shown[kind] * random.lognormal(8.5, 0.4, (rows, len(dyes))) + random.normal(
            0, 60, (rows, len(dyes))
        )
        table = np.column_stack([np.arange(rows), random.normal(8e4, 1e4, (rows, 2)), stains @ spill])
        channels = ["Time", "FSC-A", "SSC-A", *dyes]
        with Path(f"{name}.fcs").open("wb") as file:
            flowio.create_fcs(file, table.ravel().tolist(), channels, ["", "", "", *MARKERS], keywords)


def groups(random: np.random.Generator, rows: int = 200) -> None:
    """`groups.csv`: a tight group, one that is eight times as wide, and one like the first that lies far off."""
    lines = ["x,y,z,group\n"]
    for name, centre, spread in [("tight", 0, 1), ("wide", 40, 8), ("far", 200, 1)]:
        lines += [f"{x:.3f},{y:.3f},{z:.3f},{name}\n" for x, y, z in random.normal([centre, 0, 0], spread, (rows, 3))]
    Path("groups.csv").write_text("".join(lines))


MAKERS: dict[str, Callable[[np.random.Generator], None]] = {
    "words": words,
    "payments": payments,
    "cells": cells,
    "events": events,
    "groups": groups,
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in MAKERS:
        sys.exit(__doc__)
    MAKERS[sys.argv[1]](np.random.default_rng(0))
