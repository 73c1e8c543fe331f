"""A user's own faces and network, and the files that the last release made."""

import hashlib
import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from onnx import TensorProto

from facelatch.api import Facelatch
from facelatch.bundle import MANIFEST, Bundle, BundleError
from facelatch.face.photo import people_in
from facelatch.matching.embedding import WHITENING
from facelatch.matching.fixed_point import read_arrays
from facelatch_tools.export import export
from facelatch_tools.graph.builder import OnnxGraph
from facelatch_tools.main import main
from facelatch_tools.weights import Weights, pack_arrays

DESCRIPTION = (
    'model = "net.onnx"\nside = 64\nchannels = "RGB"\nlayout = "NCHW"\nmean = 127.5\nstd = 128\n'
)


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def some(source, target, people, photos):
    for name, own in list(people_in(source).items())[:people]:
        (target / name).mkdir(parents=True)
        for photo in own[:photos]:
            shutil.copy(photo, target / name)
    return target


@pytest.fixture
def description(tmp_path):
    """Of a network that gives a face's 8 x 8 thumbnail."""
    graph = OnnxGraph(TensorProto.FLOAT, [1, 3, 64, 64])
    pooled = graph.apply("AveragePool", graph.input, kernel_shape=[8, 8], strides=[8, 8])
    (tmp_path / "net.onnx").write_bytes(graph.to_bytes(graph.apply("Flatten", pooled)))
    (tmp_path / "net.toml").write_text(DESCRIPTION, "utf-8-sig")
    return tmp_path / "net.toml"


def test_calibrating_keeps_the_projections_and_evaluate_knows_those_people(orl, tmp_path):
    faces, out = some(orl, tmp_path / "faces", people=7, photos=2), tmp_path / "own.npz"
    run("calibrate", faces, "--out", out)
    old, new = Weights.load(), Weights.load(out)
    for group in ("ensemble", "lgbp", "sift", "whitening"):
        assert pack_arrays(new.groups[group]) == pack_arrays(old.groups[group])
    assert len(new.groups["cohort"]["embedding"]) == len(old.groups["cohort"]["embedding"]) + 14
    assert all(
        new.calibrations[p].threshold(1) >= c.threshold(1) for p, c in old.calibrations.items()
    )
    bundle = export(tmp_path / "own.bundle", weights=out)
    tried = some(orl, tmp_path / "tried", people=9, photos=2)
    assert (
        "7 of these people" in run("evaluate", tried, "--bundle", bundle.path, "--all-pairs").stderr
    )


def test_calibrating_raises_a_threshold_that_the_doors_strangers_reach(orl, tmp_path):
    weights = Weights.load()
    weights.calibrations["door"] = lax = replace(weights.calibrations["door"], tail_start=0.05)
    weights.save(tmp_path / "lax.npz")
    faces = some(orl, tmp_path / "faces", people=9, photos=2)
    run("calibrate", faces, "--weights", tmp_path / "lax.npz", "--out", tmp_path / "own.npz")
    assert Weights.load(tmp_path / "own.npz").calibrations["door"].threshold(1) > lax.threshold(1)


@pytest.mark.slow
def test_another_embedding_is_calibrated_exported_and_installed(shared, orl, description, tmp_path):
    bundle, weights = tmp_path / "own.bundle", tmp_path / "own.npz"
    refused = run("export", "--embedding", description, "--out", bundle, code=2)
    assert "facelatch-tools calibrate" in refused.stderr
    faces = some(shared / "faces/cfp", tmp_path / "faces", people=32, photos=2)
    run("calibrate", faces, "--embedding", description, "--out", weights)
    assert "--embedding" in run("export", "--weights", weights, "--out", bundle, code=2).stderr
    run("export", "--weights", weights, "--embedding", description, "--out", bundle)
    assert Bundle(bundle).facts["embedding"]["size"] == 192
    with Facelatch(tmp_path / "home", create=True) as api:
        api.install_bundle(bundle)
        api.enrol("Ann", [orl / "s5/1.pgm"])
        assert api.verify(orl / "s5/1.pgm").score > api.verify(orl / "s6/1.pgm").score


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("64", "96", "does not run"),
        ("std", "scale", "std"),
        ("RGB", "grey", "channels"),
        ("=", ":", "TOML"),
    ],
)
def test_a_wrong_description_gets_one_line(description, tmp_path, old, new, cause):
    description.write_text(DESCRIPTION.replace(old, new))
    result = run("export", "--embedding", description, "--out", tmp_path / "out", code=2)
    assert (cause in result.stderr, result.stderr.count("\n")) == (True, 1)


def rewritten(path, manifest, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (parts | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return path


def test_a_bundle_of_format_2_still_works(door_bundle, orl, tmp_path):
    calibration = dict(door_bundle.facts["calibration"])
    del calibration["nearest_share"]
    parts = {name: door_bundle.read(name) for name in door_bundle.hashes if name != WHITENING}
    parts["calibration.json"] = json.dumps(calibration).encode()
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in parts.items()}
    its_id = hashlib.sha256(json.dumps(["door", hashes], sort_keys=True).encode()).hexdigest()[:16]
    manifest = {"format": 2, "profile": "door", "id": its_id, "parts": hashes}
    with Facelatch(tmp_path / "home", create=True) as api:
        api.install_bundle(rewritten(tmp_path / "old.bundle", manifest, parts))
        api.enrol("Ann", [orl / "s5/1.pgm", orl / "s5/2.pgm"])
        assert [bool(api.verify(orl / p).person) for p in ("s5/3.pgm", "s6/1.pgm")] == [True, False]


def test_a_changed_threshold_in_the_manifest_is_noticed(classic_bundle, tmp_path):
    with zipfile.ZipFile(classic_bundle.path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    manifest["facts"]["calibration"]["tail_start"] -= 0.1
    with pytest.raises(BundleError, match="altered"):
        Bundle(rewritten(tmp_path / "changed.bundle", manifest, {}))


def test_weights_of_format_2_still_export(tmp_path):
    Weights.load().save(path := tmp_path / "old.npz")
    arrays = read_arrays(path.read_bytes())
    kept = {
        k: v for k, v in arrays.items() if not k.startswith(("whitening", "fitted", "embedding"))
    }
    path.write_bytes(pack_arrays(kept | {"format": np.array(2)}))
    assert "embedding" in export(tmp_path / "door.bundle", weights=path).facts
