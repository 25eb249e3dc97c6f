"""SciPy's optimisers wake BLAS threads for tiny matrices, which on a busy machine makes them several times slower."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """This also keeps long sums, and so the weights, the same on any number of cores."""
    import scipy.linalg  # noqa: F401 (a limit reaches only the libraries that are loaded)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield
