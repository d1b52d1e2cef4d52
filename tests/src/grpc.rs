//! Bare gRPC calls, without the client library's batching and retries.

use curling_core::Board;
use curling_proto::v1::{self, solver_service_client::SolverServiceClient};
use futures_util::{Stream, stream};
use tokio::sync::mpsc;
use tonic::transport::{Channel, Endpoint};
use tonic::{IntoStreamingRequest, Status, Streaming};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
    health_client::HealthClient,
};

use crate::patiently;

pub type Solver = SolverServiceClient<Channel>;

pub fn endpoint(address: &str) -> Endpoint {
    Endpoint::from_shared(format!("http://{address}")).unwrap()
}

pub async fn connect(address: &str) -> Channel {
    endpoint(address).connect().await.unwrap()
}

pub async fn solver(address: &str) -> Solver {
    Solver::new(connect(address).await)
}

/// A client whose streams take next to nothing unread, so that not reading is felt at once.
pub async fn narrow_solver(address: &str) -> Solver {
    Solver::new(endpoint(address).initial_stream_window_size(1024).connect().await.unwrap())
}

pub async fn health(channel: &Channel, service: &str) -> Result<ServingStatus, Status> {
    let request = HealthCheckRequest { service: service.to_owned() };
    Ok(patiently(HealthClient::new(channel.clone()).check(request)).await?.into_inner().status())
}

pub async fn watch(channel: &Channel, service: &str) -> Result<Streaming<HealthCheckResponse>, Status> {
    let request = HealthCheckRequest { service: service.to_owned() };
    Ok(patiently(HealthClient::new(channel.clone()).watch(request)).await?.into_inner())
}

pub async fn next_health(watcher: &mut Streaming<HealthCheckResponse>) -> Result<ServingStatus, Status> {
    Ok(patiently(watcher.message()).await?.unwrap().status())
}

pub fn batch(batch_id: u64, boards: &[Board]) -> v1::SolveBatchesRequest {
    v1::SolveBatchesRequest {
        batch_id,
        boards: boards.iter().cloned().map(Into::into).collect(),
        options: None,
    }
}

pub fn single(board: Board) -> v1::SolveRequest {
    v1::SolveRequest { board: Some(board.into()), options: None }
}

pub async fn solve(
    solver: &Solver,
    request: impl tonic::IntoRequest<v1::SolveRequest>,
) -> Result<v1::Solution, Status> {
    Ok(patiently(solver.clone().solve(request)).await?.into_inner().solution.unwrap())
}

pub async fn start(
    solver: &Solver,
    requests: impl IntoStreamingRequest<Message = v1::SolveBatchesRequest>,
) -> Result<Streaming<v1::SolveBatchesResponse>, Status> {
    Ok(patiently(solver.clone().solve_batches(requests)).await?.into_inner())
}

/// Sends `batch` over and over, but not for ever.
pub fn flood(batch: v1::SolveBatchesRequest) -> impl Stream<Item = v1::SolveBatchesRequest> {
    stream::iter(std::iter::repeat_n(batch, 100_000))
}

/// A `SolveBatches` call, driven by hand.
pub struct OpenStream {
    requests: Option<mpsc::UnboundedSender<v1::SolveBatchesRequest>>,
    responses: Streaming<v1::SolveBatchesResponse>,
}

impl OpenStream {
    pub async fn open(solver: &Solver) -> Result<Self, Status> {
        Self::open_with(solver, None).await
    }

    pub async fn open_with(solver: &Solver, header: Option<(&'static str, &str)>) -> Result<Self, Status> {
        let (requests, mut queue) = mpsc::unbounded_channel();
        let mut request = tonic::Request::new(stream::poll_fn(move |context| queue.poll_recv(context)));
        if let Some((name, value)) = header {
            request.metadata_mut().insert(name, value.parse().unwrap());
        }
        Ok(Self { requests: Some(requests), responses: start(solver, request).await? })
    }

    pub fn send(&self, request: v1::SolveBatchesRequest) {
        // If the call has ended, `next` says why.
        drop(self.requests.as_ref().unwrap().send(request));
    }

    pub fn half_close(&mut self) {
        self.requests = None;
    }

    pub async fn next(&mut self) -> Result<Option<v1::SolveBatchesResponse>, Status> {
        patiently(self.responses.message()).await
    }

    /// The next response's id, and the throws of each of its solutions.
    pub async fn throws(&mut self) -> (u64, Vec<Option<u32>>) {
        let response = self.next().await.unwrap().unwrap();
        (response.batch_id, response.solutions.iter().map(|solution| solution.throws).collect())
    }

    pub async fn failure(&mut self) -> Status {
        self.next().await.unwrap_err()
    }
}

/// Makes `SolveBatch` calls of tiny boards on a connection whose window stays closed, so that no answer can be
/// written. The calls stay open as long as their responses are kept.
pub async fn call_with_closed_window(
    address: &str,
    calls: usize,
    boards: usize,
) -> Vec<h2::client::ResponseFuture> {
    let socket = tokio::net::TcpStream::connect(address).await.unwrap();
    let (mut client, connection) =
        h2::client::Builder::new().initial_window_size(0).handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let boards = vec![Board::new(2, 1, "23").unwrap().into(); boards];
    let request = prost::Message::encode_to_vec(&v1::SolveBatchRequest { boards, options: None });
    let message =
        prost::bytes::Bytes::from([&[0], &(request.len() as u32).to_be_bytes()[..], &request].concat());
    let mut responses = Vec::new();
    for _ in 0..calls {
        let head = hyper::Request::post("http://test/curling.v1.SolverService/SolveBatch");
        let head = head.header("content-type", "application/grpc").body(()).unwrap();
        let Ok((response, mut stream)) = client.send_request(head, false) else { break };
        drop(stream.send_data(message.clone(), true));
        responses.push(response);
        // With this pace, calls end as fast as they come, and so are not refused for their number alone.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
    }
    responses
}
