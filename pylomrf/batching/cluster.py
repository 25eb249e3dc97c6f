"""Workers on a Dask cluster."""

import logging
import time
import warnings
from concurrent.futures import CancelledError

from pylomrf import progress
from pylomrf.batching import job
from pylomrf.errors import InputError, PylomrfError, Source

CONNECT_SECONDS = 10
FILES_PER_THREAD = 3  # in flight, so that a worker has its next file before its last reply has arrived
RECOUNT_SECONDS = 1.0

_client_log = logging.getLogger("distributed.client")  # it reports retries and a lost scheduler, with tracebacks


class ClusterWorkers:
    """Each task carries the whole job, so a worker may join or leave at any time."""

    def __init__(self, address: str, most: int):
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask; install pylomrf with its extra, as 'pylomrf[cluster]'") from None
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._most, self._version = address, most, job.version()
        self._threads, self._counted = -1, -RECOUNT_SECONDS
        # Dask advises scattering large data, but scattered data is lost with the worker that holds it.
        warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
        self._log_level = _client_log.level
        _client_log.setLevel(logging.CRITICAL)

    def capacity(self) -> int:
        if time.monotonic() >= self._counted + RECOUNT_SECONDS:
            try:
                threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError, AttributeError, CancelledError):
                raise self._disconnected() from None
            if not threads and self._threads:
                progress.notice(f"Waiting for a worker to join {self._address}")
            self._threads, self._counted = threads, time.monotonic()
        return min(max(self._threads, 1) * FILES_PER_THREAD, self._most)

    def answer(self, packed: bytes, source: Source) -> job.Reply:
        from distributed import KilledWorker

        try:
            return self._client.submit(_answer, self._version, packed, source, pure=False).result()
        except KilledWorker as error:
            raise job.WorkerLostError(f"last at {error.last_worker.address}") from None
        except PylomrfError:
            raise
        except Exception as error:
            if self._client.status != "running" or isinstance(error, CancelledError):
                raise self._disconnected() from None
            advice = f"its scheduler and workers all need pylomrf {self._version}"
            raise PylomrfError(f"the cluster cannot run the job ({error!r}); {advice}") from None

    def close(self) -> None:
        self._client.close()
        _client_log.setLevel(self._log_level)

    def _disconnected(self) -> PylomrfError:
        return PylomrfError(f"lost the connection to the Dask scheduler at {self._address}")


def _answer(version: str, packed: bytes, source: Source) -> job.Reply:
    if job.version() != version:
        raise PylomrfError(f"a worker has pylomrf {job.version()} and this is {version}; install the same on all")
    return job.answer(packed, source)
