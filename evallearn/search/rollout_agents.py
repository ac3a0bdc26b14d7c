"""The compiled players that use no search: flat Monte Carlo, and random moves."""

from evallearn.datasets.batch import NO_SCORE
from evallearn.games import Game
from evallearn.games.board import MAX_MOVES, Board, MoveList, move_code
from evallearn.native import Array, kernel, sized
from evallearn.native.primitives import local
from evallearn.native.random import Random
from evallearn.search.agent import UNLIMITED, Agent
from evallearn.search.limit import MAX_DEPTH
from evallearn.search.rollouts import ROLLOUTS_PER_DEPTH, Roller, RolloutPolicy
from evallearn.search.scores import for_mover, score_of_result


class RolloutAgent(Agent):
    """Flat Monte Carlo: rounds of one rollout for each move, then the best mean."""

    roller: Roller
    totals: Array[float] = sized(MAX_MOVES)
    visits: Array[int] = sized(MAX_MOVES)


def _roll_round(agent: RolloutAgent, board: Board, moves: MoveList) -> bool:
    """Returns whether there is time for another. The first round always finishes."""
    for index in range(moves.count):
        if (agent.depth > 0 or agent.stop.is_raised()) and agent.must_stop():
            return False
        agent.roller.plies = 1
        agent.totals[index] += agent.roller.roll(agent.rules.play(board, moves.moves[index]))
        agent.visits[index] += 1
        agent.nodes += agent.roller.plies
    return agent.soft_time == UNLIMITED or agent.elapsed() < agent.soft_time


@kernel
def _choose(agent: RolloutAgent, board: Board) -> None:
    agent.begin()
    moves = local(MoveList)
    count = agent.rules.generate(board, moves)
    for index in range(count):
        agent.totals[index], agent.visits[index] = 0.0, 0
    rounds = UNLIMITED if agent.depth_limit == MAX_DEPTH else ROLLOUTS_PER_DEPTH * agent.depth_limit
    while agent.depth < rounds and _roll_round(agent, board, moves):
        agent.depth += 1
    agent.depth //= ROLLOUTS_PER_DEPTH
    agent.score = -UNLIMITED
    start = agent.random.below(count)  # so that ties do not favour the generator's first move
    for offset in range(count):
        index = (start + offset) % count
        # Half a drawn rollout keeps an unbroken run of wins from reading as a proof.
        mean = (agent.totals[index] + 0.25) / (agent.visits[index] + 0.5)
        score = for_mover(board, score_of_result(mean))
        if score > agent.score:
            agent.move, agent.score = move_code(moves.moves[index]), score


def new_rollout_agent(game: Game, policy: RolloutPolicy, random: Random) -> RolloutAgent:
    return RolloutAgent(
        choose_address=_choose.address, rules=game.rules, roller=policy.bind(game, random)
    )


@kernel
def _choose_at_random(agent: Agent, board: Board) -> None:
    moves = local(MoveList)
    agent.rules.generate(board, moves)
    agent.move, agent.score = move_code(moves.random_move(agent.random)), NO_SCORE


def new_random_agent(game: Game) -> Agent:
    return Agent(choose_address=_choose_at_random.address, rules=game.rules)
