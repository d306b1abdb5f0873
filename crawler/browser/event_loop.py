"""An event loop in a separate thread, for Playwright.

On Windows, Playwright needs a proactor loop to start its driver, and Scrapy needs a selector loop.
`asyncio.EventLoop` is the proactor loop there. The thread is used on every platform, so that the
same code is tested everywhere.
"""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any


class EventLoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.EventLoop()
        threading.Thread(target=self._run_loop, name="browser", daemon=True).start()

    def _run_loop(self) -> None:
        self._loop.run_forever()
        self._loop.close()

    async def run_coroutine[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run `coroutine` in the thread. Cancelling the caller cancels it too."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))

    def stop_loop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
