//! Opens connections, each within a bounded time, and says plainly why it cannot.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use curling_proto::credentials;
use curling_proto::socket::{Socket, unix_path};
use http::{HeaderValue, Uri};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::connection::{Connection, Sender};
use super::greeting::{Greeting, GreetingReader};
use super::tls::{self, Tls};
use crate::{Error, ErrorKind, Remote};

/// The time allowed for connecting, TLS included, and for an answer that needs no search.
pub(crate) const QUICK_TIMEOUT: Duration = Duration::from_secs(5);

/// A silent server is pinged after this long, and has as long again to answer.
const PING_TIMEOUT: Duration = Duration::from_secs(10);

enum Target {
    Tcp(String, u16),
    Unix(std::path::PathBuf),
    #[cfg(feature = "embedded")]
    Embedded(curling_server::Server),
}

pub(crate) struct Dialer {
    target: Target,
    /// The target, for people.
    pub(crate) name: Arc<str>,
    origin: Uri,
    tls: Option<Tls>,
    authorization: Option<HeaderValue>,
}

impl Dialer {
    pub(crate) fn remote(remote: Remote) -> Result<Self, Error> {
        let bad = |message: String| Error::new(ErrorKind::Settings, message);
        let origin = remote
            .uri()
            .map_err(|fault| bad(format!("{:?} is not a server address; {fault}", remote.address)))?;
        let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_tls = origin.scheme_str() == Some("https");
        let (target, name) = match unix_path(&remote.address) {
            Some(path) => (Target::Unix(path.into()), remote.address),
            None => {
                let port = origin.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
                (Target::Tcp(host.to_owned(), port), origin.to_string().trim_end_matches('/').to_owned())
            }
        };
        if !is_tls && remote.tls.is_some() {
            return Err(bad(format!("{name} is not encrypted; write https:// to use the TLS options")));
        }
        let tls = is_tls.then(|| Tls::new(remote.tls.unwrap_or_default(), host)).transpose()?;
        let authorization = remote.token.as_deref().map(bearer).transpose()?;
        Ok(Self { target, name: name.into(), origin, tls, authorization })
    }

    #[cfg(feature = "embedded")]
    pub(crate) fn embedded(server: curling_server::Server) -> Self {
        let origin = Uri::from_static("http://embedded");
        Self {
            target: Target::Embedded(server),
            name: "the embedded server".into(),
            origin,
            tls: None,
            authorization: None,
        }
    }

    /// The addresses of the server's name, in order. There are none if it is not found, or has no name.
    pub(super) async fn look_up(&self) -> Vec<SocketAddr> {
        let Target::Tcp(host, port) = &self.target else { return Vec::new() };
        let found = timeout(QUICK_TIMEOUT, lookup_host((host.as_str(), *port))).await;
        found.into_iter().flatten().flatten().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Opens a new connection, which a balancer may send to another replica than the last.
    pub(super) async fn dial(&self, address: Option<SocketAddr>) -> Result<Connection, Error> {
        let refused = |cause| Error::new(ErrorKind::Refused, cause);
        let error = match timeout(QUICK_TIMEOUT, self.connect(address)).await {
            Ok(Ok((connection, Greeting::Http2))) => return Ok(connection),
            Ok(Ok((_, Greeting::Tls))) => {
                refused("this port speaks TLS; write https://, or name its authority").with_hint("tls-ca")
            }
            Ok(Ok((_, Greeting::Other))) => refused("this port does not speak gRPC").with_hint("server"),
            Ok(Err(error)) => tls::explain(&error).unwrap_or_else(|| explain(error)),
            Err(_) => return Err(Error::no_answer(&self.name)),
        };
        let message = format!("cannot reach {}: {error}", self.name);
        Err(error.with_message(message))
    }

    async fn connect(&self, address: Option<SocketAddr>) -> io::Result<(Connection, Greeting)> {
        let mut socket: Box<dyn Socket> = match &self.target {
            Target::Tcp(host, port) => {
                let socket = match address {
                    Some(address) => TcpStream::connect(address).await?,
                    // The name was not found, and this says why.
                    None => TcpStream::connect((host.as_str(), *port)).await?,
                };
                socket.set_nodelay(true)?;
                Box::new(socket)
            }
            #[cfg(unix)]
            Target::Unix(path) => Box::new(tokio::net::UnixStream::connect(path).await?),
            #[cfg(not(unix))]
            Target::Unix(_path) => return Err(io::Error::other(curling_proto::socket::NO_UNIX_SOCKETS)),
            #[cfg(feature = "embedded")]
            Target::Embedded(server) => {
                return Ok((self.connection(Sender::Embedded(server.direct())), Greeting::Http2));
            }
        };
        if let Some(tls) = &self.tls {
            socket = Box::new(tls.connect(socket).await?);
        }
        let (socket, greeting) = GreetingReader::new(socket);
        let mut http = http2::Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new()).keep_alive_interval(PING_TIMEOUT).keep_alive_timeout(PING_TIMEOUT);
        let (sender, driver) = http.handshake(TokioIo::new(socket)).await.map_err(io::Error::other)?;
        tokio::spawn(driver);
        let greeting = greeting.await.map_err(|_| io::ErrorKind::UnexpectedEof)??;
        Ok((self.connection(Sender::Http2(sender)), greeting))
    }

    fn connection(&self, sender: Sender) -> Connection {
        let authorization = self.authorization.clone();
        Connection {
            sender: Arc::new(sender),
            name: self.name.clone(),
            origin: self.origin.clone(),
            authorization,
        }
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

fn bearer(token: &str) -> Result<HeaderValue, Error> {
    let header = format!("Bearer {}", credentials::token(token).map_err(Error::from_credentials)?);
    let mut header =
        HeaderValue::try_from(header).map_err(|error| Error::new(ErrorKind::Settings, error.to_string()))?;
    header.set_sensitive(true);
    Ok(header)
}
