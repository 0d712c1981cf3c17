"""Sharing work between the processes that `accelerate launch`, torchrun or mpirun starts.

The processes never talk to each other, so none can hang waiting for another.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from bplib.errors import InputError

Item = TypeVar("Item")

_LAUNCHERS = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
)


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    def of(self, items: Sequence[Item]) -> Sequence[Item]:
        """This process's part. Shard the whole list, and only then drop what is already done."""
        return items[self.index :: self.count]


def current_shard() -> Shard:
    for rank, size in _LAUNCHERS:
        if rank in os.environ and size in os.environ:
            index, count = os.environ[rank], os.environ[size]
            if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
                raise InputError(f"{rank}={index} and {size}={count} do not name a process.")
            return Shard(int(index), int(count))
    return Shard()
