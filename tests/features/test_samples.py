import hashlib

import pytest

from evallearn import get_game
from evallearn.features.samples import SAMPLE_SIZE, position_in, sample_boards


@pytest.mark.parametrize(
    ("name", "digest"), [("chess", "91bea475faa8"), ("checkers", "6dfcb5bf73ca")]
)
def test_the_sample_is_frozen_since_model_files_depend_on_it(name, digest):
    game = get_game(name)
    boards = sample_boards(game)
    texts = [str(position_in(game, boards, index)) for index in range(0, SAMPLE_SIZE, 127)]
    assert len(set(texts)) > 100
    assert hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12] == digest
