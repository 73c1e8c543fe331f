"""Spreads long work over the cores, and shows how far it has come."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import Progress

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many items, starting the workers costs more than they save.
_WORTH_WORKERS = 64
_worker: dict[str, Any] = {}


def in_parallel(
    work: Callable[[Tool, Item], Result],
    items: Sequence[Item],
    setup: Callable[[], Tool],
    label: str,
) -> Iterator[Result]:
    """`work(setup(), item)` for each item, in order. `setup` runs once a worker.

    Both functions, the items and the results must survive pickling.
    """
    if len(items) < _WORTH_WORKERS or (os.cpu_count() or 1) == 1:
        tool = setup()
        yield from progress((work(tool, item) for item in items), label, len(items))
        return
    # Forking a process that holds model runtimes' threads can deadlock.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(None, context, _start_worker, (work, setup))
    try:
        # A batch at a time, so that a slow reader does not pile up results.
        batches = (items[start : start + 1024] for start in range(0, len(items), 1024))
        results = (result for batch in batches for result in pool.map(_run, batch, chunksize=8))
        yield from progress(results, label, len(items))
    finally:
        pool.shutdown(cancel_futures=True)


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a bar on standard error while it is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return _tracked(items, label, total, console)


def _tracked(
    items: Iterable[Item], label: str, total: int | None, console: Console
) -> Iterator[Item]:
    # Standard output is left alone unless it shares the terminal, since scripts read it.
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total, description=label)


def _start_worker(work: Callable[..., Any], setup: Callable[[], Any]) -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
    _worker.update(work=work, setup=setup)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and they would wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: object) -> Any:
    if "tool" not in _worker:  # Here and not at start-up, so that its errors reach the caller.
        _worker["tool"] = _worker["setup"]()
    return _worker["work"](_worker["tool"], item)
