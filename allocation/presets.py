"""Sets of settings that suit a kind of trial."""


def clinical_trial(
    arms: int, *, control: bool = False, horizon: int | None = None
) -> dict[str, int | float | bool]:
    """Guard rails for that many arms, to merge into a design's top level.

    Ten subjects an arm before anything adapts, or a quarter of a short horizon. Every arm keeps
    two fifths of its even share, and a `control` all of it.
    """
    each = 10 if horizon is None else min(max(horizon // (4 * arms), 1), 10)
    rails: dict[str, int | float | bool] = {
        "burn_in": min(each * arms, horizon or each * arms),
        "random_block_sizes": True,
        "block_size": min(2 * arms, 10_000),
        "min_probability": float(f"{0.4 / arms:.2g}"),
    }
    return rails | {"control_share": float(f"{1 / arms:.3g}")} if control and arms > 1 else rails
