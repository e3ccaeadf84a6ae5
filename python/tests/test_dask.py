# SPDX-License-Identifier: MIT OR Apache-2.0
"""Lazy arrays and the example that transcodes a tree, on two worker processes."""

import os
import pickle
import runpy
import sys
from pathlib import Path

import made_slides as made
import numpy as np
import pytest
from made_slides import difference, picture

import j2kcuda

distributed = pytest.importorskip("distributed")

LEVELS = made.pyramid()
EXAMPLE = Path(__file__).parents[1] / "examples" / "transcode_tree.py"


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return j2kcuda.Slide(made.write_svs(tmp_path_factory.mktemp("dask") / "a.svs", LEVELS))


def test_each_worker_decodes_chunks_with_one_decoder(client, slide, device):
    def decoder_of_chunk(chunk):
        import j2kcuda

        decoder = j2kcuda.Decoder.default(device)
        return os.getpid(), id(decoder), decoder.stats()["images"], decoder.device

    array = j2kcuda.dask.from_slide(slide, 1, chunks=(16, 32), device=device)
    assert (array.shape, array.dtype, array.chunks) == ((28, 52, 3), np.uint8, ((16, 12), (32, 20), (3,)))
    for worker in client.nthreads():
        before = client.submit(decoder_of_chunk, None, workers=[worker], pure=False).result()
        assert difference(client.compute(array, workers=[worker]).result(), LEVELS[1]) == 0
        after = client.submit(decoder_of_chunk, None, workers=[worker], pure=False).result()
        assert after[:2] == before[:2] and after[0] != os.getpid() and after[2] - before[2] == 4
        assert after[3].startswith("cuda") == bool(j2kcuda.devices())
        array = j2kcuda.dask.from_slide(slide, 1, chunks=(16, 32), device=device)


def test_an_image_on_the_cluster(client, tmp_path):
    grey = picture()[..., 0].astype(np.uint16) * 200
    (tmp_path / "a.j2k").write_bytes(made.classic(grey))
    array = j2kcuda.dask.from_image(j2kcuda.open(tmp_path / "a.j2k"), chunks=40)
    assert (array.shape, array.dtype) == (grey.shape, np.uint16)
    assert difference(client.compute(array).result(), grey) == 0
    (tmp_path / "a.j2k").write_bytes(made.classic(grey)[:500])
    with pytest.raises(j2kcuda.CorruptError, match="a.j2k"):
        client.compute(array.sum()).result()


@pytest.mark.parametrize(
    "key", [np.s_[5], np.s_[3:50:7, ::-3, 1], np.s_[:, -1], np.s_[4:4], np.s_[[1, 40]], np.s_[None, 7, None]]
)
def test_indexing(slide, key):
    array = j2kcuda.dask.from_slide(slide, chunks=(20, 50), device="cpu")
    assert np.array_equal(array[key].compute(scheduler="threads"), LEVELS[0][key])


def test_options_and_laziness(slide, tmp_path):
    array = j2kcuda.dask.from_slide(slide, mean=0.5, std=0.25, device="cpu")
    assert array.dtype == np.float32 and array.numblocks == (1, 1, 1)
    assert difference(array.compute(scheduler="sync"), (LEVELS[0] / 255 - 0.5) / 0.25) < 1e-5
    image = j2kcuda.open(made.classic(LEVELS[0]))
    blue = j2kcuda.dask.from_image(image, chunks=30, channels=[2], device="cpu")
    assert difference(blue.compute(scheduler="sync"), LEVELS[0][..., 2]) == 0
    assert j2kcuda.dask.from_image(image, reduce=1).shape == (28, 52, 3)
    for options in {"layout": "CHW"}, {"chunks": 0}, {"level": 3}, {"mean": 0.5, "dtype": "uint8"}:
        with pytest.raises(j2kcuda.ArgumentError):
            j2kcuda.dask.from_slide(slide, **options)
    for function in j2kcuda.dask.from_slide, j2kcuda.dask.from_image:
        with pytest.raises(TypeError, match="not str"):
            function(slide.path)
    pickled = pickle.dumps(j2kcuda.dask.from_slide(j2kcuda.Slide(made.write_svs(tmp_path / "a.svs", LEVELS))))
    (tmp_path / "a.svs").unlink()
    assert pickle.loads(pickled).shape == (56, 104, 3)


def test_the_example_transcodes_a_tree_and_resumes(client, tmp_path, monkeypatch, capsys):
    source, target = tmp_path / "old", tmp_path / "new"
    (source / "a" / "b c").mkdir(parents=True)
    small = LEVELS[2]
    (source / "one.j2k").write_bytes(made.classic(small))
    (source / "a" / "b c" / "two.jp2").write_bytes(made.classic(small, codecformat="jp2"))
    (source / "a" / "bad.j2c").write_bytes(made.classic(small)[:200])
    (source / "notes.txt").write_text("not a picture")
    made.write_svs(source / "a" / "slide.svs", [small])

    def run():
        monkeypatch.setattr(sys, "argv", ["", str(source), str(target), "--scheduler", client.scheduler.address])
        with pytest.raises(SystemExit) as end:
            runpy.run_path(str(EXAMPLE), run_name="__main__")
        files = {str(path.relative_to(target)): path.stat().st_ino for path in target.rglob("*") if path.is_file()}
        return end.value.code, capsys.readouterr(), files

    status, output, first = run()
    assert status == 1 and output.out == "3 transcoded, 1 failed\n" and "bad.j2c" in output.err
    assert first.keys() == {"one.j2k", "a/b c/two.jph", "a/slide.svs"}
    (source / "a" / "bad.j2c").write_bytes(made.classic(small))
    status, output, second = run()
    assert status == 0 and output.out == "1 transcoded, 0 failed\n" and first.items() < second.items()
    for name in "one.j2k", "a/b c/two.jph", "a/bad.j2c":
        assert j2kcuda.open(target / name).info.coder == "ht"
        assert difference(made.imagecodecs.jpeg2k_decode((target / name).read_bytes()), small) == 0
    assert difference(made.peer_region(made.open_peer(target / "a" / "slide.svs"), (0, 0), 0, (26, 14)), small) == 0
