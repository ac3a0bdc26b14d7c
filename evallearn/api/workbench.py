"""Users' features and games, and the tools that test them."""

__all__: list[str] = []
