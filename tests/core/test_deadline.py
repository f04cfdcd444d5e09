import time

from webseek.core.deadline import Deadline


def test_a_step_never_outlasts_the_whole(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 104.0)
    whole = Deadline(10, began=100)
    assert (whole.left(), whole.elapsed_ms(), whole.elapsed_ms(100.25)) == (6, 4000, 250)
    assert (whole.within(2).at, whole.within(60).at) == (106, 110)
    assert Deadline(1, began=100).within(2).left() == -3
