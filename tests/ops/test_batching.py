import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from seqcli import SeqcliError, SeqcliWarning, ops

DATA = np.random.default_rng(0).normal(size=(5, 7, 2))
LENGTHS = np.array([5, 1, 2, 4, 3, 5, 2])
LSTM = {
    "params": np.linspace(-1, 1, 84),
    "hidden_size": 3,
    "sequence_length": LENGTHS,
    "cell": DATA[None, 0, :, :1].repeat(3, 2),
}


@pytest.mark.parametrize("operator", [ops.sequence_mask, ops.sequence_last, ops.sequence_reverse])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("lengths", [None, LENGTHS[:, None]])
def test_sliced_sequence_operator_is_the_whole_one(operator, axis, lengths):
    data = DATA.swapaxes(0, axis).astype(">f4")
    got = ops.run_sliced(operator, data, lengths, axis=axis, workload=[1, 2, 0.5])
    np.testing.assert_array_equal(got, operator(data, lengths, axis=axis), strict=True)


@pytest.mark.parametrize("seed", range(18))
def test_sliced_layer_is_the_whole_one(seed, random_layer, assert_all_close):
    case, layout = random_layer(seed, most=7), ("TNC", "NTC")[seed % 2]
    data, workload = case.data.swapaxes(0, seed % 2), [1, 2][: len(case.lengths)]
    got = ops.run_sliced(case.run, data, case.params, layout=layout, workload=workload, **case.options)
    want = case.run(data, case.params, layout=layout, **case.options)
    assert type(got) is type(want)
    assert_all_close(got, want)


def test_slices_go_to_the_given_executor_which_stays_open():
    class Recording(ThreadPoolExecutor):
        def submit(self, *args):
            futures.append(super().submit(*args))
            return futures[-1]

    futures, total = [], np.ones((7, 2))
    with Recording() as executor:
        for _ in range(2):
            ops.run_sliced(ops.sequence_last, DATA, workload=[1, 2], executor=executor, out=total, accumulate=True)
    assert [len(future.result()) for future in futures] == [2, 5, 2, 5]
    np.testing.assert_allclose(total, 1 + 2 * DATA[-1])


def test_messages_come_once_and_count_in_the_whole_batch():
    with pytest.warns(SeqcliWarning) as caught:
        ops.run_sliced(ops.sequence_mask, DATA.astype("f2"), LENGTHS + 99, value=1e9, workload=[1, 1])
    assert len(caught) == 2
    with pytest.raises(SeqcliError, match=r"sequence_length\[6\] is 9"):
        ops.run_sliced(ops.lstm, DATA, **LSTM | {"sequence_length": [1] * 6 + [9]}, workload=[1, 1])


def test_processes_take_weights_from_an_open_archive(tmp_path, random_layer, assert_all_close):
    case = random_layer(1, most=9)
    np.savez(tmp_path / "weights.npz", **case.params)
    spawn = multiprocessing.get_context("spawn")
    with np.load(tmp_path / "weights.npz") as archive, ProcessPoolExecutor(1, spawn) as executor:
        got = ops.run_sliced(case.run, case.data, archive, workload=[1, 1], executor=executor, **case.options)
    assert_all_close(got, case.run(case.data, case.params, **case.options))


@pytest.mark.peers
def test_local_dask_cluster(assert_all_close):
    from distributed import Client, LocalCluster

    private = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster, Client(cluster) as client:
        got = ops.run_sliced(ops.lstm, DATA, **LSTM, workload=[1, 2], executor=client.get_executor())
    assert_all_close(got, ops.lstm(DATA, **LSTM))


@pytest.mark.parametrize(
    "workload", [[], [0, 0], [2, -1], [1, np.nan], [1, np.inf], "11", 2, [1e308, 1e308], [10**400, 1]]
)
def test_bad_workload_is_refused(workload):
    with pytest.raises(SeqcliError, match="workload"):
        ops.decide_slices({"data": ((8,), "N")}, workload)


def test_operator_without_a_batch_axis_is_refused():
    with pytest.raises(SeqcliError, match="pick cannot run in slices"):
        ops.run_sliced(ops.pick, DATA, LENGTHS, workload=[1])
