import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from facelatch.matching.embedding import Embedder, brightened
from facelatch.numeric.runtime import OnnxModel
from facelatch_tools.main import main
from facelatch_tools.networks import fasnet, sface
from facelatch_tools.networks.ranges import sample_crops
from facelatch_tools.networks.sface import plain_sface, read_sface


@pytest.mark.parametrize(
    ("variant", "least"), list(zip(sface.NETWORK.variants, (0.985, 0.999), strict=True))
)
def test_each_variant_agrees_with_the_makers_network(door_bundle, orl, variant, least):
    original, embedder = (
        OnnxModel(plain_sface().SerializeToString()),
        Embedder(door_bundle, variant),
    )
    for grey in sample_crops(orl, door_bundle)[:4]:
        crop = (grey * [0.6, 0.75, 1]).astype(np.uint8)  # Tinted, so that channel order counts.
        rgb = brightened(crop)[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32)
        expected = original(rgb)[0][0]
        assert embedder.embed_aligned(crop).direction @ expected / np.linalg.norm(expected) > least


def test_converting_again_gives_the_same_bytes(door_bundle):
    parts = sface.packed().parts | fasnet.liveness_parts()
    assert [name for name, data in parts.items() if door_bundle.read(name) != data] == []


def test_the_ranges_command_measures_every_channel(door_bundle, orl, tmp_path):
    faces, out = tmp_path / "faces", tmp_path / "ranges.npz"
    faces.mkdir()
    arguments = ["ranges", str(faces), "--bundle", str(door_bundle.path), "--out", str(out)]
    assert "has no faces" in CliRunner().invoke(main, arguments).output
    shutil.copytree(orl / "s5", faces / "s5")
    assert CliRunner().invoke(main, arguments).exit_code == 0
    low, high, _ = np.load(out)["ranges"]
    assert len(low) == sum(len(layer.bias) for layer in read_sface().trunk)
    assert (low <= high).all()
