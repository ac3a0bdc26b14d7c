from xml.etree import ElementTree

import pytest

from evallearn import InputError, Tree, solve
from evallearn.textbook.drawing import Drawing
from evallearn.textbook.svg import as_svg

CLASSIC = Tree.from_leaves("3 12 8 2 4 6 14 5 2", 3)


def drawn(svg, tag, kind=""):
    found = ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}")
    return [each for each in found if set(kind.split()) <= set(each.get("class", "").split())]


def test_text_shows_values_windows_and_pruned_branches():
    assert solve(CLASSIC).text().splitlines()[:9] == [
        "MAX 3 [α=-∞, β=∞]",
        "├── 1: MIN 3 [α=-∞, β=∞]",
        "│   ├── 1: 3",
        "│   ├── 2: 12",
        "│   └── 3: 8",
        "├── 2: MIN ≤2 [α=3, β=∞]",
        "│   ├── 1: 2",
        "│   ├── 2: 4 (pruned)",
        "│   └── 3: 6 (pruned)",
    ]


def test_negamax_is_drawn_in_the_first_players_values():
    assert solve(CLASSIC, algorithm="negamax").text() == solve(CLASSIC, algorithm="minimax").text()


def test_text_of_a_game_names_sides_moves_and_wins():
    lines = solve("tictactoe", "xx./oo./... o", depth=3, levels=1).text().splitlines()
    assert lines[0] == "O -#1 [α=-∞, β=∞]"
    assert "├── c2: -#1" in lines
    assert lines[1].startswith("├── c3: X ") and lines[1].endswith("…")


def test_a_table_hit_is_marked():
    assert "from the table" in solve("nim", "2 2", algorithm="table", levels=4).text()


def test_svg_shows_the_same():
    svg = solve(CLASSIC).svg()
    assert [each.text for each in drawn(svg, "text", "value")] == ["3", "3", "≤2", "≤2"]
    assert [each.text for each in drawn(svg, "text")].count("α=3") == 2
    assert len(drawn(svg, "rect", "leaf")) == 9
    assert len(drawn(svg, "rect", "leaf pruned")) == 2


def test_leaves_stay_apart_and_inside_the_picture():
    svg = solve(Tree.parse("[-123456.5 [1 (2 [3 4])] 99999999 7]")).svg()
    boxes = [(float(x.get("x")), float(x.get("width"))) for x in drawn(svg, "rect", "leaf")]
    edges = [0, *(edge for left, width in boxes for edge in (left, left + width))]
    edges.append(float(ElementTree.fromstring(svg).get("width")))
    assert edges == sorted(set(edges))


def test_a_games_names_stay_text():
    svg = as_svg(Drawing(solve(CLASSIC).drawing.root, ("<b>", "R&D"), "utility"))
    assert {"<b>", "R&D"} <= {each.text for each in drawn(svg, "text")}


def test_refuses_a_picture_too_large_to_read():
    with pytest.raises(InputError, match="fewer levels"):
        solve(Tree.from_leaves(range(4096)), algorithm="minimax").svg()
