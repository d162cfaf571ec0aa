"""Keep BLAS to one thread where its matrices are tiny."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_users: list[Any] = []


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # only a loaded library is found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Its threads spin against ours, which makes L-BFGS-B several times slower.

    The setting belongs to the process, so it is restored when the last thread leaves.
    """
    with _lock:
        _users.append(_users[0] if _users else _libraries().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _users.pop()
            if not _users:
                limit.restore_original_limits()
