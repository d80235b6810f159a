import random

from benchmarks.sweep._case import Work, case


def hidden_machine():
    """Return a random machine of 8 states, seen through 4 symbols, with 3 actions."""
    import gymnasium

    draw = random.Random(0).randrange
    table = [[(draw(8), draw(4) == 0) for _ in range(3)] for _ in range(8)]

    class Machine(gymnasium.Env):
        action_space, observation_space = map(gymnasium.spaces.Discrete, (3, 4))
        reward_range, state = (0, 1), 0

        def reset(self, **_):
            return self.state % 4, {}

        def step(self, action):
            self.state, reward = table[self.state][action]
            return self.state % 4, float(reward), False, False, {}

    return Machine()


@case("agents.AIXI", size="2,000 cycles, 8 hidden states", quality="mean reward")
def fast(scale):
    def ours():
        from typica.agents import AIXI

        return AIXI(hidden_machine()).learn(1500 * scale).evaluate(500 * scale)

    return Work(ours, score=float)


@case(
    "agents.AIXI",
    doing='`search="exact"`',
    size="200 random cycles, 2 searched",
    peer="pyaixi",
    peer_environment=("pyaixi", "pyaixi==1.0.4.post1", "six"),
)
def exact(scale):
    random_cycles, searched_cycles = 200 * scale, 2 * scale

    def ours():
        from typica.agents import AIXI
        from typica.trials.games import make_game

        settings = {"depth": 24, "horizon": 2, "simulations": 100, "discount": 1, "exploration": 1}
        agent = AIXI(make_game("kuhn-poker"), search="exact", **settings)
        agent.learn(random_cycles).evaluate(searched_cycles)

    def peer():
        from pyaixi.agents.mc_aixi_ctw import MC_AIXI_CTW_Agent
        from pyaixi.environments.kuhn_poker import KuhnPoker

        game = KuhnPoker()
        agent = MC_AIXI_CTW_Agent(game, {"ct-depth": 24, "agent-horizon": 2, "mc-simulations": 100})
        for choose in [agent.generate_random_action] * random_cycles + [
            agent.search
        ] * searched_cycles:
            agent.model_update_percept(game.observation, game.reward)
            game.perform_action(action := choose())
            agent.model_update_action(action)

    return Work(ours, peer)
