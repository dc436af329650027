"""An executor on a Ray cluster, for `executor=`."""

import concurrent.futures
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

import ray

__all__ = ["Executor"]

_T = TypeVar("_T")


def _evaluate(function: Callable[..., _T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _T:
    return function(*args, **kwargs)


class Executor(concurrent.futures.Executor):
    """Runs each call as a task on the Ray cluster that this process has joined.

    `options` are those of `ray.remote`, such as `num_cpus=4` or `num_gpus=1` for each call. Ray
    does not repeat a task whose worker dies, because Saltus does so itself and counts the tries.
    """

    def __init__(self, **options: Any) -> None:
        if not ray.is_initialized():
            raise ValueError("call ray.init() first, so that this process has joined a cluster")
        self._task = ray.remote(**{"max_retries": 0, **options})(_evaluate)
        self._needs = {
            "CPU": options.get("num_cpus", 1),
            "GPU": options.get("num_gpus"),
            "memory": options.get("memory"),
            **(options.get("resources") or {}),
        }
        self._unfinished: set[Future[Any]] = set()
        self._open = True

    @property
    def _max_workers(self) -> int | None:
        """The tasks that fit on the cluster's nodes just now. The standard pools have this name."""
        needs = {name: amount for name, amount in self._needs.items() if amount}
        if not needs:
            return None
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        return sum(
            int(min(node.get(name, 0) / amount for name, amount in needs.items()) + 1e-9)
            for node in nodes
        )

    def submit(self, fn: Callable[..., _T], /, *args: Any, **kwargs: Any) -> Future[_T]:
        if not self._open:
            raise RuntimeError("this executor has been shut down")
        reference = self._task.remote(fn, args, kwargs)
        future: Future[_T] = Future()

        def pass_on(ended: Future[_T]) -> None:
            with suppress(InvalidStateError):  # It was cancelled.
                if (error := ended.exception()) is None:
                    future.set_result(ended.result())
                else:
                    future.set_exception(getattr(error, "cause", None) or error)

        def forget(_: Future[_T]) -> None:
            self._unfinished.discard(future)
            if future.cancelled():
                future.set_running_or_notify_cancel()
                ray.cancel(reference, force=True)

        self._unfinished.add(future)
        future.add_done_callback(forget)
        reference.future().add_done_callback(pass_on)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """It leaves the cluster running."""
        self._open = False
        unfinished = self._unfinished.copy()
        if cancel_futures:
            for future in unfinished:
                future.cancel()
        if wait:
            concurrent.futures.wait(unfinished)
