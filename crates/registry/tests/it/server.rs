//! The server's limits, health and shutdown, and what the client makes of other answers.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use terrace_crossmodel::*;
use terrace_registry::{Address, Credentials, Limits, Server, ServerOptions};

use crate::support::*;

fn serve(address: &Address, limits: Limits) -> (Server, String) {
    let service = address.open(&Credentials::default()).unwrap();
    let token =
        service.connect(UserName::admin()).issue_token(UserName::admin(), YEAR).unwrap().secret;
    (Server::start(service, "127.0.0.1:0", ServerOptions { limits, log: None }).unwrap(), token)
}

#[test]
fn health_needs_no_token_and_follows_the_database() {
    let postgres = terrace_testkit::Postgres::start();
    let (server, token) = serve(&Address::Postgres(postgres.url()), Limits::default());
    assert_eq!(
        request(server.address(), "GET /health", None, ""),
        (200, r#"{"status":"ok"}"#.into())
    );
    drop(postgres);
    assert_eq!(request(server.address(), "GET /health", None, "").0, 503);
    let client = Address::Http(server.url()).connect(&bearer(&token)).unwrap();
    assert_eq!(client.whoami().unwrap_err().kind, ErrorKind::Unavailable);
}

#[test]
fn malformed_requests_are_refused_without_an_echo() {
    let database = Database::sqlite();
    let (server, token) =
        serve(&database.address, Limits { request_bytes: 2000, ..Limits::default() });
    for (line, body, status) in [
        ("POST /v1/hunter2", "{}".to_owned(), 404),
        ("GET /v1/whoami", String::new(), 405),
        ("POST /v1/whoami", "hunter2".into(), 400),
        ("POST /v1/find_project", r#"{"name":"hunter2"}"#.into(), 400),
        (
            "POST /v1/find_project",
            format!(r#"{{"name":{}{}}}"#, "[".repeat(900), "]".repeat(900)),
            400,
        ),
        ("POST /v1/whoami", format!("{{}}{}", " ".repeat(1999)), 413),
        ("POST /v1/whoami", format!("{{}}{}", " ".repeat(1998)), 200),
    ] {
        let (got, text) = request(server.address(), line, Some(&token), &body);
        assert_eq!(got, status, "{line}: {text}");
        assert!(!text.contains("hunter2") && !text.contains("not-found"), "{text}");
    }
}

#[test]
fn a_user_who_is_too_fast_is_told_so_and_the_client_waits() {
    let database = Database::sqlite();
    let (server, token) =
        serve(&database.address, Limits { calls_per_second: 1, ..Limits::default() });
    let client = Address::Http(server.url()).connect(&bearer(&token)).unwrap();
    let served = (0..1000)
        .take_while(|_| request(server.address(), "POST /v1/whoami", Some(&token), "{}").0 == 200)
        .count();
    assert!((5..1000).contains(&served), "{served}");
    assert_eq!(client.whoami().unwrap().name, UserName::admin());
}

#[test]
fn a_silent_client_does_not_hold_its_connection() {
    let database = Database::sqlite();
    let limits =
        Limits { connections: 1, read_timeout: Duration::from_secs(1), ..Limits::default() };
    let (server, token) = serve(&database.address, limits);
    let mut silent = TcpStream::connect(server.address()).unwrap();
    let mut slow = TcpStream::connect(server.address()).unwrap();
    slow.write_all(head("POST /v1/whoami", Some(&token), 2).as_bytes()).unwrap();
    assert_eq!(answer(slow).0, 408);
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn shutting_down_answers_the_call_in_flight() {
    let database = Database::sqlite();
    let (server, token) = serve(&database.address, Limits::default());
    let (address, body) = (server.address(), r#"{"name":"acme/net"}"#);
    let mut stream = TcpStream::connect(address).unwrap();
    let head = head("POST /v1/add_project", Some(&token), body.len())
        .replace("Host:", "Expect: 100-continue\r\nHost:");
    stream.write_all(head.as_bytes()).unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    let stopping = std::thread::spawn(|| drop(server));
    while TcpStream::connect(address).is_ok() {
        std::thread::yield_now();
    }
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(answer(stream).0, 200);
    stopping.join().unwrap();
    assert_eq!(
        database.address.connect(&Credentials::default()).unwrap().all_projects().unwrap().len(),
        1
    );
}

#[test]
fn a_proxys_404_is_unavailable_and_never_not_found() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Address::Http(format!("http://{}", proxy.local_addr().unwrap()))
        .connect(&bearer("token"))
        .unwrap();
    let asking = std::thread::spawn(move || client.whoami());
    let (mut stream, body) = (proxy.accept().unwrap().0, r#"{"kind":"not-found","message":""}"#);
    stream.read_exact(&mut [0; 4]).unwrap();
    write!(stream, "HTTP/1.1 404 Not Found\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    let error = asking.join().unwrap().unwrap_err();
    assert_eq!(
        (error.kind, error.message.contains("404")),
        (ErrorKind::Unavailable, true),
        "{error}"
    );
}

#[test]
fn a_token_goes_to_another_machine_only_over_tls() {
    // Connecting makes no call, so nothing is sent to this name.
    let address = Address::Http("http://registry.invalid".into());
    assert!(address.connect(&bearer("token")).err().unwrap().message.contains("use https"));
    assert!(address.connect(&Credentials { allow_http: true, ..bearer("token") }).is_ok());
}
