import platform
import subprocess
import sys

import pytest

from longwatch.server import _serve
from support.serving import scripted_server

PROGRAM = """
import gc, sys, weakref
from longwatch.server._serve import collect_garbage_sooner

class Peer:
    def __init__(self):
        self.parts = [[self] for _ in range(1000)]

model = [[] for _ in range(2_000_000)]
gc.collect()
if sys.argv[1] == "sooner":
    collect_garbage_sooner()
closed = weakref.WeakSet()
for _ in range(300):
    closed.add(peer := Peer())
    gc.collect(1)  # a session outlives the young collections
print(len(closed))
"""


def uncollected_peers(mode):
    return int(subprocess.run([sys.executable, "-c", PROGRAM, mode], capture_output=True, check=True).stdout)


@pytest.mark.slow
def test_closed_sessions_do_not_pile_up_behind_the_models_objects():
    assert uncollected_peers("sooner") < uncollected_peers("default") / 5


THREADS = """
import sys, threading, psutil
from longwatch.server._serve import share_one_heap

if sys.argv[1] == "shared":
    share_one_heap()
bytearray(16 << 20)  # after a large block, glibc keeps smaller ones in its heaps
before, all_hold = psutil.Process().memory_info().rss, threading.Barrier(8)

def session():
    picture = b"x" * (8 << 20)
    all_hold.wait()

threads = [threading.Thread(target=session) for _ in range(8)]
for step in (threading.Thread.start, threading.Thread.join):
    for thread in threads:
        step(thread)
psutil.heap_trim()
print((psutil.Process().memory_info().rss - before) >> 20)
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's heaps")
def test_what_ended_threads_have_freed_is_given_back():
    shared, default = (
        int(subprocess.check_output([sys.executable, "-c", THREADS, mode])) for mode in ("shared", "default")
    )
    assert shared < 8 < default


def test_a_server_asks_for_that_once():
    with scripted_server():
        _serve.collect_garbage_sooner.assert_called_once()
