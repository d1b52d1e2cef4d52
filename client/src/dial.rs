//! Opens connections, each within a bounded time, and says plainly why it cannot.

use std::{io, time::Duration};

use curling_proto::{credentials, v1};
use http::{HeaderValue, Uri};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::{net::TcpStream, time::timeout};

use crate::greeting::{Greeting, Overheard};
use crate::tls::{self, Tls};
use crate::{Error, ErrorKind, Options, Remote, connection::Connection};

/// For connecting, TLS included, and for answers that need no search.
pub(crate) const PROMPT: Duration = Duration::from_secs(5);

/// A silent server is pinged after this long, and has as long again to answer.
const PING: Duration = Duration::from_secs(10);

trait Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Socket for T {}

enum Target {
    Tcp(String, u16),
    Unix(std::path::PathBuf),
    #[cfg(feature = "embedded")]
    Embedded(curling_server::Server),
}

pub(crate) struct Dialer {
    target: Target,
    /// The target, for people.
    pub(crate) name: String,
    origin: Uri,
    tls: Option<Tls>,
    authorization: Option<HeaderValue>,
    /// The time limit to send when the caller names none.
    default_time_limit: Option<Duration>,
}

impl Dialer {
    pub(crate) fn remote(remote: Remote) -> Result<Self, Error> {
        let bad = |message: String| Error::new(ErrorKind::Settings, message);
        let origin = remote.uri().ok_or_else(|| {
            let forms = "write host:port, a URL with http or https, or unix:PATH";
            bad(format!("{:?} is not a server address; {forms}", remote.address))
        })?;
        let (host, is_tls) = (
            origin.host().unwrap_or_default().trim_matches(['[', ']']),
            origin.scheme_str() == Some("https"),
        );
        let (target, name) = match remote.socket_path() {
            Some(path) => (Target::Unix(path), remote.address),
            None => {
                let port = origin.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
                (Target::Tcp(host.to_owned(), port), origin.to_string().trim_end_matches('/').to_owned())
            }
        };
        if !is_tls && remote.tls.is_some() {
            return Err(bad(format!("{name} is not encrypted; write https:// to use the TLS options")));
        }
        let tls = is_tls.then(|| Tls::new(remote.tls.unwrap_or_default(), host)).transpose()?;
        let authorization = remote.token.as_deref().map(bearer).transpose();
        let authorization = authorization.map_err(|fault| bad(fault).mended_by("token-file"))?;
        Ok(Self { target, name, origin, tls, authorization, default_time_limit: None })
    }

    #[cfg(feature = "embedded")]
    pub(crate) fn embedded() -> Result<Self, Error> {
        let mut config = curling_server::Config::default();
        let default_time_limit = Some(std::mem::replace(&mut config.time_limit, Duration::MAX));
        // Both ends live and die together, and may be suspended together for any time.
        config.peer_timeout = Duration::MAX;
        let server = curling_server::Server::new(config).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot start the embedded server: {error}"))
                .caused_by(error)
        })?;
        let (name, origin) = ("the embedded server".to_owned(), Uri::from_static("http://embedded"));
        Ok(Self {
            target: Target::Embedded(server),
            name,
            origin,
            tls: None,
            authorization: None,
            default_time_limit,
        })
    }

    pub(crate) fn wire_options(&self, options: Options) -> v1::SolveOptions {
        v1::SolveOptions {
            max_throws: Some(options.max_throws.get()),
            time_limit: options.time_limit.or(self.default_time_limit).map(curling_proto::duration),
            count_routes_up_to: options.count_routes_up_to,
        }
    }

    /// Opens a new connection, which a balancer may send to another replica than the last.
    pub(crate) async fn dial(&self) -> Result<Connection, Error> {
        let refused = |cause| Error::new(ErrorKind::Refused, cause);
        let error = match timeout(PROMPT, self.connect()).await {
            Ok(Ok((connection, Greeting::Http2))) => return Ok(connection),
            Ok(Ok((_, Greeting::Tls))) => {
                refused("this port speaks TLS; write https://, or name its authority").mended_by("tls-ca")
            }
            Ok(Ok((_, Greeting::Other))) => refused("this port does not speak gRPC").mended_by("server"),
            Ok(Err(error)) => tls::explain(&error).unwrap_or_else(|| explain(error)),
            Err(_) => return Err(self.no_answer()),
        };
        Err(error.reworded(|cause| format!("cannot reach {}: {cause}", self.name)))
    }

    pub(crate) fn no_answer(&self) -> Error {
        Error::new(ErrorKind::Unavailable, format!("cannot reach {}: no answer within {PROMPT:?}", self.name))
    }

    async fn connect(&self) -> io::Result<(Connection, Greeting)> {
        let mut http = http2::Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new()).keep_alive_interval(PING).keep_alive_timeout(PING);
        let mut socket: Box<dyn Socket> = match &self.target {
            Target::Tcp(host, port) => {
                let socket = TcpStream::connect((host.as_str(), *port)).await?;
                socket.set_nodelay(true)?;
                Box::new(socket)
            }
            #[cfg(unix)]
            Target::Unix(path) => Box::new(tokio::net::UnixStream::connect(path).await?),
            #[cfg(not(unix))]
            Target::Unix(path) => return Err(io::Error::other(format!("{} needs Unix", path.display()))),
            #[cfg(feature = "embedded")]
            Target::Embedded(server) => {
                http.keep_alive_interval(None);
                Box::new(server.connect())
            }
        };
        if let Some(tls) = &self.tls {
            socket = Box::new(tls.connect(socket).await?);
        }
        let (socket, greeting) = Overheard::new(socket);
        let (sender, driver) = http.handshake(TokioIo::new(socket)).await.map_err(io::Error::other)?;
        tokio::spawn(driver);
        let greeting = greeting.await.map_err(|_| io::ErrorKind::UnexpectedEof)??;
        Ok((
            Connection { sender, origin: self.origin.clone(), authorization: self.authorization.clone() },
            greeting,
        ))
    }
}

fn explain(error: io::Error) -> Error {
    let cause = match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => {
            "it hung up without a word; check that the port is gRPC's, and whether it needs TLS".to_owned()
        }
        _ => error.to_string(),
    };
    Error::new(ErrorKind::Unavailable, cause).caused_by(error)
}

fn bearer(token: &str) -> Result<HeaderValue, String> {
    let header = format!("Bearer {}", credentials::token(token)?);
    let mut header = HeaderValue::try_from(header).map_err(|error| error.to_string())?;
    header.set_sensitive(true);
    Ok(header)
}
