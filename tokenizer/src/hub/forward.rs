//! Sends requests for plain `http://` URLs through an HTTP proxy.
//!
//! ureq asks a proxy for a tunnel whatever the scheme, and many proxies allow tunnels only to the
//! HTTPS port. For a plain URL they expect the request itself, with the whole URL in its first line:
//!
//! ```text
//! GET /api/models/gpt2 HTTP/1.1   becomes   GET http://mirror/api/models/gpt2 HTTP/1.1
//! ```
//!
//! So the agent that is made here connects to the proxy, and rewrites each request on its way out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Error, Proxy};

/// An agent for the proxy in `config`. It reaches the proxy itself under `direct_config`.
pub(super) fn agent(config: Config, direct_config: Config) -> Agent {
    let connector = ProxyConnector { direct_config, direct_connector: DefaultConnector::new() };
    Agent::with_parts(config, connector, DefaultResolver::default())
}

/// The `scheme://host:port` of a URL, without any user name and password.
pub(super) fn origin(url: &Uri) -> String {
    let scheme = url.scheme_str().unwrap_or_default();
    let host = url.host().unwrap_or_default();
    match url.port() {
        Some(port) => format!("{scheme}://{host}:{port}"),
        None => format!("{scheme}://{host}"),
    }
}

#[derive(Debug)]
struct ProxyConnector {
    direct_config: Config,
    direct_connector: DefaultConnector,
}

impl Connector for ProxyConnector {
    type Out = ProxyConnection;

    fn connect(
        &self,
        target: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<Self::Out>, Error> {
        let proxy = target.config.proxy().ok_or(Error::InvalidProxyUrl)?;
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: target.resolver.resolve(proxy.uri(), &self.direct_config, target.timeout)?,
            config: &self.direct_config,
            current_time: target.current_time.clone(),
            run_connector: target.run_connector.clone(),
            register_shutdown: target.register_shutdown.clone(),
            ..*target
        };
        let Some(transport) = self.direct_connector.connect(&to_proxy, None)? else {
            return Ok(None);
        };
        let credentials_header = credentials_header(proxy);
        Ok(Some(ProxyConnection { transport, origin: origin(target.uri), credentials_header }))
    }
}

/// The header line that logs in to the proxy. It is empty if the proxy's URL names no user.
fn credentials_header(proxy: &Proxy) -> String {
    let Some(user) = proxy.username() else { return String::new() };
    let password = proxy.password().unwrap_or_default();
    format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(format!("{user}:{password}")))
}

/// A connection to the proxy, for the requests to one origin.
#[derive(Debug)]
struct ProxyConnection {
    transport: Box<dyn Transport>,
    origin: String,
    credentials_header: String,
}

impl ProxyConnection {
    fn rewrite(&self, request: &[u8]) -> Option<String> {
        let (first_line, headers) = str::from_utf8(request).ok()?.split_once("\r\n")?;
        let (method, path_and_version) = first_line.split_once(' ')?;
        let Self { origin, credentials_header, .. } = self;
        Some(format!("{method} {origin}{path_and_version}\r\n{credentials_header}{headers}"))
    }
}

impl Transport for ProxyConnection {
    /// The hub's requests have no body and fit in the buffer, so each call sends one whole request.
    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), Error> {
        let original = self.buffers().output()[..length].to_vec();
        let request = self.rewrite(&original).ok_or(Error::ConnectionFailed)?;
        let output = self.buffers().output().get_mut(..request.len());
        output.ok_or(Error::ConnectionFailed)?.copy_from_slice(request.as_bytes());
        self.transport.transmit_output(request.len(), timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.transport.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.transport.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.transport.is_open()
    }
}
