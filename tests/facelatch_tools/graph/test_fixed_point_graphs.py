import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching import projection
from facelatch.matching.fixed_point import INTEGERS
from facelatch.numeric.runtime import OnnxModel
from facelatch_tools.graph.bounds import LIMIT, BoundsOps, any_picture
from facelatch_tools.graph.onnx_ops import to_onnx
from facelatch_tools.weights import Weights

SHAPE = (6, 6)
STEPS = {
    "add": lambda ops, x, c: ops.add(x, c["matrix"]),
    "subtract": lambda ops, x, c: ops.subtract(c["matrix"], x),
    "scale": lambda ops, x, c: ops.multiply(x, c["matrix"]),
    "square": lambda ops, x, c: ops.multiply(x, x),
    "left": lambda ops, x, c: ops.matmul(c["matrix"], x),
    "right": lambda ops, x, c: ops.matmul(x, c["matrix"]),
    "bytes": lambda ops, x, c: ops.matmul(ops.clip(x, 0, 127), c["bytes"]),
    "rescale": lambda ops, x, c: ops.rescale(x, 5),
    "absolute": lambda ops, x, c: ops.absolute(x),
    "lookup": lambda ops, x, c: ops.lookup(c["table"], ops.clip(x, 0, 299)),
    "total": lambda ops, x, c: ops.add(x, ops.total(x, 0)),
    "transpose": lambda ops, x, c: ops.transpose(x, (1, 0)),
    "picks": lambda ops, x, c: ops.reshape(ops.rows(ops.reshape(x, (-1,)), c["picks"]), SHAPE),
    "rows": lambda ops, x, c: ops.rows(ops.concatenate([x, x]), np.array([7, 1, 1, 4, 11, 0])),
}


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(sorted(STEPS)), max_size=7), st.integers(0, 1000))
def test_any_accepted_computation_is_exact_and_inside_its_bounds(steps, seed):
    random = np.random.default_rng(seed)
    constants = {
        "matrix": random.integers(-40, 40, SHAPE, np.int16),
        "bytes": random.choice([-128, 127], SHAPE).astype(np.int8),
        "table": random.integers(-999, 999, 300, np.int16),
        "picks": random.integers(36, size=36),
    }

    def computation(ops, x, constants):
        x = ops.subtract(x, np.array(100))
        for step in steps:
            x = STEPS[step](ops, x, constants)
        return x

    try:
        bounds = computation(BoundsOps(), any_picture(SHAPE), constants)
    except OverflowError:
        with pytest.raises(OverflowError):
            to_onnx(computation, constants, SHAPE)
        return
    model = OnnxModel(to_onnx(computation, constants, SHAPE))
    for picture in (random.integers(0, 256, SHAPE), 255 * random.integers(0, 2, SHAPE)):
        result = computation(INTEGERS, picture.astype(np.uint8), constants)
        assert np.array_equal(model(picture.astype(np.uint8))[0], result)
        assert ((bounds.low <= result) & (result <= bounds.high)).all()


def test_no_face_can_overflow_the_shipped_ensemble():
    ops, constants = BoundsOps(), projection.design() | Weights.load().groups["ensemble"]
    result = projection.template(ops, any_picture((HEIGHT, WIDTH)), constants)
    assert 2**20 < ops.largest <= LIMIT
    assert result.size.max() <= 127


@pytest.mark.parametrize(
    ("name", "change"),
    [("fine_down", lambda kernel: kernel * 8), ("root", lambda table: table[:-1])],
)
def test_the_proof_fails_for_constants_that_could_overflow(name, change):
    constants = projection.design() | Weights.load().groups["ensemble"]
    constants[name] = change(constants[name])
    with pytest.raises(OverflowError):
        projection.template(BoundsOps(), any_picture((HEIGHT, WIDTH)), constants)


@pytest.mark.parametrize("bits", [1, 2, 7, 16])
def test_rescaling_takes_halves_to_the_even_side(bits):
    values = (np.arange(-9, 10)[:, None] * 2 ** (bits - 1) + [-1, 0, 1]).astype(np.int32)
    assert np.array_equal(INTEGERS.rescale(values, bits), np.rint(values / 2**bits))


def test_sums_that_cancel_still_count_in_full():
    matrix = np.tile(np.array([[30000], [-30000]], np.int16), (2, 1))
    with pytest.raises(OverflowError):
        BoundsOps().matmul(np.full((1, 4), 255), matrix)
