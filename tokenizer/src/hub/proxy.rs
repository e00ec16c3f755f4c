//! Chooses the proxy for a URL from the usual environment variables.
//!
//! ureq can read them too, but it takes one proxy for all schemes, and its `NO_PROXY` knows neither
//! subdomains nor address ranges.

use ipnet::IpNet;
use std::env;
use std::net::IpAddr;
use ureq::Proxy;

#[derive(Default)]
pub(super) struct ProxySettings {
    pub for_http: Option<Proxy>,
    pub for_https: Option<Proxy>,
    /// The hosts that are reached directly, separated by commas.
    exempt_hosts: String,
}

impl ProxySettings {
    pub(super) fn from_environment() -> Self {
        // In a CGI program, whoever sent the request can set `HTTP_PROXY` with a header.
        if env::var_os("REQUEST_METHOD").is_some() {
            return Self::default();
        }
        Self {
            for_http: proxy_in("HTTP_PROXY").or_else(|| proxy_in("ALL_PROXY")),
            for_https: proxy_in("HTTPS_PROXY").or_else(|| proxy_in("ALL_PROXY")),
            exempt_hosts: variable_in_either_case("NO_PROXY").unwrap_or_default(),
        }
    }

    /// Whether `NO_PROXY` lists this host.
    pub(super) fn is_exempt(&self, host: &str) -> bool {
        let mut entries = self.exempt_hosts.split(',').map(str::trim);
        // A URL writes an IPv6 address in brackets.
        match host.trim_matches(['[', ']']).parse() {
            Ok(address) => entries.any(|entry| covers_address(entry, address)),
            Err(_) => entries.any(|entry| covers_name(entry, host)),
        }
    }
}

/// An entry covers an address if it is that address, or a range such as `10.0.0.0/8` around it.
fn covers_address(entry: &str, address: IpAddr) -> bool {
    match entry.parse::<IpNet>() {
        Ok(range) => range.contains(&address),
        Err(_) => entry.parse() == Ok(address),
    }
}

/// `*` covers every name. Both `example.com` and `.example.com` cover that name and all below it.
fn covers_name(entry: &str, name: &str) -> bool {
    let domain = entry.strip_prefix('.').unwrap_or(entry).to_ascii_lowercase();
    let name = name.to_ascii_lowercase();
    entry == "*" || name == domain || name.ends_with(&format!(".{domain}"))
}

fn proxy_in(variable: &str) -> Option<Proxy> {
    Proxy::new(&variable_in_either_case(variable)?).ok()
}

fn variable_in_either_case(name: &str) -> Option<String> {
    env::var(name).or_else(|_| env::var(name.to_ascii_lowercase())).ok()
}

#[cfg(test)]
mod tests {
    use super::ProxySettings;

    #[test]
    fn no_proxy_covers_subdomains_and_address_ranges() {
        let exempt_hosts = "a.test, .B.test,192.0.2.0/28, 2001:db8::1,".to_owned();
        let settings = ProxySettings { exempt_hosts, ..ProxySettings::default() };
        for host in ["a.test", "hub.A.test", "b.test", "x.b.test", "192.0.2.9", "[2001:db8::1]"] {
            assert!(settings.is_exempt(host), "{host}");
        }
        for host in ["data.test", "a.test.c.test", "192.0.2.16", "[2001:db8::2]"] {
            assert!(!settings.is_exempt(host), "{host}");
        }
    }
}
