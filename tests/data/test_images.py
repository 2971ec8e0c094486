import gzip
import io
import tarfile

import numpy as np
import pandas as pd
from PIL import Image

from contime.data.sources import alzheimer, mnist
from contime.data.subjects import chain_slices


def scans(subjects, slices):
    """Shuffled slices, whose brightness tells the height and whose texture drifts along a scan."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(subjects, slices + 2, 32, 32))
    texture = noise[:, 2:] + noise[:, 1:-1] + noise[:, :-2]
    images = 4 * texture + rng.permutation(np.linspace(40, 210, slices))[:, None, None]
    order = rng.permutation(subjects * slices)
    return images.reshape(-1, 32, 32).astype(np.uint8)[order], order // slices


def png(image):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "png")
    return buffer.getvalue()


def test_slices_are_chained_into_their_subjects():
    images, subjects = scans(12, 8)
    chains = chain_slices(images, 8)
    assert len(set(chains)) == len(set(zip(chains, subjects, strict=True))) == 12


def test_both_copies_of_the_mri_set_give_the_same_data(tmp_path):
    images, subjects = scans(8, alzheimer.SLICES)
    folders = ["Mild_Demented", "Moderate_Demented", "Non_Demented", "Very_Mild_Demented"]
    paths = [f"Dataset/{folders[subject % 4]}/{i}.png" for i, subject in enumerate(subjects)]
    table = pd.DataFrame({"image": [{"bytes": png(i)} for i in images], "label": subjects % 4})
    for file, rows in zip(alzheimer.SOURCE.published, (table[99:], table[:99]), strict=True):
        rows.to_parquet(tmp_path / file.name)
    (published,) = alzheimer.build(tmp_path)
    with tarfile.open(tmp_path / "alzheimer-mri-128.tar.gz", "w:gz") as archive:
        for path, image in zip(paths, table["image"], strict=True):
            member = tarfile.TarInfo(path)
            member.size = len(image["bytes"])
            archive.addfile(member, io.BytesIO(image["bytes"]))
    (mirrored,) = alzheimer.build(tmp_path)
    pd.testing.assert_frame_equal(mirrored.units, published.units)
    np.testing.assert_array_equal(mirrored.array, published.array)
    assert mirrored.facts["subjects"] == 8


def test_an_idx_file_is_read_in_its_shape(tmp_path):
    header = bytes([0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3])
    (tmp_path / "images.gz").write_bytes(gzip.compress(header + bytes(range(6))))
    assert mnist.read_idx(tmp_path / "images.gz").tolist() == [[[0, 1, 2], [3, 4, 5]]]
