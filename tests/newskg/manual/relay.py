"""`newskg` in the examples' shell. It hands its command and its streams to the test's process,
which has imported spaCy and torch already."""

import json
import os
import socket
import sys

with socket.socket(fileno=os.dup(int(os.environ["RELAY"]))) as test:
    command = json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)])  # noqa: PTH109
    socket.send_fds(test, [command.encode()], [0, 1, 2])
    sys.exit(int(test.recv(8)))
