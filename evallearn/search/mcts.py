"""Monte Carlo tree search: UCT, with chance nodes, and with proven results passed up the tree."""

import math

from evallearn.games import CHANCE, Game
from evallearn.games.board import Board, MoveList, move_code, move_priority
from evallearn.native import Array, Int32, Pointer, Struct, kernel, sized
from evallearn.native.primitives import local
from evallearn.native.random import Random
from evallearn.search.agent import UNLIMITED, Agent
from evallearn.search.limit import MAX_DEPTH
from evallearn.search.rollouts import ROLLOUTS_PER_DEPTH, Roller, RolloutPolicy
from evallearn.search.scores import MAX_PLY, for_mover, score_of_result

MAX_TREE_MEGABYTES = 1 << 15
_POLL_PLIES = 64  # between looks at the clock


class Node(Struct):
    move: int  # that leads here
    result: float  # the first player's: the mean of the visits, or the true one once proven
    visits: int
    first_child: Int32
    child_count: Int32  # 0 until its second visit
    side: Int32
    proven: Int32

    def add_result(self, result: float) -> None:
        self.visits += 1
        if not self.proven:
            self.result += (result - self.result) / self.visits

    def result_for(self, side: int) -> float:
        return 1.0 - self.result if side == 1 else self.result


class TreeSearcher(Agent):
    roller: Roller
    exploration: float
    tree: Pointer[Node]  # the root is first, and each node's children are adjacent
    capacity: int
    used: int
    path: Array[int] = sized(MAX_PLY + 1)

    def child(self, node: Node, index: int) -> Node:
        return self.tree[node.first_child + index]

    def add_node(self, move: int) -> None:
        node = self.tree[self.used]
        node.move, node.result, node.visits, node.child_count, node.proven = move, 0.5, 0, 0, 0
        self.used += 1


def _expand(agent: TreeSearcher, node: Node, board: Board, moves: MoveList) -> None:
    """Add the children in random order, if there is room. A full tree still gathers results."""
    total = agent.rules.generate(board, moves)
    if agent.used + total <= agent.capacity:
        node.first_child, node.child_count, node.side = agent.used, total, board.side
        for left in range(total, 0, -1):
            chosen = agent.random.below(left)
            agent.add_node(moves.moves[chosen])
            moves.moves[chosen] = moves.moves[left - 1]


def _ways(agent: TreeSearcher, node: Node) -> int:
    total = 0
    for index in range(node.child_count):
        total += move_priority(agent.child(node, index).move)
    return total


def _sample_roll(agent: TreeSearcher, node: Node) -> int:
    remaining, index = agent.random.below(_ways(agent, node)), -1
    while remaining >= 0:
        index += 1
        remaining -= move_priority(agent.child(node, index).move)
    return index


def _most_promising(agent: TreeSearcher, node: Node) -> int:
    """The first untried child, or the one with the highest upper confidence bound."""
    reach = agent.exploration * math.sqrt(math.log(node.visits + 1))
    best, best_index = -1.0, 0
    for index in range(node.child_count):
        child = agent.child(node, index)
        if child.visits == 0:
            return index
        bound = child.result_for(node.side)
        bound += 0.0 if child.proven else reach / math.sqrt(child.visits)
        if bound > best:
            best, best_index = bound, index
    return best_index


def _try_to_prove(agent: TreeSearcher, node: Node) -> None:
    """A node is proven once all its children are, or one that is the best its mover could wish."""
    unproven, best, weighted = 0, 0.0, 0.0
    for index in range(node.child_count):
        child = agent.child(node, index)
        if child.proven:
            best = max(best, child.result_for(node.side))
            weighted += child.result * move_priority(child.move)
        else:
            unproven += 1
    if node.side == CHANCE:
        if unproven == 0:
            node.proven, node.result = 1, weighted / _ways(agent, node)
    elif unproven == 0 or best == 1.0:
        node.proven, node.result = 1, 1.0 - best if node.side == 1 else best


def _simulate(agent: TreeSearcher, board: Board, moves: MoveList) -> int:
    """Descend to a new node, judge it, and pass the result up. Returns the node's ply."""
    node, ply = agent.tree[0], 0
    while not node.proven and ply < MAX_PLY:
        if node.child_count == 0 and node.visits > 0:
            _expand(agent, node, board, moves)
        if node.child_count == 0:
            break
        index = _sample_roll(agent, node) if node.side == CHANCE else _most_promising(agent, node)
        ply += 1
        agent.path[ply] = node.first_child + index
        node = agent.tree[agent.path[ply]]
        board = agent.rules.play(board, node.move)
    if node.visits == 0:
        final = agent.rules.final_result(board, moves)
        if final >= 0:
            node.proven, node.result = 1, final
    result = node.result if node.proven else agent.roller.roll(board)
    node.add_result(result)
    for above in range(ply - 1, -1, -1):
        parent = agent.tree[agent.path[above]]
        if node.proven:
            _try_to_prove(agent, parent)
        parent.add_result(result)
        node = parent
    return ply


def _best_child(agent: TreeSearcher, node: Node) -> Node:
    """The most visited child that is not proven, unless a proven one is better."""
    trusted, surest = -1, -1
    most, surest_result = -1.0, -1.0
    for index in range(node.child_count):
        child = agent.child(node, index)
        result = child.result_for(node.side)
        if child.proven and result > surest_result:
            surest, surest_result = index, result
        elif not child.proven and child.visits + result / 2 > most:
            trusted, most = index, child.visits + result / 2
    if trusted < 0 or surest_result == 1.0:
        return agent.child(node, surest)
    favourite = agent.child(node, trusted)
    if surest_result > favourite.result_for(node.side):
        return agent.child(node, surest)
    return favourite


def _answer(agent: TreeSearcher, board: Board) -> None:
    node = agent.tree[0]
    best = _best_child(agent, node)
    # Half a drawn visit keeps an unbroken run of wins from reading as a proof.
    doubted = (best.result * best.visits + 0.25) / (best.visits + 0.5)
    agent.move = move_code(best.move)
    agent.score = for_mover(board, score_of_result(best.result if best.proven else doubted))
    while node.child_count and node.side != CHANCE:
        node = _best_child(agent, node)
        agent.line[agent.line_length] = move_code(node.move)
        agent.line_length += 1


@kernel
def _choose(agent: TreeSearcher, board: Board) -> None:
    agent.begin()
    agent.hard_time = min(agent.hard_time, agent.soft_time)  # any moment is as good to stop
    moves, root = local(MoveList), agent.tree[0]
    agent.used, agent.path[0], agent.roller.plies = 0, 0, 0
    agent.add_node(0)
    _expand(agent, root, board, moves)
    most = agent.node_limit
    if agent.depth_limit != MAX_DEPTH:
        most = min(most, ROLLOUTS_PER_DEPTH * agent.depth_limit * root.child_count)
    if agent.soft_time != UNLIMITED and root.child_count == 1:
        most = 1
    tree_plies, next_poll = 0, 0
    while agent.nodes < most and not root.proven:
        tree_plies += _simulate(agent, board, moves)
        agent.nodes += 1
        if tree_plies + agent.roller.plies >= next_poll:
            next_poll = tree_plies + agent.roller.plies + _POLL_PLIES
            if agent.must_stop():
                break
    agent.depth = round(tree_plies / agent.nodes)
    _answer(agent, board)


def new_tree_searcher(
    game: Game, policy: RolloutPolicy, exploration: float, tree_bytes: int, random: Random
) -> TreeSearcher:
    """An MCTS agent for one thread. The tree must have room for the root's children."""
    capacity = tree_bytes // Node.itemsize
    return TreeSearcher(
        choose_address=_choose.address,
        rules=game.rules,
        roller=policy.bind(game, random),
        exploration=exploration / game.max_utility,  # a plain win and loss are this far apart
        tree=Node.allocate(capacity),
        capacity=capacity,
    )
