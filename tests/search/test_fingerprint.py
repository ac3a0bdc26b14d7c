"""Node counts of fixed searches. Any change to the search or to a shipped model alters them."""

import pytest

from evallearn import Limit, analyse

SEARCHES = {
    "chess": (
        10,
        [
            None,
            "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
            "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
        ],
    ),
    "checkers": (13, [None, "W:WK13,K20,26,27,30:BK10,K19,5,6,11"]),
}


@pytest.mark.parametrize(("game", "nodes"), [("chess", 100_497), ("checkers", 71_826)])
def test_the_search_has_not_changed_by_accident(game, nodes):
    depth, positions = SEARCHES[game]
    assert sum(analyse(game, x, limit=Limit(depth=depth)).nodes for x in positions) == nodes
