"""Schemata: patterns that name the levels of some factors and leave the others open."""

from allocation.combinations.factors import level_text
from allocation.combinations.search import Gene
from allocation.combinations.space import Space

ANY = "*"


def read_schema(space: Space, text: str) -> list[Gene]:
    """From `XAA***E*`, `XPhos,*,DMF` or `ligand=XPhos,solvent=DMF`; or a ValueError for people.

    A level may be given by any start of its name that no other level has. Factors past the end
    of the pattern are open.
    """
    parts = [part.strip() for part in text.split(",")]
    if all(part.partition("=")[0].strip() in space.names and "=" in part for part in parts):
        named = [[side.strip() for side in part.split("=", 1)] for part in parts]
        return [_gene(space, space.names.index(name), word) for name, word in named if word != ANY]
    if len(parts) == 1 and parts[0] not in map(level_text, space.levels[0]):
        parts = list("".join(text.split()))
    if len(parts) > len(space.names):
        raise ValueError(
            f"This has {len(parts)} places, and the trial {len(space.names)} factors. "
            "Give a letter or * for each, or whole names with commas between them."
        )
    return [_gene(space, factor, word) for factor, word in enumerate(parts) if word != ANY]


def _gene(space: Space, factor: int, word: str) -> Gene:
    name, texts = space.names[factor], [level_text(level) for level in space.levels[factor]]
    if word in texts:
        return factor, texts.index(word)
    alike = [text for text in texts if word and text.casefold().startswith(word.casefold())]
    if len(alike) > 1:
        raise ValueError(
            f'For "{name}", "{word}" may be "{alike[0]}" or "{alike[1]}". '
            "Give whole names, with commas between them."
        )
    return space.gene(name, alike[0] if alike else word)
