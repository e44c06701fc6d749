"""Headless Chromium, driven through its debugging pipe with real mouse and key events."""
import base64
import json
import os

from harness import wait_for

AS_ROOT = "" if os.geteuid() else "--no-sandbox"  # Chromium does not start as root with its sandbox.
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, kit, page, ready="#crumbs button", fragment="", width=None):
        self.process = kit.start("sh", "-c", f"exec chromium --headless {AS_ROOT} --disable-gpu --disable-dev-shm-usage "
                                 "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
                                 "--window-size=1300,1500 --user-data-dir=profile --remote-debugging-pipe "
                                 "3<&0 4>&1 </dev/null >/dev/null 2>&1", stdin=-1)
        self.events, self.unread, self.calls, self.session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self.call(domain + ".enable")
        if width:
            self.set_width(width)
        self.call("Page.navigate", url=page.as_uri() + fragment)
        wait_for(lambda: self.texts(ready) or not fragment and self.problems(), "the page")

    def call(self, method, **parameters):
        self.calls += 1
        self.process.stdin.write(json.dumps({"id": self.calls, "method": method, "params": parameters,
                                             **self.session}).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                data = self.process.stdout.read1()
                assert data, "Chromium has ended"
                self.unread += data
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == self.calls:
                return message["result"]
            self.events.append(message)

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.wait()

    def set_width(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)

    def set_theme(self, theme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def save_picture(self, path, height):
        clip = {"x": 0, "y": 0, "width": self.evaluate("innerWidth"), "height": height, "scale": 1}
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
        path.write_bytes(base64.b64decode(picture["data"]))

    def problems(self):
        """Errors, console output, and requests for anything but the page."""
        return [event for event in self.events if event["method"] in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                                                      "Log.entryAdded")
                or event["method"] == "Network.requestWillBeSent" and event["params"]["type"] != "Document"]

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(element => element.textContent)")

    def box(self, selector, text=""):
        return self.evaluate(f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find(e => e.textContent.startsWith({json.dumps(text)}));
            element.scrollIntoView({{block: "center"}});
            element.getBoundingClientRect().toJSON() }}""")

    def drag(self, selector, start, end, text=""):
        box = self.box(selector, text)
        for kind, share in [("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)]:
            self.call("Input.dispatchMouseEvent", type=kind, x=box["x"] + share * box["width"], y=box["y"] + box["height"] / 2,
                      button="left", buttons=int(kind != "mouseReleased"), clickCount=1)

    def click(self, selector, text=""):
        self.drag(selector, 0.5, 0.5, text)

    def type(self, selector, text):
        self.click(selector)
        self.call("Input.insertText", text=text)

    def touch(self, selector, start=0.5, end=0.5, text=""):
        """A tap, or a swipe from one share of the element's width to another."""
        box = self.box(selector, text)
        places = [start + (end - start) * step / 4 for step in range(5 if end != start else 1)]
        for index, share in enumerate(places):
            point = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
            self.call("Input.dispatchTouchEvent", type="touchMove" if index else "touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys):
        for key in keys:
            text, code = "\r" if key == "Enter" else key * (len(key) == 1), KEY_CODES.get(key, 0)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def focused(self):
        return self.evaluate("document.activeElement.textContent")

    def tab_to(self, selector, text=""):
        """Presses Tab, or Shift-Tab if the element comes earlier, until the element has the focus."""
        for _ in range(100):
            place = self.evaluate(f"""{{
                const wanted = [...document.querySelectorAll({json.dumps(selector)})]
                    .find(e => e.tabIndex >= 0 && e.textContent.startsWith({json.dumps(text)}));
                document.activeElement.compareDocumentPosition(wanted) }}""")
            if not place:
                return
            self.call("Input.dispatchKeyEvent", type="rawKeyDown", key="Tab", windowsVirtualKeyCode=9,
                      modifiers=8 * (place & 2 > 0))
        raise AssertionError(f"Tab does not reach {selector} {text}")
