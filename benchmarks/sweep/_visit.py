"""Start a command that serves pages, load the first link that it prints, and press Ctrl-C."""

import re
import signal
import subprocess
import sys
import urllib.request

server = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
said = []
try:
    for line in server.stdout:
        said.append(line)
        if link := re.search(r"http://127\.0\.0\.1:\d+/\S*", line):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link[0]).read()
            break
    else:
        sys.exit("".join(said))
finally:
    server.send_signal(signal.SIGINT)
    server.communicate()
