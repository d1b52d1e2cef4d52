use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use curling_core::Generator;
use futures_util::future::try_join_all;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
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
        let (input, output) = tokio::io::split(ours);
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
        tokio::spawn(
            async move { serve(&settings, input, output, Duration::from_hours(1), never, echo).await },
        );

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
