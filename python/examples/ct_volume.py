# SPDX-License-Identifier: MIT OR Apache-2.0
"""A folder of JPEG 2000 CT slices as one volume in Hounsfield units, on the GPU if there is one.

python ct_volume.py FOLDER
"""

import sys

import numpy as np

import j2kcuda
from j2kcuda.dicom import Series

BONE_HU = 300


def main(folder: str) -> None:
    series = Series(folder)
    volume = series.pixel_array(rescale=True, device="cuda" if j2kcuda.devices() else None)
    print(f"{volume.shape} of {volume.dtype}, spaced {series.spacing} mm")

    # torch.from_dlpack(volume) or cupy.from_dlpack(volume) would use it where it is, without this copy.
    units = np.asarray(volume)
    print(f"from {units.min():.0f} to {units.max():.0f} HU, and {np.count_nonzero(units >= BONE_HU)} voxels of bone")


if __name__ == "__main__":
    main(sys.argv[1])
