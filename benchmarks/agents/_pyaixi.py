"""Print pyaixi's searched cycles a second. It runs in an environment of its own."""

import sys
import time

from pyaixi.agents.mc_aixi_ctw import MC_AIXI_CTW_Agent
from pyaixi.environments.rock_paper_scissors import RockPaperScissors

random_cycles, searched_cycles = map(int, sys.argv[1:])
game = RockPaperScissors()
agent = MC_AIXI_CTW_Agent(game, {"ct-depth": 32, "agent-horizon": 4, "mc-simulations": 500})


def live(cycles, choose):
    start = time.perf_counter()
    for _ in range(cycles):
        agent.model_update_percept(game.observation, game.reward)
        action = choose()
        game.perform_action(action)
        agent.model_update_action(action)
    return cycles / (time.perf_counter() - start)


live(random_cycles, agent.generate_random_action)
print(live(searched_cycles, agent.search))
