//! Which web pages may call, by the browsers' rules for cross-origin requests.
//!
//! tower-http only writes the headers: it refuses nothing, and answers every `OPTIONS` request. So we check the
//! origin ourselves, and pass it only the requests of pages that are allowed.

use std::{convert::Infallible, time::Duration};

use futures_util::FutureExt;
use http::header::{HOST, ORIGIN};
use http::{Method, Request, Response, StatusCode};
use tonic::body::Body;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use url::{Host, Url};

use crate::call::{REQUEST_ID, header_text};

pub(super) struct Cors {
    origins: Vec<String>,
    headers: CorsLayer,
}

impl Cors {
    pub(super) fn new(origins: &[String]) -> Self {
        let headers = CorsLayer::new()
            .allow_origin(AllowOrigin::mirror_request())
            .allow_methods([Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([REQUEST_ID])
            .max_age(Duration::from_hours(2));
        Self { origins: origins.iter().map(|origin| as_browsers_write(origin)).collect(), headers }
    }

    /// Gives `true` for a page that may call, `false` for a request from no page, and the origin as the error
    /// for a page that may not call.
    pub(super) fn is_from_allowed_page(&self, request: &Request<Body>) -> Result<bool, String> {
        let Some(origin) = header_text(request.headers(), ORIGIN) else { return Ok(false) };
        let is_named = self.origins.iter().any(|named| named == "*" || *named == as_browsers_write(&origin));
        if is_named || is_own_page(request, &origin) { Ok(true) } else { Err(origin) }
    }

    /// Answers a preflight request, and leaves any other to `call`.
    pub(super) async fn add_headers<F>(
        &self,
        request: Request<Body>,
        call: impl Fn(Request<Body>) -> F,
    ) -> Response<Body>
    where
        F: Future<Output = Response<Body>>,
    {
        let is_preflight = request.method() == Method::OPTIONS;
        let call = service_fn(|request| call(request).map(Ok::<_, Infallible>));
        let Ok(mut response) = self.headers.layer(call).oneshot(request).await;
        if is_preflight {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        response
    }
}

/// Browsers write an origin in lower-case ASCII, and without its scheme's default port.
fn as_browsers_write(origin: &str) -> String {
    match Url::parse(origin).map(|url| url.origin()) {
        Ok(origin) if origin.is_tuple() => origin.ascii_serialization(),
        _ => origin.trim_end_matches('/').to_ascii_lowercase(),
    }
}

/// Whether the page that calls was served by this server.
///
/// It is not enough that the origin's host name equals the `Host` header, because any site can point its own
/// name at this server, which is known as DNS rebinding. So we accept a match only for an IP address and
/// for `localhost`, which no site can point anywhere. We also
/// accept the browser's `Sec-Fetch-Site: same-origin`, which it sends only to localhost and over TLS, where
/// rebinding does not work.
fn is_own_page(request: &Request<Body>, origin: &str) -> bool {
    let is_same_address = || {
        let origin = Url::parse(origin).ok().filter(|url| {
            matches!(url.host(), Some(Host::Ipv4(_) | Host::Ipv6(_) | Host::Domain("localhost")))
        })?;
        let host = request
            .uri()
            .authority()
            .map(ToString::to_string)
            .or_else(|| header_text(request.headers(), HOST))?;
        Some(Url::parse(&format!("{}://{host}", origin.scheme())).ok()? == origin)
    };
    request.headers().get("sec-fetch-site").is_some_and(|site| site == "same-origin")
        || is_same_address() == Some(true)
}
