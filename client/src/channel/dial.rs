//! Opens connections, each within a bounded time, and says plainly why it cannot.

use std::{collections::BTreeSet, io, net::SocketAddr, sync::Arc, time::Duration};

use curling_support::credentials;
use curling_support::socket::{Socket, unix_path};
use http::{HeaderValue, Uri};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::ReplicaId;
use super::connection::{Connection, Sender};
use super::greeting::{self, Greeting};
use super::tls::{self, Tls};
use crate::{Error, ErrorKind, Remote};

/// The time allowed for connecting, TLS included, and for an answer that needs no search.
pub(crate) const QUICK_TIMEOUT: Duration = Duration::from_secs(5);

/// glibc waits 5 s for a name server before it asks the next, and goes twice through up to three of them.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(31);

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
    /// The target's name in messages.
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
                let host = remote.only_address.map_or(host.to_owned(), |address| address.ip().to_string());
                (Target::Tcp(host, port), origin.to_string().trim_end_matches('/').to_owned())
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

    /// The addresses of the server's name, sorted. A Unix socket or the embedded server has the single address
    /// `None`.
    pub(crate) async fn look_up(&self) -> Result<Vec<Option<SocketAddr>>, Error> {
        let Target::Tcp(host, port) = &self.target else { return Ok(vec![None]) };
        let found = timeout(LOOK_UP_TIMEOUT, lookup_host((host.as_str(), *port))).await;
        match found.unwrap_or_else(|late| Err(late.into())) {
            Ok(addresses) => Ok(addresses.map(Some).collect::<BTreeSet<_>>().into_iter().collect()),
            Err(error) => {
                let message = format!("cannot reach {}: the look-up of its name failed: {error}", self.name);
                Err(Error::new(ErrorKind::Unavailable, message).caused_by(error))
            }
        }
    }

    /// Opens a new connection. With `shows_address`, messages give the address after the name, to tell the
    /// name's replicas apart.
    pub(super) async fn dial(&self, replica: ReplicaId, shows_address: bool) -> Result<Connection, Error> {
        let name: Arc<str> =
            match replica.1.filter(|address| shows_address && !self.name.ends_with(&address.to_string())) {
                Some(address) => format!("{} at {address}", self.name).into(),
                None => self.name.clone(),
            };
        let refused = |cause| Error::new(ErrorKind::Refused, cause);
        let error = match timeout(QUICK_TIMEOUT, self.connect(replica.1)).await {
            Ok(Ok((sender, Greeting::Http2))) => {
                return Ok(Connection {
                    sender: Arc::new(sender),
                    replica,
                    runtime: tokio::runtime::Handle::current(),
                    name,
                    origin: self.origin.clone(),
                    authorization: self.authorization.clone(),
                });
            }
            Ok(Ok((_, Greeting::Tls))) => {
                refused("this port speaks TLS; write https://, or name its authority").with_hint("tls-ca")
            }
            Ok(Ok((_, Greeting::Other))) => refused("this port does not speak gRPC").with_hint("server"),
            Ok(Err(error)) => tls::explain(&error).unwrap_or_else(|| explain(error)),
            Err(_) => return Err(Error::no_answer(&name)),
        };
        let message = format!("cannot reach {name}: {error}");
        Err(error.with_message(message))
    }

    async fn connect(&self, address: Option<SocketAddr>) -> io::Result<(Sender, Greeting)> {
        let mut socket: Box<dyn Socket> = match &self.target {
            Target::Tcp(..) => {
                let socket = TcpStream::connect(address.as_slice()).await?;
                socket.set_nodelay(true)?;
                Box::new(socket)
            }
            #[cfg(unix)]
            Target::Unix(path) => Box::new(tokio::net::UnixStream::connect(path).await?),
            #[cfg(not(unix))]
            Target::Unix(_path) => return Err(io::Error::other(curling_support::socket::NO_UNIX_SOCKETS)),
            #[cfg(feature = "embedded")]
            Target::Embedded(server) => {
                return Ok((Sender::Embedded(server.direct()), Greeting::Http2));
            }
        };
        if let Some(tls) = &self.tls {
            socket = Box::new(tls.connect(socket).await?);
        }
        let (socket, greeting) = greeting::intercept(socket);
        let mut http = http2::Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new()).keep_alive_interval(PING_TIMEOUT).keep_alive_timeout(PING_TIMEOUT);
        let (sender, driver) = http.handshake(TokioIo::new(socket)).await.map_err(io::Error::other)?;
        tokio::spawn(driver);
        Ok((Sender::Http2(sender), greeting.await?))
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
