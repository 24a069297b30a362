"""Find the shapes at one place of a slide, without looking at all the others."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush

from docweir.readers.office.slides.geometry import Frame, around


class Stack:
    """A tree of frames, each with its layer. Layers count from the back, and each branch holds neighbours."""

    def __init__(self, frames: list[tuple[Frame, int]]) -> None:
        self._halves: list[Stack] = []
        if len(frames) < 2:
            self._bounds, self._front = frames[0] if frames else (Frame(0, 0, 0, 0), -1)
            self._back = self._front
            return
        lefts, tops = [frame.left for frame, _ in frames], [frame.top for frame, _ in frames]
        axis = 0 if max(lefts) - min(lefts) >= max(tops) - min(tops) else 1
        frames = sorted(frames, key=lambda each: each[0][axis])
        middle = len(frames) // 2
        self._halves = [Stack(frames[:middle]), Stack(frames[middle:])]
        self._bounds = around([half._bounds for half in self._halves])
        self._front = max(half._front for half in self._halves)
        self._back = min(half._back for half in self._halves)

    def find(self, layers: range, matches: Callable[[Frame], bool]) -> Iterator[int]:
        """Yield each of these layers whose frame matches, from front to back.

        If a frame matches, then any frame around it must match too.
        """
        waiting = [(0, 0, self)]
        while waiting:
            _, _, branch = heappop(waiting)
            if branch._front < layers.start or branch._back >= layers.stop or not matches(branch._bounds):
                continue
            if not branch._halves:
                yield branch._front
            for half in branch._halves:
                heappush(waiting, (-min(half._front, layers.stop), half._back, half))
