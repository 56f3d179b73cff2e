"""Seeded pictures, for the detectors' exporter and their tests."""

import numpy as np


def pictures(count, height, width, seed=0):
    """Coloured rectangles under some noise, channels first and from 0 to 1."""
    rng = np.random.default_rng(seed)
    batch = np.full((count, 3, height, width), 0.4)
    for picture in batch:
        for _ in range(24):
            top, left = rng.integers(0, [height, width])
            rows, columns = rng.integers(2, [height // 2, width // 2])
            picture[:, top : top + rows, left : left + columns] = rng.uniform(0, 0.8, (3, 1, 1))
    return (batch + rng.uniform(0, 0.2, batch.shape)).astype(np.float32)
