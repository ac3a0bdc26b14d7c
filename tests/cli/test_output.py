"""Results are in plain words, and the experts' figures are for those who ask."""


def test_a_match_leaves_its_finer_statistics_to_json_and_stats(cli):
    command = ["match", "tictactoe", "default", "random", "--pairs", 5, "--depth", 2, "--jobs", 1]
    said, found = cli(*command).out, cli(*command, "--json").json
    assert f"{found['wins']} won" in said and said.strip().endswith(found["sentence"])
    assert "LOS" not in said and "normalized" not in said
    asked = cli("stats", "--pentanomial", "1,5,20,9,3", "--sprt", "0,10").out
    assert all(words in asked for words in ("LOS", "normalized Elo", "more games are needed"))


def test_digests_are_only_in_json(cli, tmp_path):
    said = cli("selfplay", "tictactoe", "--games", 3, "--jobs", 1, "--out", tmp_path).out
    digest = cli("info", tmp_path, "--json").json["digest"]
    assert "3 games" in said and digest not in said + cli("info", tmp_path).out
