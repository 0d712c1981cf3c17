"""This process's place among those that a launcher started, which decides its work and its GPU."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from bplib.errors import InputError

Item = TypeVar("Item")

# Rank, count and rank on this machine. srun comes last, since it often starts one of the others.
# Its count is the step's: SLURM_NTASKS is also set in a batch script, which is one process.
_LAUNCHERS = (
    ("RANK", "WORLD_SIZE", "LOCAL_RANK"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"),
)


@dataclass(frozen=True)
class Shard:
    """Processes never talk to each other, so none can hang waiting for another.

    `local` is its rank on this machine, or None if it has the machine's GPUs to itself.
    """

    index: int = 0
    count: int = 1
    local: int | None = None

    def of(self, items: Sequence[Item]) -> Sequence[Item]:
        """This process's part. Shard the whole list, and only then drop what is already done."""
        return items[self.index :: self.count]


def current_shard() -> Shard:
    for rank, size, local_rank in _LAUNCHERS:
        if rank in os.environ and size in os.environ:
            index, count = _number(rank), _number(size)
            if index >= count:
                raise InputError(f"{rank}={index} and {size}={count} do not name a process.")
            local = next(n for n in (local_rank, "SLURM_LOCALID", rank) if n in os.environ)
            return Shard(index, count, _number(local) if count > 1 else None)
    return Shard(local=_number("LOCAL_RANK") if "LOCAL_RANK" in os.environ else None)


def _number(variable: str) -> int:
    if not (value := os.environ[variable]).isdecimal():
        raise InputError(f"{variable}={value} is no rank or count of processes.")
    return int(value)
