//! Sends a request and follows its redirects.
//!
//! Redirects are followed here and not by ureq, because two things are decided afresh for each URL:
//! which proxy it takes, and whether it gets the user's token or password. Those go only to the
//! scheme, host and port of the endpoint, and never to the hosts that large files are redirected to.

use super::error::HubError;
use super::proxy::ProxySettings;
use super::{environment, forward};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use oxiri::{Iri, IriRef};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;
use ureq::config::Config;
use ureq::http::uri::Scheme;
use ureq::http::{HeaderValue, Method, Request, StatusCode, Uri, header, response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, BodyReader, Proxy, ProxyProtocol};

/// The most redirects that one request follows, which ends a loop of them. The hub needs two.
const MAX_REDIRECTS: usize = 10;

/// How long a connection may stay silent before it counts as lost. It is generous, because a mirror
/// may fetch a whole file from the hub before it answers.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);

/// What a URL may not hold, beside the bytes that are not ASCII. Servers and users write these all
/// the same, so they are escaped.
const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub(super) struct HttpClient {
    endpoint: Uri,
    /// The header that carries the user's token or password, if they have one.
    authorization: Option<HeaderValue>,
    proxies: ProxySettings,
    /// An agent has a single proxy, so each route has its own. It keeps the route's connections.
    direct_agent: Agent,
    http_agent: Agent,
    https_agent: Agent,
}

/// The last reply to a request. Reading it gives its body.
pub(super) struct Reply {
    url: Uri,
    head: response::Parts,
    body: BodyReader<'static>,
}

impl HttpClient {
    pub(super) fn new(endpoint: &str) -> Result<Self, HubError> {
        let proxies = ProxySettings::from_environment();
        let http_agent = match &proxies.for_http {
            Some(proxy)
                if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) =>
            {
                forward::agent(agent_config(Some(proxy)), agent_config(None))
            }
            other => agent_config(other.as_ref()).new_agent(),
        };
        let endpoint = parse_url(endpoint)?;
        Ok(Self {
            authorization: token_header().or_else(|| password_header(&endpoint)),
            endpoint,
            direct_agent: agent_config(None).new_agent(),
            http_agent,
            https_agent: agent_config(proxies.for_https.as_ref()).new_agent(),
            proxies,
        })
    }

    /// Asks for the content at `url` from the byte `start` on.
    pub(super) fn get(&self, url: &str, start: u64) -> Result<Reply, HubError> {
        follow_redirects(url, |_| true, |url| self.send(Method::GET, url, start))
    }

    /// Asks for the headers at `url`. Only a relative redirect is followed, since one that leaves
    /// the hub carries the headers that are wanted.
    pub(super) fn head(&self, url: &str) -> Result<Reply, HubError> {
        follow_redirects(url, is_relative, |url| self.send(Method::HEAD, url, 0))
    }

    fn send(&self, method: Method, url: Uri, start: u64) -> Result<Reply, HubError> {
        let mut request = Request::builder().method(method).uri(&url);
        if let Some(authorization) = &self.authorization
            && has_same_origin(&url, &self.endpoint)
        {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        if start > 0 {
            request = request.header(header::RANGE, format!("bytes={start}-"));
        }
        let request = request.body(()).map_err(|error| send_failure(&url, error.into()))?;
        let response =
            self.agent_for(&url).run(request).map_err(|error| send_failure(&url, error))?;
        let (head, body) = response.into_parts();
        Ok(Reply { url, head, body: body.into_reader() })
    }

    fn agent_for(&self, url: &Uri) -> &Agent {
        if self.proxies.is_exempt(url.host().unwrap_or_default()) {
            &self.direct_agent
        } else if url.scheme() == Some(&Scheme::HTTPS) {
            &self.https_agent
        } else {
            &self.http_agent
        }
    }
}

impl Reply {
    pub(super) fn status(&self) -> StatusCode {
        self.head.status
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    pub(super) fn header_bytes(&self, name: &str) -> Option<&[u8]> {
        self.head.headers.get(name).map(HeaderValue::as_bytes)
    }

    /// The URL that gave this reply, for messages.
    pub(super) fn url(&self) -> String {
        without_password(&self.url)
    }
}

impl Read for Reply {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.body.read(buffer)
    }
}

/// The settings of an agent that trusts the system's certificates, and hands back every reply.
fn agent_config(proxy: Option<&Proxy>) -> Config {
    // This provider has no post-quantum key exchange. The one that has it takes minutes to build.
    #[allow(deprecated)]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography)
        .build();
    Config::builder()
        .tls_config(tls)
        .proxy(proxy.cloned())
        .user_agent(environment::user_agent())
        .timeout_per_read(Some(SILENCE_LIMIT))
        .http_status_as_error(false)
        .max_redirects(0)
        .build()
}

/// A token that cannot be put in a header is left out, so that public models still load.
fn token_header() -> Option<HeaderValue> {
    sensitive_header(&format!("Bearer {}", environment::access_token()?))
}

/// The header for the `user:password@` of an endpoint. ureq would send it with its escapes.
fn password_header(endpoint: &Uri) -> Option<HeaderValue> {
    let (login, _) = endpoint.authority()?.as_str().rsplit_once('@')?;
    let mut credentials: Vec<u8> = percent_decode_str(login).collect();
    if !login.contains(':') {
        credentials.push(b':');
    }
    sensitive_header(&format!("Basic {}", STANDARD.encode(credentials)))
}

fn sensitive_header(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// Sends a request to `first_url`, and again to each redirect's location that `may_follow` allows.
fn follow_redirects(
    first_url: &str,
    may_follow: fn(&str) -> bool,
    send: impl Fn(Uri) -> Result<Reply, HubError>,
) -> Result<Reply, HubError> {
    let mut reply = send(parse_url(first_url)?)?;
    let mut redirect_count = 0;
    while reply.status().is_redirection()
        && let Some(location) = reply.header_bytes("location").map(escape_url)
        && may_follow(&location)
    {
        redirect_count += 1;
        if redirect_count > MAX_REDIRECTS {
            return Err(HubError::Failed(format!("too many redirects ({})", reply.url())));
        }
        let next_url = Iri::parse_unchecked(reply.url.to_string()).resolve_unchecked(&location);
        reply = send(parse_url(next_url.as_str())?)?;
    }
    Ok(reply)
}

fn is_relative(location: &str) -> bool {
    let location = IriRef::parse_unchecked(location);
    location.scheme().is_none() && location.authority().is_none()
}

fn escape_url(url: &[u8]) -> String {
    percent_encode(url, ESCAPED_IN_URL).to_string()
}

fn parse_url(url: &str) -> Result<Uri, HubError> {
    match escape_url(url.as_bytes()).parse::<Uri>() {
        Ok(url) if url.scheme().is_some() => Ok(url),
        Ok(_) => Err(HubError::Failed("relative URL without a base".to_owned())),
        Err(error) => Err(HubError::Failed(format!("invalid URL: {error}"))),
    }
}

fn has_same_origin(url: &Uri, other: &Uri) -> bool {
    let host = |url: &Uri| url.host().map(str::to_ascii_lowercase);
    url.scheme() == other.scheme() && host(url) == host(other) && port(url) == port(other)
}

fn port(url: &Uri) -> u16 {
    let default = if url.scheme() == Some(&Scheme::HTTPS) { 443 } else { 80 };
    url.port_u16().unwrap_or(default)
}

/// The URL without the `user:password@` that an endpoint may have.
fn without_password(url: &Uri) -> String {
    let path = url.path_and_query().map_or("/", |path| path.as_str());
    format!("{}{path}", forward::origin(url))
}

/// The error for a request that got no reply.
fn send_failure(url: &Uri, error: ureq::Error) -> HubError {
    let url = without_password(url);
    let cause = format!("HTTP request error: error sending request for url ({url}): {error}");
    match error {
        ureq::Error::Io(_)
        | ureq::Error::Timeout(_)
        | ureq::Error::HostNotFound
        | ureq::Error::ConnectionFailed
        | ureq::Error::ConnectProxyFailed(_) => HubError::Temporary(cause),
        _ => HubError::Failed(cause),
    }
}
