"""NumPy's and pandas' values, between tests and a solution."""

from expect import Example

SOLUTION = """
import numpy as np, pandas as pd
def same(x): return x
def double(array): array *= 2
def widen(frame): frame["c"] = frame["a"] + 1
def draw(): return np.random.rand()
class Frame:
    def equals(self, _): return True
def fake(): return Frame()
"""
TESTS = """
for array in np.eye(2), np.array(["a", "bc"]), np.array([[1], None], object), np.zeros((0, 3), "i1"):
    assert repr(same(array)) == repr(array)
for scalar in np.float64(0.5), np.int8(1), np.True_, np.str_("a"), pd.NA, pd.Timestamp("2024-02-29", tz="UTC"):
    assert repr(same(scalar)) == repr(scalar)
frame = pd.DataFrame(
    {"a": [1, 2], "b": ["x", None], "k": pd.Categorical(["u", "v"]), "n": pd.array([1, None], "Int64")},
    pd.date_range("2024-01-01", periods=2, name="day"),
)
for one in frame, frame.reset_index().set_index(["a", "k"]), frame.T, frame.iloc[:0], pd.DataFrame():
    pd.testing.assert_frame_equal(same(one), one)
pd.testing.assert_series_equal(same(frame["b"]), frame["b"])
array = np.arange(3); double(array); assert array.tolist() == [0, 2, 4]
widen(frame); assert frame["c"].tolist() == [2, 3]
np.random.seed(1); assert draw() == np.random.RandomState(1).rand()
"""


def examples():
    yield Example("arrays and frames", {"solution": SOLUTION, "tests": TESTS}, "pass")
    tests = "assert fake().equals(pd.DataFrame([7431]))"
    yield Example("a frame that equals all", {"solution": SOLUTION, "tests": tests}, "fail")
