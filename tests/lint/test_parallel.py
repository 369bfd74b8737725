import os

from seqcli.lint import parallel


def process_ids(batch):
    return [os.getpid() for _ in batch]


def test_no_more_processes_start_than_the_system_can_wait_for(monkeypatch):
    monkeypatch.setattr(parallel, "MAX_JOBS", 1)
    sizes = [parallel.MAX_BATCH_BYTES] * 4
    assert list(parallel.map_batches(process_ids, range(4), sizes, 64)) == [os.getpid()] * 4
