//! A private AWS, served by moto.

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::Request;

use crate::server::Server;
use crate::{Env, env_of, tools};

/// A moto server with no data, stopped on drop. Its region is `us-east-1`.
pub struct Moto {
    endpoint: String,
    agent: ureq::Agent,
    server: Server,
    _scratch: TempDir,
}

impl Moto {
    /// Starts a server, which takes a second or two.
    pub fn start() -> Moto {
        Moto::with_latency(Duration::ZERO)
    }

    /// Starts a server that waits before each answer, as a distant one would.
    pub fn with_latency(latency: Duration) -> Moto {
        let scratch = TempDir::with_prefix("terrace-moto-").expect("a temporary directory");
        let mut command = Server::command(&tools::MOTO.bin().join("python"), "KILL");
        command.args(["-c", include_str!("moto.py"), &latency.as_secs_f64().to_string()]);
        command.env("HOME", scratch.path()).env("AWS_EC2_METADATA_DISABLED", "true");
        let mut server = Server::start(command.current_dir(&scratch), scratch.path());
        let endpoint = server
            .wait_for(|log| Some(log.split_once("Running on ")?.1.split_once('\n')?.0.to_owned()))
            .unwrap_or_else(|log| panic!("moto did not start:\n{log}"));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
        Moto { endpoint, agent: config.into(), server, _scratch: scratch }
    }

    /// The address, as in `http://127.0.0.1:4000`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// [`crate::env`] plus credentials and a region, with every AWS service pointed here.
    /// To keep the directories of a [`crate::Repo`], use [`Moto::variables`].
    pub fn env(&self) -> Env {
        crate::env().into_iter().chain(self.variables()).collect()
    }

    /// Only the variables that point AWS clients here.
    pub fn variables(&self) -> Env {
        env_of([
            ("AWS_ENDPOINT_URL", &self.endpoint),
            // S3 Control, which reads a bucket's tags, puts the account's id before the host's name.
            // No such name resolves, but moto answers as a proxy too.
            ("HTTP_PROXY", &self.endpoint),
            ("NO_PROXY", "127.0.0.1,localhost"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ])
    }

    /// What the server has logged: a line for each request.
    pub fn log(&self) -> String {
        self.server.log()
    }

    /// Forgets all data.
    pub fn reset(&self) {
        let url = format!("{}/moto-api/reset", self.endpoint);
        assert!(self.agent.post(url).send_empty().expect("moto answers").status().is_success());
    }

    /// Creates a bucket.
    pub fn create_bucket(&self, bucket: &str) {
        self.s3("PUT", bucket, b"").expect("a new bucket");
    }

    /// Creates a DynamoDB table of the shape that the `s3` backend locks with.
    pub fn create_lock_table(&self, table: &str) {
        let request = json!({
            "TableName": table,
            "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}],
        });
        self.dynamodb("CreateTable", &request);
    }

    /// An object's content, if it exists.
    pub fn get_object(&self, bucket: &str, key: &str) -> Option<Vec<u8>> {
        self.s3("GET", &object_path(bucket, key), b"")
    }

    /// Writes an object.
    pub fn put_object(&self, bucket: &str, key: &str, bytes: impl AsRef<[u8]>) {
        self.s3("PUT", &object_path(bucket, key), bytes.as_ref()).expect("the bucket exists");
    }

    /// All keys of a bucket, in order.
    pub fn list(&self, bucket: &str) -> Vec<String> {
        let path = format!("{bucket}?list-type=2&max-keys=1000000&encoding-type=url");
        let body = self.s3("GET", &path, b"").expect("the bucket exists");
        let xml = String::from_utf8_lossy(&body);
        let keys = xml.split("<Key>").skip(1).filter_map(|rest| rest.split_once("</Key>"));
        keys.map(|(key, _)| percent_encoding::percent_decode_str(key).decode_utf8_lossy().into())
            .collect()
    }

    /// Calls an action of DynamoDB, such as `Scan`, which must succeed.
    pub fn dynamodb(&self, action: &str, request: &Value) -> Value {
        let head = Request::post(&self.endpoint)
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", format!("DynamoDB_20120810.{action}"));
        let body = self.send("dynamodb", head, request.to_string().as_bytes());
        serde_json::from_slice(&body.expect("the action exists")).expect("DynamoDB answers in JSON")
    }

    fn s3(&self, method: &str, path: &str, body: &[u8]) -> Option<Vec<u8>> {
        let head = Request::builder().method(method).uri(format!("{}/{path}", self.endpoint));
        self.send("s3", head.header("content-type", "application/octet-stream"), body)
    }

    /// `None` stands for "not found"; any other failure is a panic.
    fn send(
        &self,
        service: &str,
        head: ureq::http::request::Builder,
        body: &[u8],
    ) -> Option<Vec<u8>> {
        // moto reads the service and region from this header, and checks no signature.
        let authorization = format!(
            "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/{service}/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let request = head.header("authorization", authorization).body(body).expect("a request");
        let mut response = self.agent.run(request).expect("moto answers");
        let body = response.body_mut().with_config().read_to_vec().expect("moto answers in full");
        match response.status().as_u16() {
            200..300 => Some(body),
            404 => None,
            status => panic!("moto answered {status}: {}", String::from_utf8_lossy(&body)),
        }
    }
}

fn object_path(bucket: &str, key: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'/');
    format!("{bucket}/{}", percent_encoding::utf8_percent_encode(key, ESCAPED))
}
