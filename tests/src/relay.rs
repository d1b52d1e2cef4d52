//! One address in front of servers that come and go, so that no test binds a port twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::net::{TcpListener, TcpStream};
use tokio::{sync::watch, task::JoinSet};

use crate::patiently;

#[derive(Clone)]
pub enum Route {
    /// Connections go to these servers in turn.
    To(Vec<String>),
    /// Connections are closed at once.
    Nowhere,
    /// Connections stay open, old ones too, but nothing passes.
    Silence,
}

pub struct Relay {
    pub address: String,
    route: watch::Sender<Route>,
    accepted: watch::Receiver<usize>,
    _tasks: JoinSet<()>,
}

impl Relay {
    pub async fn to(servers: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let route = watch::Sender::new(Route::To(servers.iter().map(ToString::to_string).collect()));
        let ((count, accepted), routes, turn) =
            (watch::channel(0), route.clone(), Arc::new(AtomicUsize::new(0)));
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                count.send_modify(|count| *count += 1);
                connections.spawn(carry(socket, routes.subscribe(), turn.fetch_add(1, Relaxed)));
            }
        });
        Self { address, route, accepted, _tasks: tasks }
    }

    /// Any change but to `Silence` breaks the open connections.
    pub fn set(&self, route: Route) {
        self.route.send_replace(route);
    }

    pub fn switch_to(&self, server: &str) {
        self.set(Route::To(vec![server.to_owned()]));
    }

    pub fn connections(&self) -> usize {
        *self.accepted.borrow()
    }

    pub async fn until_connections(&self, count: usize) {
        patiently(self.accepted.clone().wait_for(|&accepted| accepted >= count)).await.unwrap();
    }
}

async fn carry(mut socket: TcpStream, mut route: watch::Receiver<Route>, turn: usize) {
    let first = route.borrow_and_update().clone();
    let mut server = None;
    if let Route::To(servers) = first {
        let Ok(connected) = TcpStream::connect(&servers[turn % servers.len()]).await else { return };
        let connected = server.insert(connected);
        drop((socket.set_nodelay(true), connected.set_nodelay(true)));
        tokio::select! {
            _ = tokio::io::copy_bidirectional(&mut socket, connected) => return,
            _ = route.changed() => {}
        }
    }
    drop(route.wait_for(|route| !matches!(route, Route::Silence)).await);
}
