//! The web page: static files, built into the binary. Its scripts start at `main.js`, and use only the
//! public JSON calls.

use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, Response};

/// The page may load its own files and call its own server, and nothing else.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!($name))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "style.css",
    "play.css",
    "icon.svg",
    "advice.js",
    "answers.js",
    "api.js",
    "board.js",
    "campaign.js",
    "dom.js",
    "draft-list.js",
    "drafts.js",
    "drawing.js",
    "editor.js",
    "files.js",
    "game.js",
    "gestures.js",
    "history.js",
    "link.js",
    "lists.js",
    "main.js",
    "map.js",
    "motion.js",
    "old-drafts.js",
    "play.js",
    "progress.js",
    "rules.js",
    "scene.js",
    "shelf.js",
    "solve.js",
    "stepper.js",
    "storage.js",
    "text.js",
    "typing.js",
    "verdict.js",
    "words.js",
];

/// The file at `path`, if there is one.
pub(crate) fn file(path: &str) -> Option<Response<&'static str>> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let content_type = match name.rsplit('.').next()? {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Otherwise a browser could mix the scripts of two releases.
        (CACHE_CONTROL, "no-cache"),
    ];
    let mut response = Response::new(text);
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Some(response)
}
