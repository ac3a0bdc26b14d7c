"""Random numbers and hashing (SplitMix64), identical on every machine."""

from evallearn.native.bits import multiply, shift_right, signed
from evallearn.native.memory import Struct

_GOLDEN = signed(0x9E3779B97F4A7C15)
_FIRST_MIXER = signed(0xBF58476D1CE4E5B9)
_SECOND_MIXER = signed(0x94D049BB133111EB)


def scramble(value: int) -> int:
    """A one-to-one hash in which every bit of the result depends on every bit of `value`."""
    value = multiply(value ^ shift_right(value, 30), _FIRST_MIXER)
    value = multiply(value ^ shift_right(value, 27), _SECOND_MIXER)
    return value ^ shift_right(value, 31)


def combine(seed: int, value: int) -> int:
    """Hash `value` into `seed`: a running hash, or the seed of an independent stream."""
    return scramble(signed(scramble(signed(seed + _GOLDEN)) + value))


class Random(Struct):
    state: int

    def bits(self) -> int:
        self.state = signed(self.state + _GOLDEN)
        return scramble(self.state)

    def below(self, limit: int) -> int:
        """A uniform integer from 0 to `limit - 1`, for a limit under 2**31."""
        return (shift_right(self.bits(), 32) * limit) >> 32

    def uniform(self) -> float:
        return shift_right(self.bits(), 11) / 9007199254740992.0
