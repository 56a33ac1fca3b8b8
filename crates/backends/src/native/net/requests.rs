//! Blocking HTTP, with the proxies and retries that the engines use.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, NoProxy, Proxy, Url, redirect};
use terrace_place::Options;
use terrace_statefile::MAX_BYTES;
use terrace_statemgr::Error;
use tokio::time::timeout;

use crate::native::net::tls::Tls;
use crate::native::net::{CONNECT_TIMEOUT, Net, PATIENCE, patience, root_cause};
use crate::settings::Settings;

impl Net {
    /// Sends a request once. Any answer is `Ok`, whatever its status.
    pub(crate) fn send(&self, transport: &Transport, request: &Request) -> Result<Response, Error> {
        let client = self.clients.get_or_make(transport, || transport.client())?;
        let mut builder = client.request(request.method.clone(), request.url.clone());
        for (name, value) in &request.headers {
            let invalid = || Error::Settings(format!("the header {name:?} is not valid in HTTP"));
            let name = HeaderName::try_from(name).map_err(|_| invalid())?;
            builder = builder.header(name, HeaderValue::try_from(value).map_err(|_| invalid())?);
        }
        if request.method != Method::GET {
            builder = builder.header("content-length", request.body.len());
            builder = builder.body(request.body.to_vec());
        }
        let limit = request.timeout.unwrap_or(patience(request.body.len()));
        let server = origin(&request.url);
        self.wait(async move {
            let silent = |_| Error::Unavailable(format!("{server} did not answer in time"));
            let failed = |error: reqwest::Error| {
                let why = format!("{server}: {}", root_cause(&error.without_url()));
                // No later try gets another certificate. The I/O error around this has only text.
                let is_untrusted = why.contains("invalid peer certificate");
                if is_untrusted { Error::Settings(why) } else { Error::Unavailable(why) }
            };
            let mut answer =
                timeout(limit, builder.send()).await.map_err(silent)?.map_err(failed)?;
            let mut body = Vec::new();
            let mut size = answer.content_length().unwrap_or(0);
            while size <= MAX_BYTES as u64 {
                let chunk = timeout(PATIENCE, answer.chunk()).await.map_err(silent)?;
                let Some(chunk) = chunk.map_err(failed)? else {
                    let headers = std::mem::take(answer.headers_mut());
                    return Ok(Response { status: answer.status().as_u16(), headers, body });
                };
                body.extend_from_slice(&chunk);
                size = body.len() as u64;
            }
            Err(terrace_statefile::Error::TooLarge.into())
        })
    }
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: &'a [u8],
    pub(crate) timeout: Option<Duration>,
}

impl<'a> Request<'a> {
    pub(crate) fn new(method: Method, url: Url, body: &'a [u8]) -> Self {
        Request { method, url, headers: Vec::new(), body, timeout: None }
    }

    pub(crate) fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }
}

pub(crate) struct Response {
    pub(crate) status: u16,
    headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Response {
    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the status says that the same request may succeed later.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.status, 408 | 429 | 500 | 502..)
    }

    pub(crate) fn header(&self, name: &str) -> Option<String> {
        Some(self.headers.get(name)?.to_str().ok()?.to_owned())
    }

    /// The error that this status stands for, with the given text.
    pub(crate) fn error(&self, text: String) -> Error {
        match self.status {
            401 | 403 => Error::Denied(text),
            _ if self.is_transient() => Error::Unavailable(text),
            _ => Error::Refused(text),
        }
    }
}

/// How often a request is repeated, and the bounds of the pause, which doubles each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Retry {
    pub(crate) times: u32,
    pub(crate) shortest: Duration,
    pub(crate) longest: Duration,
}

impl Retry {
    pub(crate) fn run<T>(self, mut call: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        for pause in self.pauses() {
            match call() {
                Err(error) if error.is_transient() => std::thread::sleep(pause),
                other => return other,
            }
        }
        call()
    }

    /// Each is up to half longer by chance, so that roots which were throttled together part ways.
    fn pauses(self) -> impl Iterator<Item = Duration> {
        (0..self.times).map(move |tries| {
            let pause = self.shortest.saturating_mul(2_u32.saturating_pow(tries)).min(self.longest);
            let chance = (RandomState::new().hash_one(tries) % 500) as u32;
            (pause + pause / 1000 * chance).min(self.longest)
        })
    }
}

/// Everything that sets one pool of connections apart from another.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Transport {
    pub(crate) http_proxy: Option<String>,
    pub(crate) https_proxy: Option<String>,
    pub(crate) no_proxy: Option<String>,
    pub(crate) tls: Tls,
    /// Whether to follow redirects that would turn a write into a GET.
    pub(crate) only_reads: bool,
}

impl Transport {
    /// What Go's HTTP client takes from the environment.
    pub(crate) fn from_environment(settings: Settings<'_>) -> Transport {
        let either =
            |name: &str| settings.variable(name).or(settings.variable(&name.to_lowercase()));
        Transport {
            http_proxy: either("HTTP_PROXY"),
            https_proxy: either("HTTPS_PROXY"),
            no_proxy: either("NO_PROXY"),
            tls: Tls::from_environment(settings),
            only_reads: false,
        }
    }

    fn client(&self) -> Result<reqwest::Client, Error> {
        let only_reads = self.only_reads;
        let redirects = redirect::Policy::custom(move |attempt| {
            let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
            let follow = (only_reads || keeps_method) && attempt.previous().len() < 10;
            if follow { attempt.follow() } else { attempt.stop() }
        });
        let mut builder = reqwest::Client::builder()
            .no_proxy()
            .redirect(redirects)
            .user_agent(concat!("terrace/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .tls_backend_preconfigured(self.tls.config()?);
        let direct =
            format!("localhost,127.0.0.0/8,::1,{}", self.no_proxy.as_deref().unwrap_or(""));
        let proxies = [
            self.http_proxy.as_ref().map(Proxy::http),
            self.https_proxy.as_ref().map(Proxy::https),
        ];
        for proxy in proxies.into_iter().flatten() {
            let proxy =
                proxy.map_err(|_| Error::Settings("the proxy's address is not valid".into()))?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&direct)));
        }
        let failed = |error| Error::Settings(format!("cannot set up TLS: {}", root_cause(&error)));
        builder.build().map_err(failed)
    }
}

/// A URL without the parts that may hold secrets.
pub(crate) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Parses the value of the option `name`.
pub(crate) fn parse_url(name: &str, text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| crate::settings::wrong(name, "an http or https URL"))
}
