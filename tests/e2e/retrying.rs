//! The client retries whatever a retry can cure, and otherwise ends and says why.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use curling_client::{Client, Error, ErrorKind, Options};
use curling_tests::local::{LocalServer, panicking_board, stalling_board};
use curling_tests::process::{Process, binary, curling};
use curling_tests::proxy::{FakeProxy, grpc_response, web_page};
use curling_tests::relay::{Relay, Route};
use curling_tests::{http, patiently, random_boards, reference_answer, skip};
use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, Full};
use hyper::Response;
use hyper::body::Bytes;
use tonic::body::Body;
use tonic::{Code, Status};

use crate::common::{connect, credentials, start_job};
use crate::{THREE, assert_says, blocking, easy_board};

/// The failures of a stream and of a unary call.
async fn failures(proxy: &FakeProxy, retry_for: Duration) -> [Error; 2] {
    let client = connect(&proxy.address).await;
    let options = Options::default().with_retry_for(retry_for);
    let streamed = patiently(client.solve(stream::iter([easy_board()]), options).try_next()).await;
    [streamed.unwrap_err(), patiently(client.hint(&easy_board(), &[], options)).await.unwrap_err()]
}

#[track_caller]
fn assert_retried(error: &Error, is_retried: bool) {
    let signs = [error.kind() == ErrorKind::Unavailable, error.to_string().contains("after retrying")];
    assert_eq!(signs, [is_retried; 2], "{error}");
}

/// Fails every call with `status`: at once, or after it has taken the work and held it for a while.
async fn failing(status: Status, is_in_the_middle: bool) -> FakeProxy {
    FakeProxy::by_path(move |path| {
        let empty_message = Bytes::from_static(&[0; 5]);
        let is_probe = path.ends_with("GetLimits");
        let opening = if path.ends_with("SolveBatches") { empty_message.clone() } else { Bytes::new() };
        let trailers = status.clone().into_http::<()>().into_parts().0.headers;
        let ending = async {
            tokio::time::sleep(Duration::from_millis(1500)).await;
            Some(Ok(trailers))
        };
        std::future::ready(match is_in_the_middle {
            false => status.clone().into_http(),
            true if is_probe => grpc_response(empty_message, Status::ok("")),
            true => grpc_response(Bytes::new(), Status::ok(""))
                .map(|_| Body::new(Full::new(opening).with_trailers(ending))),
        })
    })
    .await
}

/// Runs a future while the clock goes some ten times as fast.
async fn hurried<T>(future: impl Future<Output = T>) -> T {
    let hurry = async {
        for _ in 0..30_000 {
            skip(Duration::from_millis(30)).await;
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::select! {
        output = future => output,
        () = hurry => panic!("gave up waiting"),
    }
}

/// Each way in which a job or a call fails, with how long it took and how often it said "retrying".
async fn outcomes(proxy: &FakeProxy, retry_for: Duration) -> [(Error, Duration, usize); 2] {
    let options = Options::default().with_retry_for(retry_for);
    let run = async |is_stream| {
        let reports = Arc::new(AtomicUsize::new(0));
        let count = reports.clone();
        let client = connect(&proxy.address).await.on_retry(move |_| _ = count.fetch_add(1, Relaxed));
        let began = tokio::time::Instant::now();
        let board = easy_board();
        let error = match is_stream {
            true => client.solve(stream::iter([board]), options).try_next().await.unwrap_err(),
            false => join_all((0..3).map(|_| client.solve_one(&board, options))).await.remove(0).unwrap_err(),
        };
        (error, began.elapsed(), reports.load(Relaxed))
    };
    tokio::join!(run(true), run(false)).into()
}

/// For a connection that never gets as far as a certificate.
fn trusting_anything(address: &str) -> curling_client::Remote {
    curling_client::Remote::new(address).tls_ca(credentials().read("our-ca"))
}

#[tokio::test]
async fn a_proxys_page_is_named_by_its_cause_and_retried_only_if_that_can_help() {
    for (status, cause, is_retried) in [
        (401, "credentials", false),
        (403, "credentials", false),
        (404, "routes", false),
        (200, "routes", false),
        (413, "size", false),
        (429, "limiting the rate", true),
        (502, "no working replica", true),
        (503, "no working replica", true),
        (504, "timeout", true),
    ] {
        let proxy = FakeProxy::start(move || async move { web_page(status) }).await;
        for error in failures(&proxy, Duration::from_millis(100)).await {
            assert_retried(&error, is_retried);
            assert_says(&error.to_string(), &format!("HTTP {status}"));
            assert_says(&error.to_string(), cause);
        }
    }
}

#[tokio::test]
async fn one_table_of_failures_holds_for_streams_and_unary_calls_at_the_start_and_in_the_middle() {
    const OUTAGE: &str = "gave up after retrying for 15s";
    const BREAKS: &str = "the same work broke off 10 times";
    let mut table =
        vec![(Code::ResourceExhausted, "full", [OUTAGE; 2]), (Code::Internal, "a search failed", [""; 2])];
    table.extend(
        [Code::Unavailable, Code::Cancelled, Code::Unknown, Code::Internal]
            .map(|code| (code, "reset", [OUTAGE, BREAKS])),
    );
    table.extend(
        [Code::InvalidArgument, Code::OutOfRange, Code::Unauthenticated, Code::NotFound]
            .map(|code| (code, "no", [""; 2])),
    );
    let rows = table.iter().flat_map(|row| [(row, false), (row, true)]).map(
        async |(&(code, message, endings), is_in_the_middle)| {
            let proxy = failing(Status::new(code, message), is_in_the_middle).await;
            let ending = endings[usize::from(is_in_the_middle)];
            for (error, _, reports) in outcomes(&proxy, Duration::from_secs(15)).await {
                assert_says(&error.to_string(), message);
                assert_says(&error.to_string(), ending);
                assert_eq!(error.to_string().contains("gave up"), !ending.is_empty(), "{error}");
                assert_eq!(error.kind() == ErrorKind::Unavailable, !ending.is_empty(), "{error}");
                assert!(ending != OUTAGE || reports == 1, "{code:?}: {reports}");
            }
        },
    );
    hurried(join_all(rows)).await;
}

#[tokio::test]
async fn a_pause_that_the_other_end_asks_for_is_kept_within_the_time_to_retry() {
    let far_off = "Fri, 01 Jan 2100 00:00:00 GMT";
    let rows = [
        ("retry-after", "4", 3),
        ("retry-after", far_off, 1),
        ("retry-after", "18446744073709551615", 1),
        ("grpc-retry-pushback-ms", "4000", 3),
        ("grpc-retry-pushback-ms", "-1", 1),
    ];
    let rows = rows.map(async |(name, value, tries)| {
        let proxy = FakeProxy::start(move || async move {
            let mut response = if name == "retry-after" {
                web_page(429)
            } else {
                Status::resource_exhausted("").into_http()
            };
            response.headers_mut().insert(name, value.parse().unwrap());
            response
        })
        .await;
        for (_, time, _) in outcomes(&proxy, Duration::from_secs(11)).await {
            assert_eq!((11..20).contains(&time.as_secs()), value != "-1", "{value}: {time:?}");
        }
        assert_eq!(proxy.requests(), 4 * tries, "{value}");
    });
    hurried(join_all(rows)).await;
}

#[tokio::test]
async fn the_servers_explanation_gets_through_a_proxy_that_speaks_http_1_to_it() {
    let server = LocalServer::start(|_| {}).await;
    let reply = http::post(&server.address, "Solve", "Content-Type: application/grpc\r\n", "").await;
    let response = Response::builder().status(reply.status).header("content-type", "application/json");
    let response = response.body(String::from_utf8(reply.body).unwrap()).unwrap();
    let proxy = FakeProxy::start(move || std::future::ready(response.clone())).await;
    for error in failures(&proxy, Duration::from_hours(1)).await {
        assert_says(&error.to_string(), "HTTP 415");
        assert_says(&error.to_string(), "a proxy must use HTTP/2 to the server");
    }
}

#[tokio::test]
async fn a_proxy_that_is_slow_to_refuse_is_retried_for_just_as_long_as_asked() {
    for retry_for in [Duration::from_secs(2), Duration::from_hours(1)] {
        let proxy = FakeProxy::start(async || {
            tokio::time::sleep(Duration::from_millis(1100)).await;
            web_page(503)
        })
        .await;
        let client = connect(&proxy.address).await;
        let board = easy_board();
        let outlast_forty_requests = async {
            for _ in (0..5000).take_while(|_| proxy.requests() < 40) {
                skip(Duration::from_millis(100)).await;
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::select! {
            hint = client.hint(&board, &[], Options::default().with_retry_for(retry_for)) => {
                assert_says(&hint.unwrap_err().to_string(), "gave up after retrying for 2s");
                assert!(proxy.requests() <= 5);
            }
            () = outlast_forty_requests => assert_eq!((retry_for, proxy.requests() >= 40), (Duration::from_hours(1), true)),
        }
    }
}

#[tokio::test]
async fn calls_that_wait_for_a_server_share_one_dial() {
    let first = LocalServer::start(|_| {}).await;
    let second = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&first.address]).await;
    let client = connect(&relay.address).await;
    let board = stalling_board();
    let calls = join_all((0..200).map(|_| client.solve_one(&board, Options::default())));
    let (solutions, ()) = tokio::join!(patiently(calls), async {
        first.searches.begun.subscribe().wait_for(|&begun| begun >= 200).await.unwrap();
        second.searches.release();
        relay.switch_to(&second.address);
    });
    assert!(solutions.into_iter().all(|solution| solution.unwrap().throws() == Some(3)));
    assert_eq!(relay.connections(), 2);
}

#[tokio::test]
async fn a_batch_that_outlasts_every_connection_is_split_until_it_gets_through() {
    let (searched, mut count) = tokio::sync::watch::channel(0);
    let server = LocalServer::start(|config| {
        config.solver = Arc::new(move |board, limit, _| {
            std::thread::sleep(Duration::from_millis(2));
            searched.send_modify(|count| *count += 1);
            curling_core::solve(board, limit)
        });
    })
    .await;
    let relay = Relay::to(&[&server.address]).await;
    let boards = random_boards(1, 504, 6);
    let expected: Vec<_> = boards.iter().map(reference_answer).collect();
    let solutions = connect(&relay.address).await.solve(stream::iter(boards), Options::default());
    let cut_after_every_80_boards = async {
        loop {
            let next_cut = *count.borrow() + 80;
            count.wait_for(|&count| count >= next_cut).await.unwrap();
            relay.switch_to(&server.address);
        }
    };
    tokio::select! {
        throws = patiently(solutions.map_ok(|solution| solution.throws()).try_collect::<Vec<_>>()) => {
            assert_eq!(throws.unwrap(), expected);
        }
        () = cut_after_every_80_boards => {}
    }
}

#[tokio::test]
async fn a_board_that_breaks_every_call_is_blamed_alone_after_the_answers_before_it() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let boards = [vec![easy_board(); 5], vec![stalling_board(), easy_board()]].concat();
    let solutions = connect(&relay.address).await.solve(stream::iter(boards), Options::default());
    let crash_for_ever = async {
        loop {
            server.searches.until_stalled(1).await;
            relay.set(Route::Nowhere);
            server.searches.until_stalled(0).await;
            relay.switch_to(&server.address);
        }
    };
    tokio::select! {
        mut items = solutions.collect::<Vec<_>>() => {
            assert_says(&items.pop().unwrap().unwrap_err().to_string(), "the same work broke off 10 times");
            assert_eq!(items.into_iter().map(|solution| solution.unwrap().throws()).collect::<Vec<_>>(), [Some(2); 5]);
        }
        () = crash_for_ever => {}
    }
}

#[tokio::test]
async fn levels_first_call_is_retried() {
    let proxy = FakeProxy::start(async || web_page(503)).await;
    let args = format!("level --retry-for 300ms --server {}", proxy.address);
    assert_says(&blocking(move || curling(&args, "")).await.stderr, "gave up after retrying");
    assert!(proxy.requests() > 1);
}

#[tokio::test]
async fn a_wrong_response_ends_the_job_and_never_leaves_it_waiting() {
    // The first message answers the probe, and the second holds no solution for the batch.
    let proxy = FakeProxy::start(async || grpc_response([0; 10][..].into(), tonic::Status::ok(""))).await;
    let args = format!("solve --retry-for 1h --server {}", proxy.address);
    let ran = blocking(move || curling(&args, THREE)).await;
    assert_eq!(ran.code, 4);
    assert_says(&ran.stderr, "against the schema");
}

#[tokio::test]
async fn only_unanswered_batches_go_to_the_next_server() {
    let (first, second) = tokio::join!(LocalServer::start(|_| {}), LocalServer::start(|_| {}));
    let relay = Relay::to(&[&first.address]).await;
    let (boards, mut queue) = tokio::sync::mpsc::unbounded_channel();
    let mut solutions = connect(&relay.address)
        .await
        .solve(stream::poll_fn(move |context| queue.poll_recv(context)), Options::default());
    let mut next = async || patiently(solutions.next()).await.map(|solution| solution.unwrap().throws());
    boards.send(easy_board()).unwrap();
    assert_eq!(next().await, Some(Some(2)));

    boards.send(stalling_board()).unwrap();
    first.searches.until_stalled(1).await;
    second.searches.release();
    relay.switch_to(&second.address);
    drop(boards);
    assert_eq!([next().await, next().await], [Some(Some(3)), None]);
    // The one board had a first try, and then a long search.
    assert_eq!(*second.searches.begun.borrow(), 2);
}

#[tokio::test]
async fn one_long_batch_outlasts_restarts_far_apart_and_long_absences() {
    let mut server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let job = start_job(&connect(&relay.address).await, vec![stalling_board()], Options::default());
    for _ in 0..3 {
        server.searches.until_stalled(1).await;
        skip(Duration::from_secs(40)).await;
        relay.set(Route::Nowhere);
        relay.until_connections(relay.connections() + 1).await;
        skip(Duration::from_secs(15)).await;
        server = LocalServer::start(|_| {}).await;
        relay.switch_to(&server.address);
    }
    server.searches.release();
    assert_eq!(patiently(job).await.unwrap().unwrap(), [Some(3)]);
}

#[tokio::test]
async fn a_unary_call_outlasts_a_restart_too() {
    let (first, second) = tokio::join!(LocalServer::start(|_| {}), LocalServer::start(|_| {}));
    let relay = Relay::to(&[&first.address]).await;
    let (client, board) = (connect(&relay.address).await, stalling_board());
    let (solution, ()) = tokio::join!(patiently(client.solve_one(&board, Options::default())), async {
        first.searches.until_stalled(1).await;
        skip(Duration::from_secs(40)).await;
        relay.set(Route::Nowhere);
        relay.until_connections(3).await;
        second.searches.release();
        relay.switch_to(&second.address);
    });
    assert_eq!(solution.unwrap().throws(), Some(3));
}

#[tokio::test]
async fn a_connect_that_is_never_answered_is_given_up_and_tried_again() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let client = connect(&relay.address).await;
    relay.set(Route::Nowhere);
    client.limits().await.unwrap_err();
    relay.set(Route::Silence);

    let before = relay.connections();
    let job =
        start_job(&client, vec![easy_board()], Options::default().with_retry_for(Duration::from_hours(1)));
    for tries in 1..=2 {
        relay.until_connections(before + tries).await;
        skip(Duration::from_secs(6)).await;
    }
    relay.switch_to(&server.address);
    assert_eq!(patiently(job).await.unwrap().unwrap(), [Some(2)]);

    relay.set(Route::Silence);
    let (before, secure) = (relay.connections(), trusting_anything(&relay.address));
    let (failure, ()) = tokio::join!(Client::connect(secure), async {
        relay.until_connections(before + 1).await;
        skip(Duration::from_secs(6)).await;
    });
    assert_says(&failure.unwrap_err().to_string(), "no answer within 5s");
}

#[tokio::test]
async fn a_search_that_panics_ends_the_job_at_once() {
    let server = LocalServer::start(|_| {}).await;
    let error = start_job(&connect(&server.address).await, vec![panicking_board()], Options::default())
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!((error.kind(), *server.searches.begun.borrow()), (ErrorKind::Refused, 1));
    assert_says(&error.to_string(), "Internal: a search failed");
    assert!(std::error::Error::source(&error).is_some());
}

#[tokio::test]
async fn a_refusal_is_the_last_item() {
    let server = LocalServer::start(|_| {}).await;
    let options = Options::default().with_time_limit(Duration::ZERO);
    let solutions = connect(&server.address).await.solve(stream::repeat(easy_board()), options);
    let items = solutions.map(|solution| solution.map_err(|error| error.kind())).collect::<Vec<_>>();
    assert_eq!(patiently(items).await, [Err(ErrorKind::Refused)]);
}

#[tokio::test]
async fn a_server_that_stays_away_gets_one_line_and_then_exit_4_with_how_far_it_got() {
    let server = LocalServer::start(|_| {}).await;
    let relay = Relay::to(&[&server.address]).await;
    let mut client =
        Process::start(binary("curling").args(["solve", "--retry-for", "2s", "--server", &relay.address]));
    client.type_in(THREE);
    let mut client = blocking(move || (client.await_lines(3), client).1).await;
    relay.set(Route::Nowhere);
    client.type_in(THREE);
    let ran = blocking(move || client.finish()).await;
    assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.lines().count()), (4, "1\n2\n-1\n", 2), "{ran:?}");
    assert_says(&ran.stderr, "; retrying for up to 2s\n");
    assert_says(&ran.stderr, "(see --retry-for); answered 3 boards, and stopped before the one at -:8");
}

#[tokio::test]
async fn a_unary_call_that_has_paused_moves_on_without_another_pause() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    // The first try is told to pause, the second is never taken, and the third fails for good.
    let mut pause = Status::resource_exhausted("").into_http::<()>();
    pause.headers_mut().insert("grpc-retry-pushback-ms", 20_000.into());
    let script = [Some(pause), None, Some(Status::invalid_argument("the end").into_http())];
    tokio::spawn(async move {
        let mut script = script.into_iter();
        while let Ok((socket, _)) = listener.accept().await {
            let mut connection = h2::server::handshake(socket).await.unwrap();
            while let Some(Ok((_, mut sender))) = connection.accept().await {
                match script.next().flatten() {
                    Some(response) => drop(sender.send_response(response, true)),
                    None => sender.send_reset(h2::Reason::REFUSED_STREAM),
                }
            }
        }
    });
    let client = connect(&address).await;
    let options = Options::default().with_retry_for(Duration::from_secs(35));
    let error = hurried(client.hint(&easy_board(), &[], options)).await.unwrap_err();
    assert_says(&error.to_string(), "the end");
}
