"""Headless Chromium, driven through its debugging pipe with real mouse and key events."""
import json

from harness import wait_for


class Browser:
    def __init__(self, kit, page, ready="#crumbs button", fragment=""):
        self.process = kit.start("sh", "-c", "exec chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
                                 "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
                                 "--window-size=1300,1500 --user-data-dir=profile --remote-debugging-pipe "
                                 "3<&0 4>&1 </dev/null >/dev/null 2>&1", stdin=-1)
        self.events, self.unread, self.calls, self.session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self.call(domain + ".enable")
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

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=key if kind == "keyDown" else "")
