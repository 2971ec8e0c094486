"""Which MRI slices belong to one person, inferred from the images alone.

A slice looks most like its neighbours in the same scan, so each scan is a chain of close pairs.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

NEIGHBOURS = 8  # candidates for each slice's two links


def squared_distances(images: np.ndarray) -> np.ndarray:
    """[n, h, w] uint8 → [n, n], at half the resolution.

    The sums are whole numbers below 2⁵³, so they are exact and the same on every machine.
    """
    n, height, width = images.shape
    pixels = images.reshape(n, height // 2, 2, width // 2, 2).sum(axis=(2, 4), dtype=np.float64)
    pixels = pixels.reshape(n, -1)
    products = pixels @ pixels.T
    norms = products.diagonal()
    return norms[:, None] + norms - 2 * products


def chain_slices(images: np.ndarray, slices: int) -> np.ndarray:
    """[n] a subject number for each image: the closest pairs first, up to `slices` a subject."""
    distance = squared_distances(images)
    np.fill_diagonal(distance, np.inf)
    near = np.argsort(distance, axis=1, kind="stable")[:, :NEIGHBOURS]
    first, second = np.repeat(np.arange(len(images)), near.shape[1]), near.ravel()
    scans = DisjointSet(range(len(images)))
    for pair in np.argsort(distance[first, second], kind="stable"):
        a, b = int(first[pair]), int(second[pair])
        if scans.subset_size(a) + scans.subset_size(b) <= slices:
            scans.merge(a, b)
    return np.unique([scans[i] for i in range(len(images))], return_inverse=True)[1]
