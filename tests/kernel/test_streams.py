import numpy as np
from scipy import stats

from agsa.kernel.keys import stream_keys, uniforms, word_at
from agsa.kernel.streams import Random, uniform_at


def test_words_are_splitmix64():
    # The reference implementation's first outputs for the seed 1234567.
    words = word_at(np.array([1234567], np.uint64), np.arange(3))
    assert words.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_compiled_and_numpy_draws_agree():
    keys = stream_keys(7, "sizes", np.arange(4))
    expected = [[uniform_at(key, k) for k in range(5)] for key in keys.view(np.int64)]
    assert uniforms(keys, 5).tolist() == expected


def test_draws_follow_their_distributions():
    random = Random(key=3)
    assert stats.kstest([random.normal() for _ in range(4000)], "norm").pvalue > 0.01
    assert stats.kstest([random.exponential(1.0) for _ in range(4000)], "expon").pvalue > 0.01
