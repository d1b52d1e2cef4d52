use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use curling_core::Generator;
use futures_util::future::try_join_all;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use tokio::io::AsyncWriteExt;
use tokio::sync::Barrier;
use tonic::body::Body;

use super::{serve, settings};
use crate::limits::STREAM_WINDOW;

const STREAMS: usize = 3;

/// Sends more than a window on each stream, in frames of seeded sizes. Nothing is read until all are stalled.
#[tokio::test(start_paused = true)]
async fn unread_frames_of_any_size_are_joined_and_arrive_whole() {
    for (seed, largest) in [(1, 1), (2, 40), (3, 20_000)] {
        let (ours, theirs) = tokio::io::duplex(1 << 20);
        // With this, `h2` ends the connection if it ever holds more than some 250 small frames.
        let mut settings = settings(STREAMS);
        settings.data_frame_budget(64 << 10).initial_window_size(STREAM_WINDOW as u32 / 4);
        let may_read = Arc::new(Barrier::new(STREAMS + 1));
        let waiting = may_read.clone();
        let echo = move |request: Request<Body>| {
            let waiting = waiting.clone();
            async move {
                waiting.wait().await;
                Response::new(Body::new(Full::new(request.collect().await.unwrap().to_bytes())))
            }
        };
        let never = std::future::pending::<()>();
        tokio::spawn(async move {
            serve(&settings, ours, Duration::from_hours(1), never, echo, || Some(())).await
        });

        let (mut client, connection) = h2::client::handshake(theirs).await.unwrap();
        tokio::spawn(connection);
        let dice = &mut Generator::new(seed);
        let message: Bytes = (0..STREAM_WINDOW / 3).map(|_| dice.number(0..=255) as u8).collect();
        let mut responses = Vec::new();
        for _ in 0..STREAMS {
            let (response, mut stream) =
                client.send_request(Request::post("http://test/").body(()).unwrap(), false).unwrap();
            let mut rest = message.clone();
            while !rest.is_empty() {
                stream.send_data(rest.split_to(dice.number(1..=largest).min(rest.len())), false).unwrap();
            }
            stream.send_data(Bytes::new(), true).unwrap();
            responses.push(response);
        }
        // The paused clock moves on only when nothing else can happen.
        tokio::time::sleep(Duration::from_secs(1)).await;
        may_read.wait().await;
        let echoes = responses.into_iter().map(async |response| {
            let mut body = response.await?.into_body();
            let mut echoed = Vec::new();
            while let Some(data) = body.data().await.transpose()? {
                body.flow_control().release_capacity(data.len())?;
                echoed.extend(data);
            }
            Ok::<_, h2::Error>(echoed == message)
        });
        assert_eq!(try_join_all(echoes).await.unwrap(), [true; STREAMS], "seed {seed}");
    }
}

/// A response of headers alone needs no window, so only the socket can hold it back.
#[tokio::test(start_paused = true)]
async fn a_peer_that_never_reads_its_socket_is_soon_read_no_further() {
    let (ours, mut theirs) = tokio::io::duplex(1 << 10);
    let answered = Arc::new(AtomicUsize::new(0));
    let counter = answered.clone();
    let answer = move |_| {
        counter.fetch_add(1, Relaxed);
        async { Response::new(Body::empty()) }
    };
    let never = std::future::pending::<()>();
    tokio::spawn(async move {
        serve(&settings(100_000), ours, Duration::from_hours(1), never, answer, || Some(())).await
    });
    // The preface and empty settings, and then requests of `GET /`, each in one frame.
    let mut bytes = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0".to_vec();
    for stream in (1..20_000_u32).step_by(2) {
        bytes.extend([&[0, 0, 3, 1, 5][..], &stream.to_be_bytes(), &[0x82, 0x86, 0x84]].concat());
    }
    tokio::time::timeout(Duration::from_secs(1), theirs.write_all(&bytes)).await.unwrap_err();
    assert!((1..500).contains(&answered.load(Relaxed)), "{answered:?}");
}

#[test]
fn a_future_that_keeps_waking_itself_gets_a_few_rounds_and_then_gives_way() {
    let mut rounds = 0;
    let restless = super::poll_in_rounds(|task| {
        rounds += 1;
        task.waker().wake_by_ref();
        std::task::Poll::<()>::Pending
    });
    assert_eq!(futures_util::FutureExt::now_or_never(restless), None);
    assert_eq!(rounds, 3);
}
