"""slow_link.py BYTES_A_SECOND COMMAND...: runs the command on a terminal behind a slow link.

Like ssh, the link buffers without limit. lanetop ends each update of the screen with a request for an acknowledgement. At the
end, the file `link.json` has the size of each update, and the most updates and bytes that were waiting at one time.
"""
import json
import os
import pty
import select
import sys
import termios
import time
import tty
from pathlib import Path

END_OF_UPDATE = b"\033[5n"

size = termios.tcgetwinsize(0)
pid, far = pty.fork()
if not pid:
    termios.tcsetwinsize(0, size)
    os.execvp(sys.argv[2], sys.argv[2:])
tty.setraw(0)
received, sent, sources = b"", 0, [0, far]
most_bytes = most_updates = 0
while sent < len(received) or far in sources:
    time.sleep(0.02)
    for source in select.select(sources, [], [], 0)[0]:
        try:
            data = os.read(source, 1 << 16)
            received += data if source == far else b""
            os.write(far, data if source != far else b"")
        except OSError:
            sources = []
    most_bytes = max(most_bytes, len(received) - sent)
    most_updates = max(most_updates, received.count(END_OF_UPDATE, sent))
    sent += os.write(1, received[sent:sent + int(sys.argv[1]) // 50])
sizes = [len(update) + len(END_OF_UPDATE) for update in received.split(END_OF_UPDATE)]
Path("link.json").write_text(json.dumps({"sizes": sizes, "most_updates": most_updates, "most_bytes": most_bytes}))
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
