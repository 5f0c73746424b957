"""Headless Chromium on local files, driven over its DevTools pipe with real clicks and keys."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

CHROMIUM = shutil.which("chromium") if os.name == "posix" else None
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def chromium():
    """A browser with one tab."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium listens on descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Tab(process)
            finally:
                process.terminate()


class Tab:
    def __init__(self, process):
        self.process, self.numbers, self.unread = process, count(1), b""
        self.session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1440)

    def resize(self, width, height=900):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)

    def call(self, method, **parameters):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self._receive()).get("id") != number:
            pass
        assert "result" in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has quit"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def heard(self, method):
        """The events of one kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    @property
    def complaints(self):
        """Exceptions, console messages, refusals and dialogues."""
        kinds = "Runtime.exceptionThrown Runtime.consoleAPICalled Log.entryAdded"
        return [event for kind in kinds.split() for event in self.heard(kind)]

    def open(self, path, fragment=""):
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri() + fragment)
        while not self.heard("Page.loadEventFired"):
            self._receive()
        self.value(NEXT_FRAME)

    def value(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"Array.from({found}, element => element.textContent)")

    def styles(self, selector, name):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"Array.from({found}, element => getComputedStyle(element).{name})")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        if kind == "mouseWheel":
            self.value(NEXT_FRAME)

    def drag(self, *points):
        """Press at the first point and release at the last. One point is a click."""
        self.mouse("mousePressed", *points[0], button="left", clickCount=1)
        for point in points[1:]:
            self.mouse("mouseMoved", *point, button="left", buttons=1)
        self.mouse("mouseReleased", *points[-1], button="left", clickCount=1)
        self.value(NEXT_FRAME)

    def click(self, selector):
        middle = f"""{{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: "nearest"}});
            const box = found.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2];
        }}"""
        self.drag(self.value(middle))

    def click_variable(self, name):
        place = self.value(f"variables.findIndex(variable => variable.name === {json.dumps(name)})")
        self.click(f'#scene [data-node="{place}"]')

    def click_arc(self, parent, child):
        middle = f"""{{
            const title = {json.dumps(f"{parent} → {child}")};
            const arc = drawnArcs.find(drawn => drawn.firstChild.textContent === title);
            const line = arc.querySelector(".line");
            const at = line.getPointAtLength(line.getTotalLength() / 2);
            const {{x, y}} = at.matrixTransform(line.getScreenCTM());
            [x, y];
        }}"""
        self.drag(self.value(middle))

    def search(self, text):
        self.click("#find")
        self.call("Input.insertText", text=text)

    def press(self, key):
        text = {"text": "\r"} if key == "Enter" else {}  # without it, no button is pressed
        code = {"windowsVirtualKeyCode": 9} if key == "Tab" else {}
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **text, **code)
        self.value(NEXT_FRAME)

    def go(self, steps):
        """Back, for -1, or forward."""
        self.value(f"new Promise(done => {{ onhashchange = () => done(); history.go({steps}); }})")

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
