"""Writes its own stack to descriptor 9 from many kinds of places: a line of JSON for each write."""
import asyncio
import ctypes
import json
import os
import signal
import sys
import threading


def stack():
    frames, frame = [], sys._getframe(1)
    while frame:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return json.dumps(frames).encode() + b"\n"


def tell(*_):
    return os.write(9, stack()) * 0


class Thing:
    def __init__(self):
        tell()

    def __del__(self):
        tell()


def generator():
    yield tell()
    yield from map(tell, [1])


async def coroutine():
    await asyncio.sleep(0)
    tell()


def recurse(depth):
    return recurse(depth - 1) if depth else tell()


def in_callback():
    libc = ctypes.CDLL(None)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(tell)
    libc.qsort((ctypes.c_int * 2)(), 2, 4, compare)


def lines_that_go_back():
    for _ in range(2):
        try:
            max(
                tell(),
                tell(),
            )
            raise KeyError
        except KeyError:
            tell()
        finally:
            tell()


def hot():
    for _ in range(100):  # The interpreter specialises what runs often.
        Thing()
        recurse(2)


def in_threads():
    def work():
        barrier.wait()
        hot()

    barrier = threading.Barrier(3)
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_child():
    if not os.fork():
        recurse(3)
        os._exit(0)
    os.wait()


def run(source, name):
    exec(compile(source, name, "exec"), {"tell": tell})


tell()
list(generator())
asyncio.run(coroutine())
recurse(300)
in_callback()
lines_that_go_back()
hot()
in_child()
signal.signal(signal.SIGUSR1, tell)
signal.raise_signal(signal.SIGUSR1)
for letter in "aéλ𠀀":  # Strings have one, two or four bytes a character.
    run(f"def {letter}(): tell()\n{letter}()", f"/{letter}.py")
for number in range(20):  # Each code object is likely to get the address of the last.
    run("\n" * number + "tell()", f"/made-{number:02}.py")
run("x = 1\n" * 3000 + "\n" * 5000 + "x = [" + "x, " * 500 + "tell()]", "/long.py")
in_threads()
