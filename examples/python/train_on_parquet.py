"""Fits a linear model to a file of any size: `python train_on_parquet.py FILE [MODULE]`.

The file has `features`, a list of 4 float32, and `label`. MODULE is torch, cupy or numpy.
"""

import importlib
import random
import sys
from typing import Any

import pyarrow.parquet

import billow

EPOCHS, STEP_ROWS, RATE = 3, 256, 0.1


def train(path: str, arrays: Any) -> Any:
    weights = None
    order = list(range(pyarrow.parquet.read_metadata(path).num_row_groups))
    # [loop]
    for _ in range(EPOCHS):
        random.shuffle(order)
        for table in billow.parquet_batches(path, ["features", "label"], order, batch_bytes="256M"):
            features = arrays.from_dlpack(table["features"])  # Of the shape (rows, 4).
            labels = arrays.from_dlpack(table["label"].to_array(fill=0))
            for first in range(0, len(table), STEP_ROWS):
                rows = slice(first, first + STEP_ROWS)
                weights = step(weights, features[rows], labels[rows])
    # [end]
    return weights


def step(weights: Any, features: Any, labels: Any) -> Any:
    """One step of gradient descent on the squared error."""
    weights = 0 * features[0] if weights is None else weights
    return weights - RATE * features.T @ (features @ weights - labels) / len(labels)


if __name__ == "__main__":
    module = importlib.import_module(sys.argv[2] if len(sys.argv) > 2 else "torch")
    print(*train(sys.argv[1], module).tolist())
