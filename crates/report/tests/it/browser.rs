//! Headless Chromium, driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use terrace_testkit::{Repo, tools};

/// With these, the browser asks nothing of any host.
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
                     --disable-background-networking --disable-component-update --disable-sync \
                     --disable-dev-shm-usage --window-size=1400,1200";

pub(crate) struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    events: Vec<Value>,
    files: Repo,
}

impl Browser {
    /// Opens a page from a file, and waits until it has loaded.
    pub(crate) fn open(html: &str) -> Self {
        let files = Repo::with(&[("plan.html", html)]);
        let chromium =
            tools::chromium().expect("Chromium is not installed: run `cargo xtask tools`");
        let mut command = files.command("sh", ".");
        // The pipe is on descriptors 3 and 4. As root, Chromium starts only without its sandbox.
        let start =
            r#"[ "$(id -u)" != 0 ] || set -- "$@" --no-sandbox; exec "$@" 3<&0 4>&1 >log 2>&1"#;
        command.args(["-c", start, "sh"]).arg(chromium).args(FLAGS.split_whitespace());
        command.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=profile"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let url = format!("file://{}/plan.html", files.path().display());
        let mut browser =
            Self { child, answers, session: Value::Null, calls: 0, events: Vec::new(), files };

        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({ "url": url }));
        browser.eval("new Promise((done) => document.readyState == 'complete' ? done() : addEventListener('load', () => done()))");
        browser
    }

    /// The value of an expression, in which `$$` gives the elements that match a selector.
    #[track_caller]
    pub(crate) fn eval(&mut self, expression: &str) -> Value {
        let expression = format!(
            "(($$) => {expression})((selector) => [...document.querySelectorAll(selector)])"
        );
        let asked =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.call("Runtime.evaluate", asked);
        assert!(answer["exceptionDetails"].is_null(), "{answer:#}");
        answer["result"]["value"].take()
    }

    /// The texts of the matching elements that can be seen.
    pub(crate) fn seen(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!(
            "$$({selector:?}).filter((it) => it.checkVisibility()).map((it) => it.textContent)"
        ));
        serde_json::from_value(texts).unwrap()
    }

    /// Moves the mouse to an element, and clicks.
    pub(crate) fn click(&mut self, selector: &str) {
        let point = self.hover(selector);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub(crate) fn hover(&mut self, selector: &str) -> Value {
        let point = self.eval(&format!(
            "{{ const [it] = $$({selector:?}); it.scrollIntoView({{ block: 'center' }});
                const box = it.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]; }}"
        ));
        self.call(
            "Input.dispatchMouseEvent",
            json!({ "type": "mouseMoved", "x": point[0], "y": point[1] }),
        );
        point
    }

    /// Types over what the search box holds.
    pub(crate) fn search(&mut self, text: &str) {
        self.eval("$$('#search').forEach((box) => { box.focus(); box.select(); })");
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Saves what the window shows in Cargo's directory for the files of tests.
    pub(crate) fn screenshot(&mut self, name: &str) {
        let shot = self.call("Page.captureScreenshot", json!({}));
        let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
        std::fs::write(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), png).unwrap();
    }

    /// Checks that the page asked for nothing but itself, and met no error or breach of its policy.
    #[track_caller]
    pub(crate) fn assert_quiet(&mut self) {
        self.eval("0");
        let named = |method: &'static str| {
            self.events.iter().filter(move |event| event["method"] == method)
        };
        assert_eq!(named("Network.requestWillBeSent").count(), 1);
        let errors: Vec<_> =
            named("Log.entryAdded").chain(named("Runtime.exceptionThrown")).collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium ended:\n{}", self.files.read("log"));
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe first, and at that the browser ends.
        let _ = self.child.wait();
    }
}
