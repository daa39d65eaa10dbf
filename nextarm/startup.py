"""What has to be done before the first request."""

import gc


def warm_up() -> None:
    """Load the default policy's machine code, which the first run compiles."""
    # Imported here, so that a process which only starts others does not carry Numba.
    from allocation.design import Design
    from allocation.engine import Engine

    engine = Engine(Design.model_validate({"arms": [{"key": "a"}, {"key": "b"}]}), bytes(32))
    for count in (1, 2):
        arms = engine.decide(count).arms
        engine.enrol(arms)
        engine.observe(arms, [1.0] * count)
    engine.load_arm(0, engine.dump_arm(0))
    engine.describe()
    engine.upcoming_tiles()
    # Numba leaves very many lasting objects, and each full collection would stall on them.
    gc.freeze()
