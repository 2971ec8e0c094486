"""Infer from the images alone which MRI slices belong to one person.

A slice shares its folds with its neighbours in the same scan, so a scan is a chain of like pairs.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import convolve

NEIGHBOURS = 8  # the candidates for each slice's links


def similarity(images: np.ndarray) -> np.ndarray:
    """Return [n, n] cosines between the images' fine detail: each pixel less its surroundings.

    Raw pixels would match two people's slices at one height by the outline of the head. The
    products are whole numbers below 2⁵³, so all machines agree.
    """
    n, height, width = images.shape
    half = images.reshape(n, height // 2, 2, width // 2, 2).sum(axis=(2, 4), dtype=np.int32)
    detail = (9 * half - convolve(half, np.ones((1, 3, 3), np.int32))).reshape(n, -1)
    detail = detail - detail.mean(axis=0).round()
    products = detail @ detail.T
    norms = np.sqrt(products.diagonal().clip(1))
    return products / norms / norms[:, None]


def chain_slices(images: np.ndarray, slices: int) -> np.ndarray:
    """Number each image's subject, joining the most similar pairs first, up to `slices` each."""
    distance = -similarity(images)
    np.fill_diagonal(distance, np.inf)
    limit = np.sort(distance, axis=1)[:, :NEIGHBOURS][:, -1:]
    first, second = np.nonzero(distance <= limit)
    scans = DisjointSet(range(len(images)))
    for pair in np.argsort(distance[first, second], kind="stable"):
        a, b = int(first[pair]), int(second[pair])
        if scans.subset_size(a) + scans.subset_size(b) <= slices:
            scans.merge(a, b)
    return np.unique([scans[i] for i in range(len(images))], return_inverse=True)[1]
