"""Dependency trees: faults, the path between entities, and path-centric pruning (Zhang et al. 2018)."""

from collections.abc import Callable, Sequence

from core.domain.text import Span


def tree_fault(heads: Sequence[int]) -> str | None:
    """Why these heads are not a forest, or None if they are."""
    for token, head in enumerate(heads, 1):
        if not -1 <= head <= len(heads):
            return f"token {token} has head {head}, which is outside the sentence"
    reached_from = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        token = start
        while token > 0 and not reached_from[token]:
            reached_from[token] = start
            token = heads[token - 1]
        if token > 0 and reached_from[token] == start:
            return f"the heads form a cycle through token {token}"
    return None


def _ancestry(heads: Sequence[int]) -> Callable[[int], list[int]]:
    """Gives a token and its ancestors. Several roots count as a chain, each hanging from the one before."""
    parents: list[int | None] = [head - 1 if head > 0 else None for head in heads]
    roots = [token for token, head in enumerate(heads) if head == 0]
    for previous, root in zip(roots, roots[1:]):  # noqa: RUF007
        parents[root] = previous

    def ancestry(token: int | None) -> list[int]:
        chain = []
        while token is not None:
            chain.append(token)
            token = parents[token]
        return chain

    return ancestry


def entity_path(heads: Sequence[int], entities: Sequence[Span]) -> tuple[list[int], int, list[int]] | None:
    """The tokens up from the first entity, the one where the path turns, and those down to the second."""
    ancestry = _ancestry(heads)
    first, second = (min(map(ancestry, range(start, end)), key=len) for start, end in entities)
    top = next((token for token in first if token in second), None)
    return None if top is None else (first[: first.index(top)], top, second[: second.index(top)][::-1])


def path_distances(heads: Sequence[int], entities: Sequence[Span]) -> list[int | None]:
    """Each token's distance in edges from the path between the entities; 0 is on the path.

    Pruning at K keeps the tokens at distance K or less. Tokens outside the subtree of the entities'
    lowest common ancestor get None.
    """
    ancestry = _ancestry(heads)
    chains = [ancestry(token) for start, end in entities for token in range(start, end)]
    common = set(chains[0]).intersection(*chains)
    path = {token for chain in chains for token in chain} - common
    path.update([token for token in chains[0] if token in common][:1])
    return [
        next((edges for edges, above in enumerate(ancestry(token)) if above in path), None)
        for token in range(len(heads))
    ]
