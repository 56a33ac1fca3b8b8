//! The caches of providers and modules, what pins them, and `lock`.

mod lock;
mod modules;
mod providers;

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use terrace_testkit::{Engine, Repo, tools};

use crate::harness::{Site, published};

const LOCK: &str = ".terraform.lock.hcl";
const NULL: &str = "resource \"null_resource\" \"it\" {}\n";

/// Sources of providers and modules, and a cache, for any number of checkouts.
///
/// Each build of the `null` provider notes its name when it starts, and the engine notes what it
/// downloads.
struct Supply {
    engine: Engine,
    files: Repo,
    /// The real provider's program.
    real: PathBuf,
    platform: String,
}

impl Supply {
    fn new(engine: Engine) -> Self {
        let only = |dir: &Path| fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
        let null =
            tools::PROVIDERS.installed().join("plugins/registry.opentofu.org/hashicorp/null");
        let package = only(&only(&null));
        let platform = package.file_name().unwrap().to_str().unwrap().to_owned();
        let supply = Self { engine, files: Repo::new(), real: only(&package), platform };
        let (top, real) = (supply.files.path().display(), engine.path().display().to_string());
        supply.files.write_script(
            format!("bin/{}", engine.name()),
            &format!(
                r#"#!/bin/sh
case $1 in init|get) ;; *) exec "{real}" "$@" ;; esac
[ ! -e "{top}/before-$1" ] || sh "{top}/before-$1"
said=$("{real}" "$@"); status=$?
printf '%s\n' "$said" | tee -a "{top}/said"
exit $status
"#
            ),
        );
        let mirror = format!("filesystem_mirror {{\n path = \"{top}/mirror\"\n}}");
        supply.files.write("cli.tfrc", format!("provider_installation {{\n{mirror}\n}}\n"));
        supply.release("1.0.0");
        supply
    }

    fn path(&self, name: &str) -> String {
        self.files.path().join(name).display().to_string()
    }

    fn address(&self) -> &'static str {
        match self.engine {
            Engine::Tofu => "registry.opentofu.org/hashicorp/null",
            Engine::Terraform => "registry.terraform.io/hashicorp/null",
        }
    }

    fn release(&self, version: &str) -> PathBuf {
        self.build(&self.files.path().join("mirror"), version, &self.platform, version)
    }

    /// Packs a build into a mirror. The engine would only link to one that is unpacked.
    fn build(&self, mirror: &Path, version: &str, platform: &str, name: &str) -> PathBuf {
        let (started, real) = (self.path("started"), self.real.display());
        let script = format!("#!/bin/sh\necho {name} >>\"{started}\"\nexec \"{real}\" \"$@\"\n");
        self.files.write_script("terraform-provider-null", &script);
        let dir = mirror.join(self.address());
        fs::create_dir_all(&dir).unwrap();
        let archive = dir.join(format!("terraform-provider-null_{version}_{platform}.zip"));
        let args = ["-m", "zipfile", "-c", archive.to_str().unwrap(), "terraform-provider-null"];
        self.files.run(tools::MOTO.bin().join("python"), ".", &args).success();
        archive
    }

    fn sha256(&self, file: &Path) -> String {
        self.files.run("sha256sum", ".", &[file.to_str().unwrap()]).success().stdout[..64]
            .to_owned()
    }

    fn checkout(&self, files: &[(&str, &str)]) -> Site {
        let mut site = Site::new(self.engine, files);
        site.put_on_path(&self.files.path().join("bin"));
        site.env.insert("TF_CLI_CONFIG_FILE".into(), self.path("cli.tfrc"));
        site.env.insert("TERRACE_CACHE_DIR".into(), self.path("cache"));
        site.env.insert("HTTPS_PROXY".into(), "http://127.0.0.1:9".into());
        site
    }

    fn take(&self, name: &str) -> String {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        self.files.write(name, "");
        text
    }

    /// How many providers and modules the engines have downloaded since the last call.
    fn downloads(&self) -> usize {
        let is_download =
            |line: &&str| line.starts_with("- Installing") || line.starts_with("Downloading");
        self.take("said").lines().filter(is_download).count()
    }

    /// The builds that have started since the last call.
    fn started(&self) -> String {
        let text = self.take("started");
        text.lines().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
    }

    /// The builds that a command starts, and how many downloads it makes.
    #[track_caller]
    fn uses(&self, site: &Site, line: &str) -> (String, usize) {
        self.started();
        self.downloads();
        site.expect(0, line);
        (self.started(), self.downloads())
    }

    fn stored(&self, kind: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.files.path().join("cache").join(kind)).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        paths.filter(|path| path.is_dir() && !path.ends_with("index")).collect()
    }

    /// Serves the files under `www` as a registry of the given host, until the tests end.
    fn serve_registry(&self, host: &str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let www = self.path("www");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let (status, body) =
                    fs::read(format!("{www}{path}")).map_or((404, Vec::new()), |body| (200, body));
                let mut header = "Content-Type: application/json".to_owned();
                if path.ends_with("/download") {
                    header = format!("X-Terraform-Get: {}", String::from_utf8_lossy(&body));
                }
                let body = if path.ends_with("/download") { Vec::new() } else { body };
                let status = if status == 200 && body.is_empty() { 204 } else { status };
                let length = body.len();
                let head = format!(
                    "HTTP/1.1 {status} -\r\n{header}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        let services = format!("\"modules.v1\" = \"{url}/m/\"\n\"providers.v1\" = \"{url}/p/\"");
        let block = format!("host \"{host}\" {{\nservices = {{\n{services}\n}}\n}}\n");
        self.files.write("cli.tfrc", self.files.read("cli.tfrc") + &block);
        url
    }
}

fn on_both(test: impl Fn(Supply)) {
    Engine::BOTH.into_iter().for_each(|engine| test(Supply::new(engine)));
}

fn used(builds: &str, downloads: usize) -> (String, usize) {
    (builds.to_owned(), downloads)
}

fn constrained(version: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    null = {{ version = \"{version}\" }}\n  }}\n}}\n{NULL}"
    )
}

/// Replaces a library's module with one whose output is `value`, and tags it `v{value}`.
fn commit(library: &Repo, value: &str) {
    library.write("main.tf", format!("output \"value\" {{ value = \"{value}\" }}\n"));
    let script = format!(
        "git checkout -qB main; git add .; \
         git -c user.name=t -c user.email=t@example.invalid commit -qm next; git tag -f v{value}"
    );
    library.run("sh", ".", &["-ec", &script]).success();
}

fn library() -> Repo {
    let library = published(&[("main.tf", "")]);
    commit(&library, "1.0.0");
    library
}

fn calling(arguments: &str) -> String {
    format!("module \"m\" {{\n{arguments}\n}}\noutput \"value\" {{ value = module.m.value }}\n")
}

fn calling_git(library: &Repo, reference: &str) -> String {
    calling(&format!("source = \"git::file://{}?ref={reference}\"", library.path().display()))
}

#[track_caller]
fn applied(site: &Site, root: &str) -> serde_json::Value {
    site.apply();
    site.output(root, "value")
}
