"""Usage: work.py MODE SECONDS. Prints how long each of its functions ran, as JSON on standard error."""
import ctypes
import json
import os
import random
import sys
import threading
import time


def spin(rounds):
    value = 1
    for number in range(rounds):
        value = (value * 31 + number) % 1000003  # the hot line
    return value


class Shop:
    def sixty(self, size):
        spin(6 * size)


def thirty(size):
    spin(3 * size)


def ten(size):
    spin(size)


def shares():
    parts = {"sixty": Shop().sixty, "thirty": thirty, "ten": ten}
    spent = dict.fromkeys(parts, 0)
    while time.monotonic() < END:
        size = random.randrange(80000, 160000)  # A cycle of a fixed length could fit the sampling period.
        for name, part in parts.items():
            before = time.thread_time()
            part(size)  # the calling line
            spent[name] += time.thread_time() - before
    print(json.dumps(spent), file=sys.stderr)


def compare(left, right):
    return spin(300) % 3 - 1


def callback():
    """The C library calls back into Python."""
    numbers = (ctypes.c_int * 50)()
    function = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    while time.monotonic() < END:
        ctypes.CDLL(None).qsort(numbers, len(numbers), 4, function)


def compute():
    while time.monotonic() < END:
        spin(1000)


def nap():
    time.sleep(END - time.monotonic())


def lock():
    threads = [threading.Thread(target=function) for function in (compute, compute, compute, compute, nap)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def fork():
    if os.fork():
        os.wait()
    else:
        compute()


def run_even(function):
    function()


def run_odd(function):
    function()


def replace():
    """Each function is freed before the next is made, which then gets its addresses."""
    while time.monotonic() < END:
        for name, caller in (("even", run_even), ("odds", run_odd)):
            names = {"spin": spin}
            exec(compile("def made_{}():\n spin(20000)".format(name), "<made>", "exec"), names)
            caller(names.pop("made_" + name))


def größe_测试():
    compute()


def garbage():
    import gc
    kept = [[number] for number in range(300000)]
    while time.monotonic() < END:
        before = time.thread_time()
        gc.collect()
        SPENT.append(time.thread_time() - before)
        spin(len(kept) // 3)
    print(json.dumps({"gc": sum(SPENT)}), file=sys.stderr)


def interruptions(depth=15):
    """Prints the share of the time after the first second that lay in gaps between two readings of the clock."""
    if depth:
        return interruptions(depth - 1)
    warm = time.monotonic() + 1
    while time.monotonic() < warm:
        pass
    first = last = time.monotonic()
    lost = 0
    while last < END:
        now = time.monotonic()
        lost += now - last if now - last > 2e-6 else 0
        last = now
    print(json.dumps({"lost": lost / (last - first)}), file=sys.stderr)


def main():
    print("ready", flush=True)
    globals()[sys.argv[1]]()


SPENT = []
END = time.monotonic() + float(sys.argv[2])
main()
