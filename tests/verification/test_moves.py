"""The moves that the verifier counts as kept."""

from collections import Counter
from itertools import compress, pairwise

from hypothesis import assume, given, strategies as st

from trajanon.verification.products.methods import AnyPart


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.booleans()), min_size=2, max_size=14))
def test_a_move_is_kept_as_often_as_both_trip_and_record_have_it(cells):
    trip, is_shown = zip(*cells, strict=True)
    record = list(compress(trip, is_shown))
    assume(len(record) > 1)
    both = Counter(pairwise(trip)) & Counter(pairwise(record))
    assert AnyPart({}).moves_shown(" ".join(trip), " ".join(record)) == both.total()
