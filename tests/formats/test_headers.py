import pytest

from evallearn.tools.coefficients.table import CoefficientTable, holds_coefficients


@pytest.mark.parametrize(
    "text",
    [
        "Result\npawns,label,Game ID\n1,0.5,7\n",
        "from /home/me/games/, by hand\npawns;Label:;game_id\n1;0,5;7\n",
    ],
)
def test_a_table_of_coefficients_has_its_header_below_any_title(tmp_path, text):
    (tmp_path / "rows.csv").write_text(text)
    table = CoefficientTable(tmp_path / "rows.csv")
    assert (table.names, table.roles) == (["pawns"], {"label": 1, "game": 2})
    assert next(table.parts()).fact("label").tolist() == [0.5]


@pytest.mark.parametrize("name", ["fen", "FEN:", "# fen", "fens"])
def test_a_column_of_positions_is_known_by_the_same_names_to_every_reader(tmp_path, name):
    (tmp_path / "rows.csv").write_text(f"{name},result\n8/8/8/8/8/8/8/K1k5 w - -,0.5\n")
    assert not holds_coefficients(tmp_path / "rows.csv")
