from tests.released import surface


def test_the_released_surface_is_kept():
    surface.require_kept(surface.of_library() | surface.of_commands(), "surface.json")


def test_a_lost_name_and_a_lost_argument_are_noticed():
    released = {"f": ["needs a", "b=1"], "g": []}
    assert surface.missing(released, {"f": ["needs a", "b=1", "c=2"], "g": [], "h": []}) == []
    assert surface.missing(released, {"f": ["needs a b"]}) == ["g", "f: needs a", "f: b=1"]


def test_needing_less_is_no_loss():
    assert surface.missing({"f": ["needs a b"]}, {"f": ["needs a"]}) == []


def test_every_pinned_name_is_in_the_docs():
    names = {owner.rpartition(".")[2] for owner in surface.of_library()}
    assert [name for name in names if not surface.is_shown(name)] == []
