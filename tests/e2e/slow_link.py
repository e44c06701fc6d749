"""slow_link.py BYTES_A_SECOND COMMAND...: runs the command on a terminal behind a slow link.

Like ssh, the link buffers without limit. At the end, the file `backlog` has the largest number of bytes that were waiting.
"""
import os
import pty
import select
import sys
import termios
import time
import tty
from pathlib import Path

size = termios.tcgetwinsize(0)
pid, far = pty.fork()
if not pid:
    termios.tcsetwinsize(0, size)
    os.execvp(sys.argv[2], sys.argv[2:])
tty.setraw(0)
waiting, most, sources = b"", 0, [0, far]
while waiting or far in sources:
    time.sleep(0.02)
    for source in select.select(sources, [], [], 0)[0]:
        try:
            data = os.read(source, 1 << 16)
            waiting += data if source == far else b""
            os.write(far, data if source != far else b"")
        except OSError:
            sources = []
    most = max(most, len(waiting))
    waiting = waiting[os.write(1, waiting[:int(sys.argv[1]) // 50]):]
Path("backlog").write_text(str(most))
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
