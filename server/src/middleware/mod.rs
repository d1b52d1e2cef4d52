//! The layers that every call passes on its way to the service, outermost first:
//!
//! | layer | job |
//! | --- | --- |
//! | [`AnnounceClose`] | Says `Connection: close` where an early answer ends the connection. |
//! | [`Site`] | Answers the paths that are no calls. |
//! | [`Cors`] | Tells browsers which pages may call. |
//! | [`Identify`] | Finds the method and the protocol, and words the refusals of the layers below. |
//! | [`Authenticate`] | Checks the token, which may name the caller. |
//! | [`Admit`] | Finds the call room within the limits. |
//! | [`Own`] | Runs the call as a task that ends with its caller, its deadline or the server. |
//! | [`Translate`] | Turns JSON and gzip into plain gRPC, within the call's limits and its deadline. |

mod admission;
mod authentication;
mod call;
mod codes;
mod cors;
mod keep_alive;
mod protocol;
mod site;
mod timeout;
mod translate;

use std::sync::Arc;

use http::{Extensions, Request, Response};
use tonic::{Status, body::Body};
use tower::{Layer, ServiceBuilder, layer::layer_fn, service_fn, util::BoxCloneSyncService};

use self::{
    admission::Admit, authentication::Authenticate, call::Own, cors::Cors, protocol::Identify,
    translate::Translate,
};
pub(crate) use self::{admission::max_calls, codes::STATUSES, site::healthz};
use self::{keep_alive::AnnounceClose, site::Site};
use crate::{Config, Shared, scheduler::Scheduler, service};

/// The rest of the stack, as one layer sees it.
pub(crate) type Next = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

/// A layer's work: to answer a request, with or without the help of the layers below.
trait Middleware: Send + Sync + 'static {
    fn handle(
        self: Arc<Self>,
        request: Request<Body>,
        next: Next,
    ) -> impl Future<Output = Result<Response<Body>, Status>> + Send;
}

/// The service inside all its layers. Each request must bring its [`Peer`](crate::transport::Peer).
pub(crate) fn stack(config: &Config, scheduler: Arc<Scheduler>, shared: &Arc<Shared>) -> Next {
    ServiceBuilder::new()
        .layer(layer(AnnounceClose))
        .layer(layer(Site { shared: shared.clone() }))
        .layer(layer(Cors::new(&config.cors_origins)))
        .layer(layer(Identify { shared: shared.clone() }))
        .layer(layer(Authenticate { shared: shared.clone() }))
        .layer(layer(Admit::new(config, shared.memory.clone())))
        .layer(layer(Own { scheduler, shared: shared.clone() }))
        .layer(layer(Translate { peer_timeout: config.peer_timeout }))
        .service(service::routes(config, shared.metrics.clone(), shared.shutdown.draining.clone()))
}

fn layer(middleware: impl Middleware) -> impl Layer<Next, Service = Next> {
    let middleware = Arc::new(middleware);
    layer_fn(move |next: Next| {
        let middleware = middleware.clone();
        // Behind an `Arc`, the layers below are not copied each time that this one is.
        let next = Arc::new(next);
        Next::new(service_fn(move |request| middleware.clone().handle(request, Next::clone(&next))))
    })
}

/// Takes what an outer layer has added to a request.
pub(crate) fn extension<T: Clone + Send + Sync + 'static>(extensions: &Extensions) -> Result<T, Status> {
    extensions.get().cloned().ok_or_else(|| Status::internal("the server's layers are out of order"))
}
