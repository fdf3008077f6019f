import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from trajanon.core.ragged import Ragged, number_distinct

tables = st.lists(st.lists(st.sampled_from([0, 1, 255, 256, 70_000]), max_size=4), max_size=8)


@given(tables)
def test_ranks_follow_the_lexicographic_order(rows):
    distinct = sorted(set(map(tuple, rows)))
    assert Ragged.from_lists(rows).ranks().tolist() == [distinct.index(tuple(r)) for r in rows]


def test_rows_are_taken_replaced_and_spelled_out():
    rows = Ragged.from_lists([[0, 1], [], [2]])
    assert rows.take(np.array([2, 1, 0, 0])).to_lists() == [[2], [], [0, 1], [0, 1]]
    assert rows.replace(np.array([1]), Ragged.from_lists([[2, 2]])).to_lists() == [
        [0, 1],
        [2, 2],
        [2],
    ]
    assert rows.as_text(pa.array(["a", "b", "c"])).to_pylist() == ["a b", "", "c"]


@given(
    st.lists(st.integers(-1, 5) | st.integers(0, 3), max_size=20)
    | st.lists(st.integers(0, 300), max_size=20)
)
def test_distinct_keys_are_numbered_in_order(keys):
    number, distinct = number_distinct(np.array(keys, np.int64))
    assert distinct.tolist() == sorted(set(keys))
    assert distinct[number].tolist() == keys


@pytest.mark.parametrize("count", [255, 256, 257, 65_537])
def test_many_dense_keys_keep_their_numbers(count):
    assert number_distinct(np.arange(count) * 3)[0].tolist() == list(range(count))
