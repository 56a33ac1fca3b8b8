//! A private Kubernetes API server.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::server::{Server, free_ports};
use crate::{Env, env_of, tools};

const TOKEN: &str = "test";

/// An API server with its own etcd, stopped on drop.
///
/// It has no nodes and no controllers. So it stores objects and serves new types, but runs no pod,
/// and never finishes deleting a namespace.
pub struct Kubernetes {
    port: u16,
    _api: Server,
    _etcd: Server,
    _scratch: TempDir,
}

impl Kubernetes {
    /// Starts a server, which takes some seconds.
    pub fn start() -> Kubernetes {
        let scratch = TempDir::with_prefix("terrace-kube-").expect("a temporary directory");
        let (etcd_port, etcd) = on_a_free_port(|port| start_etcd(scratch.path(), port));
        let (port, api) = on_a_free_port(|port| start_api(scratch.path(), port, etcd_port));
        Kubernetes { port, _api: api, _etcd: etcd, _scratch: scratch }
    }

    /// The variables that point the kubernetes provider here, as an administrator.
    pub fn variables(&self) -> Env {
        env_of([
            ("KUBE_HOST", &format!("https://127.0.0.1:{}", self.port)),
            ("KUBE_TOKEN", TOKEN),
            ("KUBE_INSECURE", "true"),
        ])
    }
}

fn on_a_free_port(start: impl Fn(u16) -> Result<Server, String>) -> (u16, Server) {
    let mut failure = String::new();
    for _ in 0..5 {
        let [port] = free_ports();
        match start(port) {
            Ok(server) => return (port, server),
            Err(log) => failure = log,
        }
    }
    panic!("Kubernetes did not start:\n{failure}");
}

fn start_etcd(scratch: &Path, port: u16) -> Result<Server, String> {
    let dir = scratch.join(format!("etcd-{port}"));
    fs::create_dir_all(&dir).expect("a scratch directory");
    let mut command = Server::command(&tools::KUBERNETES.bin().join("etcd"), "KILL");
    command.current_dir(&dir).args([
        &format!("--listen-client-urls=http://127.0.0.1:{port}"),
        &format!("--advertise-client-urls=http://127.0.0.1:{port}"),
        "--listen-peer-urls=http://127.0.0.1:0",
        "--unsafe-no-fsync",
    ]);
    let mut server = Server::start(&mut command, &dir);
    server.wait_for(|log| log.find("ready to serve client requests")).map(|_| server)
}

fn start_api(scratch: &Path, port: u16, etcd_port: u16) -> Result<Server, String> {
    let users = format!("{TOKEN},admin,admin,system:masters\n");
    fs::write(scratch.join("users.csv"), users).expect("a scratch file");
    let mut command = Server::command(&tools::KUBERNETES.bin().join("kube-apiserver"), "KILL");
    command.current_dir(scratch).args([
        &format!("--etcd-servers=http://127.0.0.1:{etcd_port}"),
        &format!("--secure-port={port}"),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--token-auth-file=users.csv",
        // The server makes this key for its certificate before it needs one to sign tokens with.
        "--cert-dir=.",
        "--service-account-key-file=apiserver.key",
        "--service-account-signing-key-file=apiserver.key",
        "--service-account-issuer=https://127.0.0.1",
    ]);
    let mut server = Server::start(&mut command, scratch);
    // This is the last of the steps that follow its start.
    server.wait_for(|log| log.find("all system priority classes are created")).map(|_| server)
}
