"""A visitor's conversation with the workbench: events in, pages out, all in a thread of its own."""

import base64
import json
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

from mpt_explorer.workbench.bench import Bench, Effects, Task
from mpt_explorer.workbench.frame import Frame
from mpt_explorer.workbench.jobs import in_words

Reply = dict[str, Any]


class Session:
    """`show` is called with each reply to the browser, and the views for the page's slots."""

    def __init__(self, show: Callable[[Reply, list[Any]], None], explorer: str = "") -> None:
        self._show = show
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self.bench = Bench(self._tasks.put, explorer)
        self.frame = Frame(self.bench)
        self._handled = 0
        self._markup = ""
        self._thread: Thread | None = None

    def receive(self, text: str) -> None:
        """Queue an event from the browser: the JSON of its number, its target and its arguments."""

        def handle() -> None:
            self._handled, target, *arguments = json.loads(text)
            self.frame.dispatch(target, arguments)

        self._tasks.put(handle)
        if self._thread is None:
            self._thread = Thread(target=self._serve, daemon=True)
            self._thread.start()

    def close(self) -> None:
        """End the thread and the jobs."""
        self._tasks.put(None)

    def _serve(self) -> None:
        while task := self._tasks.get():
            try:
                task()
            except Exception as error:
                self.bench.problem = in_words(error)
            if self._tasks.empty() or self.bench.problem:  # no one would see the pages between
                self._show(self._reply(), self.frame.placed)
        for key in list(self.bench.jobs):
            self.bench.cancel(key)

    def _reply(self) -> Reply:
        markup = str(self.frame.render())
        effects, self.bench.effects = self.bench.effects, Effects()
        reply = {
            "handled": self._handled,
            "failed": bool(self.bench.problem),
            "edit": _edit(self._markup, markup),
            "step": self.bench.step,
            "keep": self.frame.to_keep(),
            "focus": effects.focus,
            "downloads": {n: base64.b64encode(c).decode() for n, c in effects.downloads.items()},
        }
        self._markup = markup
        return reply


def _edit(old: str, new: str) -> tuple[int, str, int]:
    """The lines that stay at the start, the text after them, and the lines that stay at the end.

    So a progress bar moves without a large page being sent each time.
    """
    before, after = old.split("\n"), new.split("\n")
    most = min(len(before), len(after)) - 1
    head = next((i for i in range(most) if before[i] != after[i]), most)
    tail = next((i for i in range(most - head) if before[~i] != after[~i]), most - head)
    return head, "\n".join(after[head : len(after) - tail]), tail
