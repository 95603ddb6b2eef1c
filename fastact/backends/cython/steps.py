"""Order a pass's steps and number their slots, so that few are in use and blocks can be large."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple


class Step(NamedTuple):
    """As in script.pxd."""

    loop: int
    slots: list[int]
    number: int = 0
    constant: float = 0
    scaled_by: int = -1


def just_in_time(stages: list[list[Step]], targets: list[list[int]]) -> list[Step]:
    """Each stage's steps come just before the first step that needs one of its target slots."""
    makers = {slot: number for number, own in enumerate(targets) for slot in own}
    waiting = dict(enumerate(stages))

    def run(number: int) -> Iterator[Step]:
        for step in waiting.pop(number, ()):
            for slot in filter(makers.__contains__, step.slots):
                yield from run(makers[slot])
            yield step

    uses = ((n, slot) for n, own in waiting.items() for step in own for slot in step.slots)
    used = {slot for number, slot in uses if makers.get(slot) != number}
    last = [number for number, own in enumerate(targets) if used.isdisjoint(own)]
    return [step for number in last for step in run(number)]


def in_few_slots(
    runs: dict[str, list[Step]], links: dict[str, list[Any]], first: list[int]
) -> dict[str, Any]:
    """The `first` slots, which count from 0, keep their numbers."""
    steps = [step for run in runs.values() for step in run]
    linked = [slot for each in links.values() for slot, *_ in each]
    # A step that is skipped leaves its result's slot pointing at its source.
    skipped = [slot for step in steps if step.scaled_by >= 0 for slot in step.slots]
    new = _shared([step.slots for step in steps], kept=[*first, *linked, *skipped])
    return {
        **{k: [s._replace(slots=[new[i] for i in s.slots]) for s in v] for k, v in runs.items()},
        **{k: [(new[slot], *rest) for slot, *rest in v] for k, v in links.items()},
        "slots": max(new.values()) + 1,
    }


def _shared(steps: Sequence[Sequence[int]], kept: Iterable[int]) -> dict[int, int]:
    """A new number for each slot that the steps use. Those that are `kept` share with none."""
    kept, new, free = dict.fromkeys(kept), count(), list[int]()
    numbers = {slot: next(new) for slot in kept}
    last_use = {slot: index for index, step in enumerate(steps) for slot in step}
    for index, step in enumerate(steps):
        for slot in step:
            if slot not in numbers:
                numbers[slot] = free.pop() if free else next(new)
        free += [numbers[s] for s in dict.fromkeys(step) if last_use[s] == index and s not in kept]
    return numbers
