# SPDX-License-Identifier: MIT OR Apache-2.0
"""Trains a small network to tell which slide a random patch is from.

    python train_on_slides.py SLIDE... [--steps 100] [--batch 256] [--size 224]

The loader's workers only choose coordinates, so they need no GPU and may be forked.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

import j2kcuda

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Corners:
    """A dataset whose items are batches: the number of a slide, and corners in it. Put your tissue mask here."""

    def __init__(self, dimensions: list[tuple[int, int]], steps: int, batch: int, size: int) -> None:
        self.ends = np.maximum(np.array(dimensions) - size, 0) + 1
        self.steps, self.batch = steps, batch

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> tuple[int, Any]:
        number = step % len(self.ends)
        return number, np.random.default_rng(step).integers(self.ends[number], size=(self.batch, 2))


def batches(slides: list[j2kcuda.Slide], steps: int, batch: int, size: int, device: str) -> Iterator[tuple[Any, Any]]:
    """Normalised NCHW patches and their labels, on the device. The next batches decode while one is used."""

    def read(item: tuple[int, Any], **options: Any) -> tuple[int, Any]:
        return item[0], slides[item[0]].read_patches(item[1], size, layout="NCHW", mean=MEAN, std=STD, **options)

    corners: Any = Corners([slide.dimensions for slide in slides], steps, batch, size)
    loader = torch.utils.data.DataLoader(corners, batch_size=None, num_workers=2)
    for number, patches in j2kcuda.prefetch(loader, read, device=device):
        yield torch.from_dlpack(patches), torch.full((batch,), number, device=device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slides", nargs="+")
    for name, default in ("--steps", 100), ("--batch", 256), ("--size", 224):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    slides = [j2kcuda.Slide(path) for path in arguments.slides]
    layers = torch.nn.Conv2d(3, 16, 8, 8), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()
    model = torch.nn.Sequential(*layers, torch.nn.Linear(16, len(slides))).to(device)
    optimiser = torch.optim.Adam(model.parameters())
    for step, (patches, labels) in enumerate(batches(slides, arguments.steps, arguments.batch, arguments.size, device)):
        loss = torch.nn.functional.cross_entropy(model(patches), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
