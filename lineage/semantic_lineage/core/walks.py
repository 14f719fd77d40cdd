"""A graph walk without recursion: models chain by the hundred, and so do the operands of an OR."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def inputs_first(roots: Iterable[T], inputs: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Everything that the roots reach, once each and after its inputs. A cycle is cut where it closes."""
    seen: set[T] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(inputs(root)))]
        while stack:
            item, pending = stack[-1]
            for following in pending:
                if following not in seen:
                    seen.add(following)
                    stack.append((following, iter(inputs(following))))
                    break
            else:
                stack.pop()
                yield item
