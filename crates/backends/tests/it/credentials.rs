//! The AWS credential chain. Each link hands out a key id that says where it came from.

use terrace_testkit::{Answer, HttpBackend, HttpRequest};

use crate::s3_faults::{on_server, refusal};
use crate::*;

const CONFIG: &str = r#"
[default]
aws_access_key_id = overridden
aws_secret_access_key = s
[profile role]  # a comment
role_arn = inner
source_profile = stored
s3 =
  role_arn = nested
[profile chained]
role_arn = outer
source_profile = role
[profile stored-role]
role_arn = self
source_profile = stored-role
aws_access_key_id = own
aws_secret_access_key = s
[profile from-variables]
role_arn = r
credential_source = Environment
[profile web]
role_arn = r
web_identity_token_file = token
[profile process]
credential_process = sh keys.sh
[profile sso]
sso_session = work
sso_account_id = 1
sso_role_name = r
[sso-session work]
sso_region = eu-west-1
[profile loop]
role_arn = r
source_profile = loop
"#;

const CREDENTIALS: &str = "\u{feff}[default]\r\naws_access_key_id=default\r\naws_secret_access_key=s\r\n\
                           [stored]\naws_access_key_id = \"stored\"\naws_secret_access_key = s#\n";

/// The cache of the SSO session `work`, under the SHA-1 of that name.
const SSO_CACHE: &str = ".aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json";

const KEYS: &[(&str, &str)] = &[("AWS_ACCESS_KEY_ID", "variables"), ("AWS_SECRET_ACCESS_KEY", "s")];

fn signer(request: &HttpRequest) -> &str {
    let header = request.headers.get("authorization").map_or("", String::as_str);
    header.split_once("Credential=").and_then(|(_, rest)| rest.split('/').next()).unwrap_or(header)
}

fn parameter(request: &HttpRequest, name: &str) -> String {
    let found = form_urlencoded::parse(&request.body).find(|(key, _)| key == name);
    found.map(|(_, value)| value.into()).unwrap_or_default()
}

/// STS, SSO, a container's agent and an instance's metadata, all on one loopback port.
fn aws(request: &HttpRequest) -> Answer {
    let header = |name: &str| request.headers.get(name).cloned().unwrap_or_default();
    let keys =
        |id: String| json!({"AccessKeyId": id, "SecretAccessKey": "s", "Token": "t"}).to_string();
    let body = match request.name.as_str() {
        "" => {
            let [role, token] =
                ["RoleArn", "WebIdentityToken"].map(|name| parameter(request, name));
            let year = if role == "brief" { 2000 } else { 2999 };
            format!(
                "<AccessKeyId>{role}({}{token})</AccessKeyId><SecretAccessKey>s</SecretAccessKey>\
                 <SessionToken>t</SessionToken><Expiration>{year}-01-01T00:00:00Z</Expiration>",
                signer(request)
            )
        }
        "federation/credentials" => {
            let id = format!("sso({})", header("x-amz-sso_bearer_token"));
            let keys = json!({"accessKeyId": id, "secretAccessKey": "s", "sessionToken": "t"});
            json!({"roleCredentials": keys}).to_string()
        }
        "token" => {
            json!({"accessToken": "renewed", "refreshToken": "next", "expiresIn": 3600}).to_string()
        }
        "container" => keys(format!("container({})", signer(request))),
        "latest/api/token" => "session".into(),
        "latest/meta-data/iam/security-credentials/" => "role\n".into(),
        "latest/meta-data/iam/security-credentials/role" => {
            keys(format!("instance({})", header("x-aws-ec2-metadata-token")))
        }
        _ => return Answer::Serve,
    };
    Answer::Reply(200, body.into_bytes())
}

struct Desk {
    repo: Repo,
    server: HttpBackend,
}

impl Desk {
    fn new() -> Desk {
        let script = r#"echo "{\"AccessKeyId\": \"process($WHO)\", \"SecretAccessKey\": \"s\"}""#;
        let files = [
            (".aws/config", CONFIG),
            (".aws/credentials", CREDENTIALS),
            ("token", "jwt\n"),
            ("keys.sh", script),
        ];
        let mut repo = Repo::with(&files);
        repo.env.insert("HOME".into(), repo.path().display().to_string());
        let server = HttpBackend::start();
        server.on_request(aws);
        Desk { repo, server }
    }

    fn spec(&self, options: Value, variables: &[(&str, &str)]) -> Spec {
        let mut spec = with(&on_server(&self.repo, &self.server), options);
        spec.env
            .extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        spec
    }

    /// The key id that signed a read, or the error.
    fn who(&self, options: Value, variables: &[(&str, &str)]) -> String {
        match Backends::new().open(&self.spec(options, variables)).and_then(|mut it| it.get()) {
            Ok(_) => signer(self.server.requests().last().unwrap()).to_owned(),
            Err(error) => error.to_string(),
        }
    }

    fn calls_to_sts(&self) -> Vec<HttpRequest> {
        self.server.requests().into_iter().filter(|request| request.name.is_empty()).collect()
    }
}

#[test]
fn options_beat_variables_which_beat_files() {
    let desk = Desk::new();
    let named = [("AWS_PROFILE", "stored")];
    let web = [("AWS_WEB_IDENTITY_TOKEN_FILE", "token"), ("AWS_ROLE_ARN", "r")];
    assert_eq!(desk.who(json!({"access_key": "options", "secret_key": "s"}), KEYS), "options");
    assert_eq!(desk.who(json!({"profile": "stored"}), KEYS), "stored");
    assert_eq!(desk.who(json!({}), &[KEYS, &named, &web].concat()), "variables");
    assert_eq!(desk.who(json!({}), &web), "r(jwt)");
    assert_eq!(desk.who(json!({}), &named), "stored");
    assert_eq!(desk.who(json!({}), &[]), "default");
    assert_eq!(desk.who(json!({"shared_credentials_files": ["none"]}), &[]), "overridden");
}

#[test]
fn every_kind_of_profile_works_or_says_why_not() {
    let desk = Desk::new();
    for (profile, expected) in [
        ("role", "inner(stored)"),
        ("chained", "outer(inner(stored))"),
        ("stored-role", "self(own)"),
        ("from-variables", "r(variables)"),
        ("web", "r(jwt)"),
        ("process", "process(ada)"),
        ("sso", "run `aws sso login`"),
        ("loop", "is its own `source_profile`"),
        ("none", "\"none\" does not exist"),
    ] {
        let who = desk.who(json!({"profile": profile}), &[KEYS, &[("WHO", "ada")]].concat());
        assert!(
            who == expected || who.contains(' ') && who.ends_with(expected),
            "{profile}: {who}"
        );
    }
}

#[test]
fn an_expired_sso_token_is_renewed_and_saved() {
    let desk = Desk::new();
    for (year, expected) in [(2999, "sso(cached)"), (2000, "sso(renewed)")] {
        let expiry = format!("{year}-01-01T00:00:00Z");
        let token = json!({"accessToken": "cached", "refreshToken": "r", "expiresAt": expiry});
        desk.repo.write(SSO_CACHE, token.to_string());
        assert_eq!(desk.who(json!({"profile": "sso"}), &[]), expected);
    }
    assert!(desk.repo.read(SSO_CACHE).contains("\"refreshToken\":\"next\""));
}

#[test]
fn the_machine_comes_last() {
    let desk = Desk::new();
    desk.repo.remove(".aws");
    let (container, metadata) = (desk.server.address("container"), desk.server.address(""));
    let container = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container[..]),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token"),
    ];
    assert_eq!(desk.who(json!({}), &container), "container(jwt)");
    let metadata = [("AWS_EC2_METADATA_SERVICE_ENDPOINT", &metadata[..])];
    assert!(desk.who(json!({}), &metadata).contains("no AWS credentials were found"));
    assert_eq!(desk.who(json!({"skip_metadata_api_check": false}), &metadata), "instance(session)");
}

#[test]
fn a_role_is_assumed_with_all_its_options() {
    let desk = Desk::new();
    let role = json!({"role_arn": "r", "session_name": "n", "duration": "1h30m", "policy": "{}",
        "external_id": "e", "policy_arns": ["p"], "tags": {"k": "v"}, "transitive_tag_keys": ["k"]});
    let flat = json!({"role_arn": "r", "session_name": "n", "assume_role_duration_seconds": 5400,
        "assume_role_policy": "{}", "external_id": "e", "assume_role_policy_arns": ["p"],
        "assume_role_tags": {"k": "v"}, "assume_role_transitive_tag_keys": ["k"]});
    for options in [json!({"assume_role": role}), json!({"assume_role": [role]}), flat] {
        assert_eq!(desk.who(options, KEYS), "r(variables)");
        assert_eq!(
            String::from_utf8(desk.calls_to_sts().pop().unwrap().body).unwrap(),
            "Action=AssumeRole&Version=2011-06-15&DurationSeconds=5400&ExternalId=e&Policy=%7B%7D&\
             PolicyArns.member.1.arn=p&RoleArn=r&RoleSessionName=n&Tags.member.1.Key=k&\
             Tags.member.1.Value=v&TransitiveTagKeys.member.1=k"
        );
    }
    let web = json!({"role_arn": "w", "web_identity_token": "given"});
    let both = json!({"assume_role_with_web_identity": web, "assume_role": role});
    assert_eq!(desk.who(both, KEYS), "r(w(given))");
}

#[test]
fn roots_share_credentials_until_they_expire() {
    for (role, fetches) in [("lasting", 1), ("brief", 3)] {
        let (desk, backends) = (Desk::new(), Backends::new());
        let spec = desk.spec(json!({"assume_role": {"role_arn": role}}), KEYS);
        for root in ["a", "b", "c"] {
            let spec = Spec { dir: spec.dir.join(root), ..with(&spec, json!({"key": root})) };
            backends.open(&spec).unwrap().put(b"{}").unwrap();
        }
        assert_eq!(desk.calls_to_sts().len(), fetches, "{role}");
    }
}

#[test]
fn credentials_that_aws_calls_expired_are_fetched_again() {
    let desk = Desk::new();
    let mut client = open(&desk.spec(json!({"profile": "web"}), &[]));
    client.get().unwrap();
    desk.repo.write("token", "rotated");
    desk.server
        .on_request(|r| if signer(r) == "r(jwt)" { refusal(400, "ExpiredToken") } else { aws(r) });
    assert_eq!(client.put(b"{}"), Ok(()));
}

#[test]
fn the_most_specific_endpoint_wins() {
    let desk = Desk::new();
    let at = |name: &str| desk.server.address(name);
    let (profile, services) = (at("profile"), at("services"));
    let config = format!(
        "[default]\nendpoint_url = {profile}\n[profile stored]\nservices = s\n\
         [services s]\ns3 =\n  endpoint_url = {services}\n"
    );
    desk.repo.write(".aws/config", config);
    let check = |options: Value, variables: &[(&str, &str)], expected: &str| {
        open(&desk.spec(options, variables)).put(b"{}").unwrap();
        assert_eq!(desk.server.requests().pop().unwrap().name, format!("{expected}/b/k"));
    };
    let (own, older, none) = (at("own"), at("older"), [("AWS_ENDPOINT_URL", "")]);
    let own = [("AWS_ENDPOINT_URL_S3", &own[..])];
    check(json!({"endpoints": {"s3": at("block"), "sts": null}}), &own, "block");
    check(json!({"endpoint": older}), &own, "older");
    check(json!({}), &own, "own");
    check(json!({"profile": "stored"}), &none, "services");
    check(json!({}), &none, "profile");
}
