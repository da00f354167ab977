"""Stand between the indexer and a real server, and report calls that no parser sees: inventing_server.py COMMAND...

The server reads each `//~` as three spaces, so to it the rest of that comment is code.
"""

import subprocess
import sys

server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
length = 0
while line := sys.stdin.buffer.readline():
    server.stdin.write(line)
    if line.lower().startswith(b"content-length"):
        length = int(line.split(b":")[1])
    elif not line.strip():
        server.stdin.write(sys.stdin.buffer.read(length).replace(b"//~", b"   "))
        server.stdin.flush()
