# SPDX-License-Identifier: MIT OR Apache-2.0
"""Opened images."""

import gc
import io
import mmap
import os
import pickle
import threading
import weakref

import numpy as np
import pytest
from pictures import DATA, assert_same, coded, picture

import j2kcuda

SOURCE = picture((40, 48), np.uint16, depth=12)
FILE = coded(SOURCE, depth=12, tile=16, tlm=True)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "tiles.j2c").write_bytes(FILE)
    return tmp_path / "tiles.j2c"


class Failing(io.BytesIO):
    kind = None

    def read(self, length):
        if self.kind:
            raise self.kind("the file's own")
        return super().read(min(length, 100))


def test_facts_are_those_that_the_file_was_made_with():
    image = j2kcuda.open(DATA / "classic-tiles.j2c")
    info = image.info
    assert (image.width, image.height, image.levels, image.shape, image.dtype) == (61, 43, 2, (43, 61, 3), np.uint8)
    assert (info.tile_width, info.tile_height, info.tiles_across, info.tiles_down, info.layers) == (35, 25, 2, 2, 2)
    assert (info.container, info.coder, info.progression, info.colour_model) == ("j2c", "classic", "RLCP", "RGB")
    assert info.reversible is True and info.component_transform is True and image.icc_profile is None
    assert info.components == (j2kcuda.Component(width=61, height=43, depth=6),) * 3
    assert image.measure(reduce=1, channels=[0], signed=True) == ((21, 30), np.int8)
    assert j2kcuda.open(DATA / "ht-float-rgb.j2c").dtype == np.float32


def test_comments():
    at = FILE.index(b"\xff\x52")
    image = j2kcuda.open(FILE[:at] + b"\xff\x64\0\6\0\1a\xa4" + b"\xff\x64\0\5\0\0\xa4" + FILE[at:])
    assert image.comments[:2] == ["a\N{EURO SIGN}", b"\xa4"]


def test_boxes():
    data = coded(SOURCE, container="jph")
    image = j2kcuda.open(data + b"\0\0\0\x0cxml <a/>")
    assert image.boxes == [j2kcuda.Box("xml ", 0, len(data) + 8, 4)]
    assert image.read_box(image.boxes[0]) == b"<a/>"


@pytest.mark.parametrize("kind", ["path", "bytes", "file"])
def test_regions_and_patches(kind, path, device):
    image = j2kcuda.open({"path": path, "bytes": FILE, "file": Failing(FILE)}[kind])
    assert_same(image.decode(device=device), SOURCE)
    assert_same(image.read_region((10, 12), (9, 7), device=device), SOURCE[12:19, 10:19])
    corners = [(4 * n, 3 * n) for n in range(11)]
    expected = np.stack([SOURCE[y : y + 4, x : x + 5] for x, y in corners])
    assert_same(image.read_patches(corners, (5, 4), device=device), expected)
    assert_same(image.read_patches([], (5, 4), device=device), expected[:0])


@pytest.mark.parametrize("count", [3, 12])
def test_a_patch_outside_is_named(count, path):
    corners = [(0, 0), (45, 0)] + [(1, 1)] * (count - 2)
    with pytest.raises(j2kcuda.ArgumentError, match="tiles.j2c': patch 1: .*not inside") as caught:
        j2kcuda.open(path).read_patches(corners, 4)
    assert caught.value.index == 1
    with pytest.raises(j2kcuda.ArgumentError, match="corners"):
        j2kcuda.open(path).read_patches([(-1, 0)], 4)


def test_a_region_reads_little_of_a_large_file(tmp_path):
    source = picture((512, 512))
    length = (tmp_path / "large.j2c").write_bytes(coded(source, tile=64, tlm=True))
    image = j2kcuda.open(tmp_path / "large.j2c", gap_bytes=64, memory_bytes=1 << 24)
    assert_same(image.read_region((500, 500), 8), source[500:508, 500:508])
    assert image.stats()["bytes_read"] < length / 8
    assert (image.stats()["tiles_indexed"], image.stats()["memory_bytes_limit"]) == (1, 1 << 24)
    unguided = j2kcuda.open(tmp_path / "large.j2c", gap_bytes=64, ignore_length_markers=True)
    assert_same(unguided.read_region((500, 500), 8), source[500:508, 500:508])
    assert unguided.stats()["reads"] > image.stats()["reads"] + 30


def test_a_resident_image_is_not_read_again(path, device):
    decoder = j2kcuda.Decoder(device or "cpu")
    with j2kcuda.open(path) as image:
        image.make_resident(decoder=decoder)
        os.truncate(path, 0)
        assert_same(image.decode(decoder=decoder, device=device), SOURCE)
        assert decoder.stats()["resident_bytes"] > len(FILE) / 2
    decoder.empty_cache()
    assert decoder.stats()["allocated_resident_bytes"] == 0


def test_a_file_that_shrinks_is_an_error(path, device):
    image = j2kcuda.open(path)
    os.truncate(path, len(FILE) // 2)
    with pytest.raises(j2kcuda.ReadError, match="tiles.j2c"):
        image.decode(device=device)
    path.write_bytes(FILE)
    assert_same(image.decode(device=device), SOURCE)


def test_a_file_objects_exception_is_the_cause_and_the_next_call_tries_again():
    image = j2kcuda.open(file := Failing(FILE))
    for call in image.decode, lambda: j2kcuda.decode(image), lambda: j2kcuda.decode_batch([FILE, image]):
        file.kind = TimeoutError
        with pytest.raises(j2kcuda.ReadError) as caught:
            call()
        assert isinstance(caught.value.__cause__, TimeoutError)
        file.kind = KeyboardInterrupt
        with pytest.raises(KeyboardInterrupt):
            call()
    file.kind = None
    assert_same(image.decode(), SOURCE)


def test_a_read_that_blocks_holds_up_no_other_thread():
    is_reading, may_go_on = threading.Event(), threading.Event()

    class Slow(io.BytesIO):
        def read(self, length):
            if image:
                is_reading.set()
                assert may_go_on.wait(30)
            return super().read(length)

    image, results = None, []
    image = j2kcuda.open(Slow(FILE))
    thread = threading.Thread(target=lambda: results.append(image.decode()))
    thread.start()
    assert is_reading.wait(30)
    assert image.stats()["reads"] > 0
    assert_same(j2kcuda.decode(FILE, region=(0, 0, 4, 4)), SOURCE[:4, :4])
    image.close()
    may_go_on.set()
    thread.join()
    assert_same(results[0], SOURCE)


def test_a_file_object_that_refers_to_its_image_is_collected():
    file = Failing(FILE)
    file.image = j2kcuda.open(file)
    watcher = weakref.ref(file)
    del file
    gc.collect()
    assert watcher() is None


def test_closing_lets_go_of_the_source(path):
    gc.collect()
    descriptors = len(os.listdir("/proc/self/fd"))
    with j2kcuda.open(path) as image:
        assert len(os.listdir("/proc/self/fd")) == descriptors + 1
    assert len(os.listdir("/proc/self/fd")) == descriptors
    with pytest.raises(j2kcuda.ArgumentError, match="closed"):
        image.decode()
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with j2kcuda.open(mapping) as image, pytest.raises(BufferError):
        mapping.close()
    mapping.close()


def test_what_cannot_be_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "text").write_text("not a picture at all")
    for name, kind in ("pipe", j2kcuda.ReadError), ("text", j2kcuda.CorruptError), ("absent", FileNotFoundError):
        with pytest.raises(kind, match=name):
            j2kcuda.open(tmp_path / name)


def test_pickling(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    pickles = [pickle.dumps(j2kcuda.open(source, memory_bytes=1 << 22)) for source in (path.name, memoryview(FILE))]
    monkeypatch.chdir("/")
    assert len(pickles[0]) < len(FILE) / 2
    for image in map(pickle.loads, pickles):
        assert_same(image.read_region((3, 4), 5), SOURCE[4:9, 3:8])
        assert image.stats()["memory_bytes_limit"] == 1 << 22
