"""One position searched by several threads: lazy SMP.

The leader is the searcher that was asked. Its helpers run the same search on threads of their own,
and share only its transposition table. Their histories differ, so they soon work on different
subtrees. Between searches they sleep in compiled code.

Arm may show one thread's writes to another in any order. So whatever takes more than a word is
handed over by a `Signal`. During a search, threads read only single words that others write: the
flag, node counts and causes of faults. A stale one delays a stop until the next poll.
"""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from evallearn.games.board import MAX_GAME_PLIES, Board
from evallearn.native import Pointer, Struct, kernel
from evallearn.native.faults import (
    NO_FAULT,
    RAISED,
    ThreadState,
    abandoned_on,
    attempt,
    pass_on,
)
from evallearn.native.locks import Signal, new_signal
from evallearn.native.memory import memory_address
from evallearn.native.primitives import call, copy_bytes, shifted, view, word_at
from evallearn.native.threads import StopFlag
from evallearn.search.agent import STACK_ROOM, UNLIMITED, Agent, set_limit
from evallearn.search.limit import Limit
from evallearn.search.scores import DECISIVE
from evallearn.search.state import Searcher

MAX_THREADS = 256

_LOOKS_BEFORE_SLEEPING = 500  # a helper stops in less time than a sleeping leader takes to wake
_NODES_OFFSET = Agent.fields["nodes"].offset
_CAUSE_OFFSET = ThreadState.fields["cause"].offset


class _Helper(Struct):
    searcher: Searcher
    boards: Board  # its own stack
    root: Board
    start: Signal
    done: Signal
    fault: ThreadState  # how its latest search ended

    def has_failed(self) -> bool:
        """A loop that was abandoned because the search had ended is no failure."""
        return word_at(self.fault, _CAUSE_OFFSET) == RAISED


class _Crew(Struct):
    """All that the threads share."""

    leader_address: int  # a reference would make a circle, and delay the freeing of its table
    helpers: Pointer[int]  # their addresses
    count: int
    halt: StopFlag  # raised while the helpers are not wanted
    is_closed: int
    choose_address: int  # of the search that each thread runs
    forget_address: int
    guarded_address: int  # of `_search_alone`
    fault: ThreadState  # how the leader's search ended

    def leader(self) -> Searcher:
        return view(Searcher, self.leader_address)

    def helper(self, index: int) -> _Helper:
        return view(_Helper, self.helpers[index])

    def search(self, searcher: Searcher, board: Board, fault: ThreadState) -> None:
        attempt(fault, self.guarded_address, self, searcher, board)


@kernel
def _search_alone(crew: _Crew, searcher: Searcher, board: Board) -> None:
    call(crew.choose_address, searcher, board)


@kernel
def _serve(crew: _Crew, helper: _Helper) -> None:
    """A helper thread's whole life."""
    helper.start.receive()
    while not crew.is_closed:
        crew.search(helper.searcher, helper.root, helper.fault)
        helper.done.send()
        helper.start.receive()


@kernel
def _must_stop(member: Searcher) -> int:
    """Whether a helper has failed, or all the threads together have reached the node limit."""
    crew = view(_Crew, member.team_address)
    for index in range(crew.count):
        if crew.helper(index).has_failed():
            return 1
    limit = crew.leader().node_limit
    if limit == UNLIMITED:
        return 0  # reading the others' counts would take their cache lines from them
    nodes = word_at(crew.leader(), _NODES_OFFSET)
    for index in range(crew.count):
        nodes += word_at(crew.helper(index).searcher, _NODES_OFFSET)
    return nodes >= limit


def _brief(helper: _Helper, leader: Searcher, board: Board, threads: int) -> None:
    """Give a helper the position, with the boards that it may repeat, and the leader's task."""
    size, searcher = leader.rules.board_size, helper.searcher
    earlier = board.reversible * size
    copy_bytes(helper.boards, shifted(board, -earlier), earlier + size)
    helper.root = shifted(helper.boards, earlier)
    searcher.table.shared, searcher.table.age = leader.table.shared, leader.table.age
    searcher.depth_limit = leader.depth_limit
    searcher.node_limit = leader.node_limit // threads  # so that the leader is left its share
    searcher.allowed, searcher.allowed_count = leader.allowed, leader.allowed_count
    searcher.probe_address, searcher.probe_data = leader.probe_address, leader.probe_data
    searcher.depth, helper.fault.cause = 0, NO_FAULT


@kernel
def _start_helpers(crew: _Crew, board: Board) -> None:
    leader = crew.leader()
    crew.halt.raised, leader.nodes = 0, 0
    for index in range(crew.count):
        _brief(crew.helper(index), leader, board, crew.count + 1)
    for index in range(crew.count):
        crew.helper(index).start.send()


def _wait_for(helper: _Helper) -> None:
    if helper.start.try_to_receive():
        return  # it had not woken yet, and now it will not
    for _ in range(_LOOKS_BEFORE_SLEEPING):
        if helper.done.try_to_receive():
            return
    helper.done.receive()


@kernel
def _stop_helpers(crew: _Crew) -> None:
    """Wait until all are asleep, and take over their nodes, and any fault."""
    crew.halt.raised, leader = 1, crew.leader()
    for index in range(crew.count):
        crew.helper(index).searcher.next_poll = 0  # so that it looks at the flag at its next node
    for index in range(crew.count):
        _wait_for(crew.helper(index))
    for index in range(crew.count):
        searcher = crew.helper(index).searcher
        leader.nodes, searcher.nodes = leader.nodes + searcher.nodes, 0
    if crew.fault.cause != NO_FAULT:
        pass_on(crew.fault)
    for index in range(crew.count):
        if crew.helper(index).has_failed():
            pass_on(crew.helper(index).fault)


def _take_if_deeper(leader: Searcher, other: Searcher) -> None:
    has_better_win = leader.score >= DECISIVE and leader.score > other.score
    if other.depth > leader.depth and not has_better_win:
        leader.move, leader.score, leader.depth = other.move, other.score, other.depth
        leader.is_lower_bound, leader.line_length = other.is_lower_bound, other.line_length
        for index in range(other.line_length):
            leader.line[index] = other.line[index]


@kernel
def _choose(leader: Searcher, board: Board) -> None:
    crew = view(_Crew, leader.team_address)
    _start_helpers(crew, board)
    crew.search(leader, board, crew.fault)  # a fault must not leave the helpers running
    _stop_helpers(crew)
    for index in range(crew.count):
        _take_if_deeper(leader, crew.helper(index).searcher)


@kernel
def _forget(leader: Searcher) -> None:
    crew = view(_Crew, leader.team_address)
    call(crew.forget_address, leader)
    for index in range(crew.count):
        searcher = crew.helper(index).searcher
        searcher.table.shared = searcher.table.near  # the leader's is clear; `_brief` restores it
        call(crew.forget_address, searcher)


@kernel
def _dismiss(crew: _Crew) -> None:
    count, crew.count, crew.is_closed = crew.count, 0, 1
    for index in range(count):
        crew.helper(index).start.send()


def _run_helper(crew: _Crew, helper: _Helper) -> None:
    with abandoned_on(crew.halt):
        _serve(crew, helper)


class Team:
    """Gives a searcher helpers, which join in whenever it is asked for a move.

    Each of `helpers` is a new searcher of the same model. The threads end when the team is closed,
    or is collected.

    Raises:
        OSError: A thread cannot be started.
    """

    def __init__(self, leader: Searcher, helpers: Sequence[Searcher], board_type: type[Board]):
        self.helpers = helpers
        self._crew = crew = _Crew(
            leader_address=memory_address(leader), halt=StopFlag(raised=1), fault=ThreadState(),
            choose_address=leader.choose_address, forget_address=leader.forget_address,
            guarded_address=_search_alone.guarded_address,
        )  # fmt: skip
        members = [self._enlist(searcher, board_type) for searcher in helpers]
        addresses: Any = np.array(list(map(memory_address, members)), np.int64)
        crew.helpers = addresses
        for searcher in (leader, *helpers):
            searcher.team_address = memory_address(crew)
            searcher.team_must_stop_address = _must_stop.address
        leader.choose_address, leader.forget_address = _choose.address, _forget.address
        for each in (_serve, _dismiss, _start_helpers, _stop_helpers):
            each.load()
        leader.keep_alive(crew)
        crew.keep_alive(members)
        self._dismissal = weakref.finalize(self, _dismiss, crew)
        self._dismissal.atexit = False  # a search may still be under way then
        self._threads: list[threading.Thread] = []
        for member in members:
            self._start_thread(member)

    def _enlist(self, searcher: Searcher, board_type: type[Board]) -> _Helper:
        searcher.stop = self._crew.halt
        set_limit(searcher, Limit())  # the leader alone watches the clock
        return _Helper(
            searcher=searcher, boards=board_type.allocate(MAX_GAME_PLIES + STACK_ROOM),
            start=new_signal(), done=new_signal(), fault=ThreadState(),
        )  # fmt: skip

    def _start_thread(self, helper: _Helper) -> None:
        thread = threading.Thread(
            target=_run_helper, args=(self._crew, helper), name="evallearn-search", daemon=True
        )
        try:
            thread.start()
        except RuntimeError:
            self.close()
            raise OSError(
                "cannot start a thread; search with fewer threads, or raise the system's limits on "
                "threads and memory"
            ) from None
        self._threads.append(thread)
        self._crew.count += 1

    def helpers_nodes(self) -> int:
        """Those of a search that is under way. Once it ends, the leader's count includes them."""
        return sum(searcher.nodes for searcher in self.helpers)

    @contextmanager
    def helping(self, board: Board) -> Iterator[None]:
        """Have the helpers fill the table, while the caller begins and deepens a search."""
        self._crew.fault.cause = NO_FAULT
        _start_helpers(self._crew, board)
        try:
            yield
        finally:
            _stop_helpers(self._crew)

    def close(self) -> None:
        """End the threads. No search may be under way; later ones run on the leader alone."""
        self._dismissal()
        for thread in self._threads:
            thread.join()
