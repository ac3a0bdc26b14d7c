from tests.training.conftest import played, positions

__all__ = ["played", "positions"]
