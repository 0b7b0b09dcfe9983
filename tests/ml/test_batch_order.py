"""The arithmetic behind firesteel.torch's epochs, which needs no PyTorch."""

import itertools

import numpy as np
import pytest
from firesteel.torch.order import Permutation, Share


@pytest.mark.parametrize("size", [1, 2, 7, 1024, 1025, 70_001])
def test_a_permutation_gives_each_row_once(size):
    rows = Permutation(size, seed=1, epoch=0)(np.arange(size))
    assert np.array_equal(np.sort(rows), np.arange(size))


def test_every_row_is_as_likely_in_every_place():
    size, epochs = 12, 1200
    counts = np.zeros((size, size))
    for epoch in range(epochs):
        counts[np.arange(size), Permutation(size, 3, epoch)(np.arange(size))] += 1
    expected, freedom = epochs / size, size * (size - 1)
    assert ((counts - expected) ** 2 / expected).sum() < freedom + 4 * (2 * freedom) ** 0.5


def test_neighbouring_places_hold_unrelated_rows():
    size = 200_000
    rows = Permutation(size, seed=1, epoch=0)(np.arange(size))
    for a, b in [(rows, np.arange(size)), (rows[1:], rows[:-1]), (rows[512:], rows[:-512])]:
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / size**0.5


def test_ranks_get_disjoint_rows_in_as_many_batches():
    for rows, size, ranks in itertools.product(range(8, 40), (2, 3, 7), (1, 2, 4)):
        shares = [list(Share(rows, size, r, ranks).batches(0, 1, None)) for r in range(ranks)]
        batches = list(itertools.chain(*shares))
        assert len({len(share) for share in shares}) == 1
        assert all(1 <= len(batch) <= size for batch in batches)
        assert sorted(np.concatenate(batches)) == list(range(rows))


@pytest.mark.parametrize(("rows", "size"), [(1, 8), (5, 1)])
def test_rows_that_cannot_be_shared_evenly_are_refused(rows, size):
    with pytest.raises(ValueError, match="same number of batches"):
        Share(rows, size, 0, 2)
