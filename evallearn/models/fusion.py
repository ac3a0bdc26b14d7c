"""Compiling a model's features together, so that many small ones cost as much as one large one.

The calls between them go, and what several compute is computed once. This package's features are
fused apart from users', since only their code can be kept from one run to the next.
"""

import functools
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from evallearn.features.registry import Feature
from evallearn.native.kernels import Kernel, KernelSum

# With fewer features than these, the saving is not worth the wait for the compiler.
_FEWEST_BUILT_IN, _FEWEST_OF_USERS = 8, 3


class ScoringCall(NamedTuple):
    cache: str | None
    address: int
    offset: int


def scoring_calls(offsets: Mapping[Feature, int], fused: bool) -> list[ScoringCall]:
    """Calls that add up to the unscaled score: the uncached first, then each cache's together."""
    calls = []
    groups: defaultdict[bool, list[tuple[Feature, int]]] = defaultdict(list)
    for each, offset in offsets.items():
        if each.scales:
            continue
        if fused and not (each.depends_on or each.pattern or each.uncompiled):
            groups[each.is_built_in].append((each, offset))
        else:
            calls.append(ScoringCall(each.depends_on, each.kernel.address, offset))
    for is_built_in, group in groups.items():
        if len(group) < (_FEWEST_BUILT_IN if is_built_in else _FEWEST_OF_USERS):
            calls += [ScoringCall(None, each.kernel.address, offset) for each, offset in group]
        else:
            start = group[0][1]
            parts = tuple((each.kernel, offset - start) for each, offset in group)
            calls.append(ScoringCall(None, _fuse(parts).address, start))
    return sorted(calls, key=lambda each: each.cache or "")


@functools.cache
def _fuse(parts: tuple[tuple[Kernel[int], int], ...]) -> KernelSum:
    return KernelSum([kernel for kernel, _ in parts], [offset for _, offset in parts])
