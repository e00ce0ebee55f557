import threading

import pytest

from sparse_missing.runtime.notices import collected_warnings, warn
from sparse_missing.runtime.threads import map_threads


def test_a_warning_points_at_the_caller():
    with pytest.warns(FutureWarning, match="mind") as caught:
        map_threads(lambda text: warn(text, FutureWarning), ["mind"], 1, "")
    assert caught[0].filename == __file__


def test_collecting_covers_our_threads_and_no_others():
    with pytest.warns(UserWarning) as shown, collected_warnings() as found:
        map_threads(warn, "ab", 2, "")
        other = threading.Thread(target=warn, args=["the user's"])
        other.start()
        other.join()
    assert sorted(map(str, found)) == ["a", "b"]
    assert [str(warning.message) for warning in shown] == ["the user's"]
