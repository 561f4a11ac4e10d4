"""Telling which item of an earlier list became which of a later one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def paired(
    old: Sequence[_Item], new: Sequence[_Item], likenesses: Iterable[Callable[[_Item], Hashable]]
) -> Iterator[tuple[_Item | None, _Item | None]]:
    """Match the items of an earlier list with those of a later one, as (old, new) pairs.

    Each of the `likenesses` gives an item a key, and items with equal keys are paired. They are
    tried in turn on what is left, so put the strictest first. An empty key pairs nothing.

    The new items come first, in order, with None for one that was added. Then come the old items
    that were removed, each with None.
    """
    partners: dict[int, _Item] = {}
    left = dict(enumerate(old))
    for likeness in likenesses:
        if not left or len(partners) == len(new):
            break
        twins: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in left.items():
            twins[likeness(item)].append(position)
        for position, item in enumerate(new):
            if position not in partners and (key := likeness(item)) and twins[key]:
                partners[position] = left.pop(twins[key].popleft())
    yield from ((partners.get(position), item) for position, item in enumerate(new))
    yield from ((item, None) for item in left.values())
