"""A process's share of the work and its GPU, with the GPUs mocked."""

import pytest
import torch

from bplib.errors import InputError, UnavailableError
from bplib.models.hf import loading
from bplib.models.launcher import current_shard

SRUN = {"SLURM_PROCID": 5, "SLURM_STEP_NUM_TASKS": 8, "SLURM_LOCALID": 1}
OPEN_MPI = {"OMPI_COMM_WORLD_RANK": 6, "OMPI_COMM_WORLD_SIZE": 8, "OMPI_COMM_WORLD_LOCAL_RANK": 2}


@pytest.mark.parametrize(
    ("variables", "place", "device"),
    [
        ({}, (0, 1), "auto"),
        ({"RANK": 7, "WORLD_SIZE": 16, "LOCAL_RANK": 3} | SRUN, (7, 16), "cuda:3"),
        (OPEN_MPI, (6, 8), "cuda:2"),
        ({"PMI_RANK": 3, "PMI_SIZE": 4, "MPI_LOCALRANKID": 1}, (3, 4), "cuda:1"),
        (SRUN, (5, 8), "cuda:1"),
        ({"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 1, "SLURM_LOCALID": 0}, (0, 1), "auto"),
        # A batch script, which is one process however many tasks it asked for.
        ({"SLURM_PROCID": 0, "SLURM_NTASKS": 8, "SLURM_LOCALID": 0}, (0, 1), "auto"),
    ],
)
def test_each_launcher(monkeypatch, variables, place, device):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    assert (current_shard().index, current_shard().count) == place
    assert loading.placement("auto", "float32")[0] == device


@pytest.mark.parametrize("rank", ["2", "-1", "first"])
def test_a_rank_that_names_no_process(monkeypatch, rank):
    monkeypatch.setenv("RANK", rank)
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(InputError, match=f"RANK={rank}"):
        current_shard()


def test_a_gpu_beside_a_cpu_build_stops_with_the_remedy(monkeypatch, tmp_path):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(loading, "_DEVICES", tmp_path)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.raises(UnavailableError, match="CONDA_OVERRIDE_CUDA"):
        loading.placement("auto", "auto")
    assert loading.placement("cpu", "auto") == ("cpu", "float32")
