"""What `mkdocs build` does beyond its plugins. mkdocs.yml loads this file."""

import re
from typing import Any

import griffe


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Turn links to the repository's other files into plain text, as the site holds only docs/."""
    return re.sub(r"\[([^][]+)\]\(\.\./[^)]+\)", r"\1", markdown)


class HideMembers(griffe.Extension):
    """Leave members out of the API reference. Each is given as "member" or "Class.member"."""

    def __init__(self, members: list[str]) -> None:
        self._hidden = set(members)

    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        for name in list(cls.members):
            if self._hidden & {name, f"{cls.name}.{name}"}:
                cls.del_member(name)
