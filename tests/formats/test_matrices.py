import pytest

from agsa.errors import AgsaError
from agsa.formats.matrices import read_latencies, read_load_traces
from format_samples import LATENCY


def test_gaps_in_a_latency_matrix_are_filled_and_counted(saved):
    latencies = read_latencies(saved(LATENCY))
    assert latencies.rtt_ms.tolist() == [[0, 20, 35], [20, 0, 50], [35, 50, 0]]
    assert [note[-1] for note in latencies.notes] == ["1", "1", "1"]


@pytest.mark.parametrize(
    "content",
    [
        "0 1.5 2\n1.5  0 3\n2 3 0\n",
        "Round trips, 3 hosts\n\n0,1.5,2\n1.5,0,3\n2,3,0\n",
        "0;1,5;2;\r\n1,5;0;3;\r\n2;3;0;\r\n",
        "0 1,5 2\n1,5 0 3\n2 3 0\n",
        ",1.5,2\n1.5,,3\n2,3,\n",
        "0,1.5,2\nNaN,0,3\n-1,,0\n",
        "host,a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n",
        ",0,1,2\n0,0.0,1.5,2.0\n1,1.5,0.0,3.0\n2,2.0,3.0,0.0\n",
    ],
)
def test_latency_matrices_as_people_save_them(saved, content):
    assert read_latencies(saved(content)).rtt_ms.tolist() == [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]


def test_a_latency_matrix_must_be_square(saved):
    with pytest.raises(AgsaError, match="line 2: this row has 2 values"):
        read_latencies(saved("0 1 2\n1 0\n2 3 0\n"))


def test_load_traces(saved):
    traces = read_load_traces([saved("cpu\n25\n100\n"), saved("0;50\n75;50\n12,5;50\n", "two.csv")])
    assert traces.free.tolist() == [[0.75, 0.01, 0.75], [1, 0.25, 0.875], [0.5, 0.5, 0.5]]
    assert len(traces.notes) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("5\n101\n", "line 2.*above 100"),
        ("5\n-1\n", "line 2.*negative"),
        ("0.25\n0.5\n", "percent, not fractions"),
        ("20,5\n30,1\n", "two traces or mark decimals"),
    ],
)
def test_load_trace_faults(saved, content, message):
    with pytest.raises(AgsaError, match=f"input.txt.*{message}"):
        read_load_traces([saved(content)])
