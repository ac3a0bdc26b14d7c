"""Self-play whose games must be the same on every system. Run as a module, it prints the digest."""

import tempfile

from tests.selfplay.processes import finish, start

SELFPLAY = ["selfplay", "chess", "--games", 200, "--player", "default", "--nodes", 200, "--json"]


def digest(folder, *options):
    return finish(start(*SELFPLAY, "--out", folder, "--jobs", 1, *options))["digest"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(digest(temporary))
