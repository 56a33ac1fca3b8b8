//! A private consul.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{Server, free_ports};
use crate::tools;

/// A server with no keys, stopped on drop.
pub struct Consul {
    address: String,
    agent: ureq::Agent,
    _server: Server,
    _scratch: TempDir,
}

impl Consul {
    /// Starts a server, which takes about a second.
    pub fn start() -> Consul {
        let scratch = TempDir::with_prefix("terrace-consul-").expect("a temporary directory");
        // consul cannot pick its ports itself, and another process may take one picked here.
        let mut failure = String::new();
        for _ in 0..5 {
            let [http, server, serf] = free_ports();
            let settings = format!(
                "disable_update_check = true\n\
                 connect {{ enabled = false }}\n\
                 ports {{ http = {http}, server = {server}, serf_lan = {serf}, \
                 serf_wan = -1, dns = -1, grpc = -1 }}"
            );
            let mut command = Server::command(&tools::CONSUL.bin().join("consul"), "KILL");
            command.args(["agent", "-dev", "-node=test", "-bind=127.0.0.1", "-client=127.0.0.1"]);
            command.args(["-hcl", &settings]).current_dir(&scratch);
            let mut server = Server::start(&mut command, scratch.path());
            // A lock needs a session, and a session needs a node that is known to be healthy.
            match server
                .wait_for(|log| log.find("marking health alive").and(log.find("Synced node")))
            {
                Ok(_) => {
                    let config = ureq::Agent::config_builder().http_status_as_error(false);
                    return Consul {
                        address: format!("127.0.0.1:{http}"),
                        agent: config.proxy(None).build().into(),
                        _server: server,
                        _scratch: scratch,
                    };
                }
                Err(log) => failure = log,
            }
        }
        panic!("consul did not start:\n{failure}");
    }

    /// The options of a `consul` backend whose state is the key `path`.
    pub fn config(&self, path: &str) -> Value {
        json!({"address": self.address, "scheme": "http", "path": path})
    }

    /// All keys, in order. A lock is two keys below that of its state.
    pub fn keys(&self) -> Vec<String> {
        let url = format!("http://{}/v1/kv/?keys", self.address);
        let mut response = self.agent.get(url).call().expect("consul answers");
        if response.status() == 404 {
            return Vec::new();
        }
        let body = response.body_mut().read_to_vec().expect("consul answers in full");
        serde_json::from_slice(&body).expect("a list of keys")
    }
}
