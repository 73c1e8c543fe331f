import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from facelatch_tools.evaluation import metrics, protocol, tally
from facelatch_tools.evaluation.dataset import Sample
from facelatch_tools.evaluation.rates import rates_of, share


def counted(make_protocol, people=30, each=6, missed=()):
    """A tally of made-up scores, and the whole matrix that they came from."""
    owners = np.arange(people).repeat(each)
    samples = [Sample(Path(), str(n), str(person)) for n, person in enumerate(owners)]
    noise = np.random.default_rng(0).normal(size=(len(owners),) * 2)
    matrix = ((noise + noise.T) / 2**0.5 + 3 * (owners[:, None] == owners)).astype(np.float32)
    matrix[list(missed)] = matrix[:, list(missed)] = np.nan
    result = tally.Tally(make_protocol(samples), owners, ["a"])
    for block in result.protocol.blocks:
        firsts = [reference[0] for reference in block.references]
        result.add(block, matrix[np.ix_(block.probes, firsts)][..., None])
    return result, matrix, owners[:, None] == owners


def test_all_pairs_counts_each_pair_once_across_blocks():
    result, matrix, same = counted(protocol.all_pairs, people=90, each=5, missed=[3, 420])
    below = np.tri(450, k=-1, dtype=bool)
    rates = rates_of(result, "a")
    assert (len(result.genuine().scores), result.impostor_trials) == (900, 450 * 449 // 2 - 900)
    genuine, impostor = matrix[below & same], matrix[below & ~same]
    assert rates.equal_error.rejections.value == metrics.equal_error_rate(genuine, impostor)
    np.fill_diagonal(matrix, np.nan)
    nearest = np.nan_to_num(matrix, nan=-99).argmax(axis=1)
    right = same[np.arange(450), nearest] & ~np.isnan(matrix).all(axis=1)
    assert (rates.rank_one.cases, rates.rank_one.trials) == (right.sum(), 450)


def test_past_the_memory_limit_low_rates_stay_exact_and_the_rest_close(monkeypatch):
    exact = rates_of(counted(protocol.all_pairs)[0], "a")
    monkeypatch.setattr(tally, "SAMPLE", 4000)
    monkeypatch.setattr(tally, "TAIL", 300)
    result = counted(protocol.all_pairs)[0]
    assert len(result.impostors(0)[0].scores) <= 4300 < result.impostor_trials
    bounded = rates_of(result, "a")
    assert list(bounded.at_far) == [1e-2, 1e-3]
    for far, point in exact.at_far.items():
        assert bounded.at_far[far].rejections.cases == point.rejections.cases
        assert bounded.at_far[far].false_accepts == point.false_accepts
    rate = exact.equal_error.rejections
    assert bounded.equal_error.rejections.value == pytest.approx(rate.value, abs=0.005)
    assert rate.low < rate.value < rate.high


def test_listed_pairs_keep_their_order_and_cost_little_memory():
    owners = np.arange(50).repeat(2)
    samples = [Sample(Path(), str(n), str(person)) for n, person in enumerate(owners)]
    pairs = np.random.default_rng(0).integers(100, size=(20_000, 2))
    listed = protocol.listed(samples, pairs.tolist())
    tracemalloc.start()
    result = tally.Tally(listed, owners, ["a", "b"])
    seen = [result.add(b, np.ones((len(b.probes), 1, 2), np.float32)) for b in listed.blocks]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    trials = tally.joined(seen)
    assert np.array_equal(np.column_stack([trials.references, trials.probes]), pairs)
    assert result.impostor_trials == (owners[pairs[:, 0]] != owners[pairs[:, 1]]).sum()
    assert held < 150 * len(pairs)


def test_many_small_blocks_cost_no_more_memory_than_a_few_large_ones():
    result = tally.Tally(protocol.Protocol("enrolled", "", []), np.arange(2), ["a"])
    tracemalloc.start()
    for score in range(4000):
        result.add(protocol.Block([(0,)], [1]), np.full((1, 1, 1), score, np.float32))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert sorted(result.impostors(0)[0].scores) == list(range(4000))
    assert held < 1_000_000


def test_a_missed_probe_is_a_rejection_at_every_threshold():
    result = counted(lambda samples: protocol.enrolled(samples, 1), missed=[1, 2, 7])[0]
    rates = rates_of(result, "a")
    assert (rates.curve.false_rejects[0], rates.curve.genuine_trials) == (3, 150)
    assert list(rates.at_far) == [1e-2, 1e-3]  # 4,350 impostor trials cannot show 1 in 10,000.


def test_errors_that_gather_in_one_person_widen_the_interval():
    people = np.arange(20).repeat(20)
    gathered, spread = share(people, people == 0), share(people, np.arange(400) % 20 == 0)
    assert gathered.value == spread.value == 0.05
    assert gathered.high > 0.1 > spread.high


def test_no_errors_still_leaves_room_for_some():
    assert share(np.arange(100), np.zeros(100, bool)).high == pytest.approx(0.0295, abs=1e-4)
