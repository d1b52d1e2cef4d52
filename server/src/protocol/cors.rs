//! Which web pages may call, by the browsers' rules for cross-origin requests.

use http::header::{self, HeaderValue};
use http::{Method, Request, Response, StatusCode};
use tonic::body::Body;

const ALLOWED_HEADERS: &str = "authorization, content-type, content-encoding, connect-protocol-version, connect-timeout-ms, x-user-agent";

pub(crate) struct Cors {
    origins: Vec<String>,
}

/// Where a request comes from.
pub(crate) enum Origin {
    NotAPage,
    Allowed(HeaderValue),
    Forbidden,
}

impl Cors {
    pub(crate) fn new(origins: &[String]) -> Self {
        Self { origins: origins.iter().map(|origin| origin.trim_end_matches('/').to_owned()).collect() }
    }

    pub(crate) fn origin_of<B>(&self, request: &Request<B>) -> Origin {
        let Some(origin) = request.headers().get(header::ORIGIN) else { return Origin::NotAPage };
        let allows =
            |named: &String| named == "*" || named.as_bytes().eq_ignore_ascii_case(origin.as_bytes());
        if self.origins.iter().any(allows) { Origin::Allowed(origin.clone()) } else { Origin::Forbidden }
    }
}

impl Origin {
    pub(crate) fn is_forbidden(&self) -> bool {
        matches!(self, Self::Forbidden)
    }

    /// The answer to a browser that asks for permission. It sends no token with that.
    pub(crate) fn preflight<B>(&self, request: &Request<B>) -> Option<Response<Body>> {
        (matches!(self, Self::Allowed(_)) && request.method() == Method::OPTIONS).then(|| {
            let mut response = Response::new(Body::empty());
            *response.status_mut() = StatusCode::NO_CONTENT;
            let permission = [
                (header::ACCESS_CONTROL_ALLOW_METHODS, "POST"),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, ALLOWED_HEADERS),
                (header::ACCESS_CONTROL_MAX_AGE, "7200"),
            ];
            response
                .headers_mut()
                .extend(permission.map(|(name, value)| (name, HeaderValue::from_static(value))));
            response
        })
    }

    /// Lets an allowed page read the response.
    pub(crate) fn mark(self, mut response: Response<Body>) -> Response<Body> {
        if let Self::Allowed(origin) = self {
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            response.headers_mut().insert(header::VARY, HeaderValue::from_static("origin"));
        }
        response
    }
}
