import numpy as np
import pytest

from facelatch.face.frontal import HEIGHT, WIDTH, frontal
from facelatch.face.photo import people_in
from facelatch.matching import fourier, gabor, lgbp, lighting, projection
from facelatch.matching.ensemble import unit_parts
from facelatch.matching.fixed_point import INTEGERS, read_arrays
from facelatch.recogniser import Recogniser
from facelatch_tools.evaluation.metrics import equal_error_rate
from facelatch_tools.training.ensemble import extract, fit_projections
from tests.facelatch.matching import chen


@pytest.fixture(scope="module")
def recogniser(classic_bundle):
    return Recogniser(classic_bundle)


@pytest.fixture(scope="module")
def constants(classic_bundle):
    return read_arrays(classic_bundle.read("ensemble.npz"))


@pytest.fixture(scope="module")
def faces(recogniser, orl):
    photos = [photo for own in people_in(orl).values() for photo in own[:2]]
    return np.array([frontal(recogniser.finder.face_in_photo(photo)) for photo in photos])


@pytest.fixture(scope="module")
def all_orl(recogniser, shared):
    photos = [photo for own in people_in(shared / "faces/orl").values() for photo in own]
    return np.array([frontal(recogniser.finder.face_in_photo(photo)) for photo in photos])


def relative_error(ours, exact):
    return np.linalg.norm(np.ravel(ours) - np.ravel(exact)) / np.linalg.norm(exact)


def harsh_pictures():
    random = np.random.default_rng(0)
    y, x = np.indices((HEIGHT, WIDTH))
    yield from (np.full((HEIGHT, WIDTH), level) for level in (0, 1, 255))
    yield from (255 * (random.random((HEIGHT, WIDTH)) < share) for share in (0.001, 0.5, 0.999))
    for period in (2, 4, 6, 8, 16):
        yield from (255 * (axis % period < period / 2) for axis in (x, y, x + y))
    yield from random.integers(0, 256, (20, HEIGHT, WIDTH))


def test_each_integer_stage_follows_its_equations(faces, constants):
    images = np.array([lighting.normalise(INTEGERS, face, constants) for face in faces])
    assert relative_error(images, chen.evenly_lit(faces)) < 0.04
    rows = images.astype(np.float32)
    for bank in (*projection.BANKS, lgbp.BANK):
        energies = np.array([bank.energies(INTEGERS, image, bank.design()) for image in images[:9]])
        magnitudes = np.sqrt(energies[:, bank.places]) / 2**gabor.FRACTION_BITS
        exact = chen.gabor_magnitudes(rows[:9], bank.scales, bank.stride, bank.side, bank.sigma)
        assert relative_error(magnitudes, exact) < 0.02
    band = np.array([fourier.low_band(INTEGERS, image, constants) for image in images])
    assert relative_error(band / 2**fourier.FRACTION_BITS, chen.fourier_band(rows)) < 0.04


def test_detail_in_a_shadow_counts_nearly_as_much_as_in_the_light(faces, constants):
    shaded = np.rint(faces * np.where(np.arange(WIDTH) < WIDTH / 2, 0.15, 1)).astype(np.uint8)
    lit, dim = (
        np.array([lighting.normalise(INTEGERS, face, constants)[:, :20] for face in some])
        for some in (faces, shaded)
    )
    assert relative_error(dim, lit) < 0.35


@pytest.mark.parametrize("runtime", ["onnx", "numpy"])
def test_both_paths_give_the_papers_scores(classic_bundle, faces, constants, runtime):
    def fdas(name):
        matrices, offsets = constants[f"{name}_directions"], constants[f"{name}_offset"]
        pairs = zip(matrices, offsets, strict=True) if matrices.ndim == 3 else [(matrices, offsets)]
        return [lambda rows, m=matrix, o=offset: rows @ m - o for matrix, offset in pairs]

    ours = Recogniser(classic_bundle, runtime)
    outputs = chen.classifier_outputs(faces, {n: fdas(n) for n in ("patch", "joint", "global")})
    exact = chen.hec(outputs, ours.calibration.local_weights, ours.calibration.global_weight)
    templates = [ours.ensemble.describe_aligned(face) for face in faces]
    scores = [[ours.ensemble.similarity(a, b) for a in templates] for b in templates]
    assert abs(scores - exact).max() < 0.02


def test_the_two_paths_agree_bit_for_bit_even_on_harsh_pictures(classic_bundle, recogniser, faces):
    in_numpy = Recogniser(classic_bundle, "numpy").matchers
    for picture in [*faces, *harsh_pictures()]:
        face = picture.astype(np.uint8)
        assert np.array_equal(in_numpy.project(face), recogniser.matchers.project(face))


def test_the_numpy_path_is_integers_throughout(constants, faces):
    kinds = set()

    class Watched:
        def __getattr__(self, name):
            def step(*arguments):
                result = getattr(INTEGERS, name)(*arguments)
                kinds.add(result.dtype.name)
                return result

            return step

    projection.template(Watched(), faces[0], constants)
    assert kinds == {"int32"}
    sums = ("_offset", "_shift")
    stored = {array.dtype.name for name, array in constants.items() if not name.endswith(sums)}
    assert stored == {"int8", "uint8", "int16"}


def all_pairs_error(scores):
    person = np.arange(len(scores)) // 10
    same, once = person[:, None] == person, np.triu(np.ones(scores.shape, bool), 1)
    return equal_error_rate(scores[same & once], scores[~same & once])


@pytest.mark.slow
def test_quantising_costs_at_most_a_fifth_of_a_point(recogniser, shared, all_orl):
    # Fitted here, because the shipped weights do not keep the exact projections.
    people = list(people_in(shared / "faces/cfp").values())[:220]
    photos = [(number, photo) for number, own in enumerate(people) for photo in own[:5]]
    views = (recogniser.finder.face_in_photo(photo) for _, photo in photos)
    labels = np.array([number for number, _ in photos])
    weights, fishers = fit_projections(extract(views, len(photos)), labels)
    fdas = {name: [fisher.project for fisher in found] for name, found in fishers.items()}
    chosen = recogniser.calibration
    outputs = chen.classifier_outputs(all_orl, fdas)
    exact = all_pairs_error(chen.hec(outputs, chosen.local_weights, chosen.global_weight))
    constants = projection.design() | weights
    parts = unit_parts(np.array([projection.template(INTEGERS, f, constants) for f in all_orl]))
    rounded = all_pairs_error(parts * recogniser.ensemble.weights["hec"] @ parts.T)
    print(f"EER over all ORL pairs: {exact:.2%} exact, {rounded:.2%} in integers")
    assert rounded <= exact + 0.002


def test_hec_meets_its_target_on_orl_with_five_enrolled(recogniser, all_orl):
    templates = np.array([recogniser.ensemble.describe_aligned(face) for face in all_orl])
    enrolled, probes = np.split(templates.reshape(40, 10, -1), 2, axis=1)
    means = unit_parts(enrolled.sum(axis=1)) * recogniser.ensemble.weights["hec"]
    scores = unit_parts(probes.reshape(200, -1)) @ means.T
    same = np.arange(200)[:, None] // 5 == np.arange(40)
    assert equal_error_rate(scores[same], scores[~same]) <= 0.009
