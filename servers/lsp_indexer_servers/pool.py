"""Run servers side by side on a thread of their own, behind a blocking interface."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any

from .client import Limits
from .launch import Launch
from .supervisor import AnyJob, Supervisor


class Pool:
    """At most `size` servers run at once. With `keep`, those that fit stay up for the next job."""

    def __init__(self, limits: Limits, size: int, *, keep: bool = False) -> None:
        self._limits = limits
        self._size = size
        self._keep = keep
        self._running: dict[Path, Supervisor] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="language-servers", daemon=True)
        self._thread.start()

    def _call(self, work: Coroutine[Any, Any, None]) -> None:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        try:
            while not done.wait(0.2):  # on Windows, a wait with no timeout ignores Ctrl-C
                pass
            future.result()
        finally:
            future.cancel()

    def _supervisor(self, launch: Launch) -> Supervisor:
        return self._running.setdefault(launch.private, Supervisor(launch, self._limits))

    def warm_up(self, launches: Sequence[Launch]) -> None:
        """Start servers now, so that they load while the caller does other work."""

        async def start() -> None:
            for launch in launches[: self._size]:
                self._supervisor(launch).warm_up()

        self._call(start())

    def run(self, jobs: Sequence[tuple[Launch, AnyJob]]) -> None:
        async def one(slots: asyncio.Semaphore, launch: Launch, job: AnyJob) -> None:
            async with slots:
                await self._supervisor(launch).run(job)
                if launch.is_extra or not self._keep or len(self._running) > max(self._size, 4):
                    await self._running.pop(launch.private).stop()

        async def every() -> None:
            slots = asyncio.Semaphore(self._size)
            await asyncio.gather(*(one(slots, launch, job) for launch, job in jobs))

        self._call(every())

    def stop_servers(self) -> None:
        async def stop() -> None:
            running, self._running = self._running, {}
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(
                *others, *(supervisor.stop() for supervisor in running.values()), return_exceptions=True
            )

        self._call(stop())

    def close(self) -> None:
        self.stop_servers()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
