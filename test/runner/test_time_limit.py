import sys

import pytest

from dgr_runner.time_limit import TooLong, within

ENDLESS = "with within(0.01):\n    {}"


@pytest.mark.parametrize("body", ["while True: pass", "__import__('time').sleep(60)"])
def test_a_call_is_ended_even_where_the_runner_is_installed_among_the_libraries(body):
    with pytest.raises(TooLong):
        exec(compile(ENDLESS.format(body), f"{sys.prefix}/runner.py", "exec"), {"within": within})


def test_a_library_is_imported_to_its_end():
    library = "import time\nend = time.process_time() + 0.05\nwhile time.process_time() < end: pass\ndone = True"
    scope = {}
    with pytest.raises(TooLong), within(0.01):
        exec(compile(library, f"{sys.prefix}/library.py", "exec"), scope)
        while True:
            pass
    assert scope["done"]
