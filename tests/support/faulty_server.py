"""Stand between the indexer and a real server, and misbehave: faulty_server.py FAULT ARGUMENT STARTS COMMAND...

STARTS is a file that gains a line each time this script starts. A fault ending in `-once` strikes only the
first start. ARGUMENT is how many questions to answer first, or for `poison` the name of the fatal file.
"""

import json
import os
import subprocess
import sys
import threading
import time

fault, argument, starts, *command = sys.argv[1:]
with open(starts, "a+") as log:
    first = log.tell() == 0
    print(os.getpid(), file=log)
fault = (fault.removesuffix("-once") if first else "none") if fault.endswith("-once") else fault
out, lock = sys.stdout.buffer, threading.Lock()


def messages(stream):
    length = 0
    while line := stream.readline():
        if line.lower().startswith(b"content-length"):
            length = int(line.split(b":")[1])
        elif not line.strip():
            yield stream.read(length)


def send(stream, body):
    stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    stream.flush()


def reply(body):
    with lock:
        send(out, body)


if fault == "daemon":
    helper = "import os, sys, time; print(os.getpid(), file=open(sys.argv[1], 'a'), flush=True); time.sleep(120)"
    subprocess.Popen([sys.executable, "-c", helper, starts], start_new_session=True)
if fault in ("silent", "daemon"):
    time.sleep(120)
if fault == "flood":
    sys.stderr.write("noise\n" * 2_000_000)
if fault == "junk":
    for _ in range(1000):
        out.write(b"not a header " * 1000)

server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
threading.Thread(target=lambda: [reply(body) for body in messages(server.stdout)], daemon=True).start()
asked, ballast, end = 0, [], 0
for body in messages(sys.stdin.buffer):
    message = json.loads(body)
    is_question = message.get("method") in ("textDocument/definition", "callHierarchy/outgoingCalls")
    asked += is_question
    due = is_question and (argument.encode() in body if fault.startswith("poison") else asked > int(argument))
    if due and fault in ("die", "poison"):
        print("the last words", file=sys.stderr, flush=True)
        os._exit(3)
    elif due and fault in ("empty", "malformed"):
        reply(json.dumps({"id": message["id"], "result": [{"uri": 1}] if fault == "malformed" else []}).encode())
    elif due and (fault == "cancel" or (fault == "busy" and time.monotonic() < (end := end or time.monotonic() + 5))):
        if fault == "busy":
            report = {"token": 1, "value": {"kind": "report"}}
            reply(json.dumps({"method": "$/progress", "params": report}).encode())
        reply(json.dumps({"id": message["id"], "error": {"code": -32801, "message": "content modified"}}).encode())
    elif due and fault == "garble":
        reply(b"{not json")
    elif due and fault == "bloat":
        ballast = ballast or [b"x" * (400 << 20)]
    elif not (due and fault in ("hang", "poison-hang")):
        send(server.stdin, body)
