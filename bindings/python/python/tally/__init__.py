"""One-sided communication between the processes of a job, on NumPy arrays and PyTorch tensors."""

from tally._starting import (
    init,
    init_with_all_gather,
    init_with_id,
    init_with_mpi,
    init_with_store,
    init_with_torch,
)
from tally._tally import (
    Context,
    Counter,
    Lock,
    Mailbox,
    SymmetricArray,
    TallyError,
    Team,
    Trigger,
    World,
    __version__,
    unique_id,
)

__all__ = [
    "Context",
    "Counter",
    "Lock",
    "Mailbox",
    "SymmetricArray",
    "TallyError",
    "Team",
    "Trigger",
    "World",
    "__version__",
    "init",
    "init_with_all_gather",
    "init_with_id",
    "init_with_mpi",
    "init_with_store",
    "init_with_torch",
    "unique_id",
]
