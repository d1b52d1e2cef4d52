//! `curling status`.

use std::io::{self, Write};

use crate::ErrorKind;
use curling_reader::printable;
use futures_util::future::join_all;

use crate::cli::exit::{Exit, Failure, say};
use crate::cli::server_args::ServerArgs;

/// Print the health, version and limits of each server named; exit 0 only if all are serving
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curling status --server 127.0.0.1:50051")]
#[command(mut_arg("server", |server| server.required(true)), mut_arg("retry_for", |unused| unused.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    server: ServerArgs,
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let servers = args.server.each_server();
    let reports = join_all(servers.iter().map(async |(server, options)| {
        let addresses = options.each_address().await;
        join_all(addresses.iter().map(async |(address, options)| {
            let name = address
                .filter(|_| addresses.len() > 1)
                .map_or(server.clone(), |address| format!("{server} at {address}"));
            let mut text = Vec::new();
            let result = report(options, &mut text).await;
            (name, text, result)
        }))
        .await
    }))
    .await;
    let has_several = reports.iter().flatten().count() > 1;
    let mut separator = "";
    let mut exit = Exit::Answered;
    for addresses in reports {
        // A name is as good as its best address, since `localhost` often has one that nothing listens on.
        let mut best = Exit::Server;
        for (name, mut text, result) in addresses {
            if has_several {
                let health: &[u8] = if text.is_empty() { b"health: UNKNOWN\n" } else { &text };
                text = [format!("{separator}server: {}\n", printable(&name)).as_bytes(), health].concat();
                separator = "\n";
            }
            let written = io::stdout().write_all(&text);
            best = best.min(result.unwrap_or_else(Failure::report));
            written.map_err(|error| Failure::from(error).after(exit.max(best)))?;
        }
        exit = exit.max(best);
    }
    Ok(exit)
}

async fn report(options: &ServerArgs, out: &mut Vec<u8>) -> Result<Exit, Failure> {
    let client = options.open().await?;
    let failure = |error| options.failure(&error);
    if !client.is_serving().await.map_err(failure)? {
        writeln!(out, "health: NOT_SERVING")?;
        return Ok(Exit::Server);
    }
    writeln!(out, "health: SERVING")?;
    let limits = match client.limits().await {
        // A health check should not need the secret.
        Err(error) if error.kind() == ErrorKind::Unauthenticated && options.token_file.is_none() => {
            say("curling: this server shows its version and limits only with --token-file");
            return Ok(Exit::Answered);
        }
        limits => limits.map_err(failure)?,
    };
    writeln!(out, "version: {}", printable(&limits.version))?;
    writeln!(out, "workers: {}", limits.workers)?;
    writeln!(out, "max_side: {}", limits.max_side)?;
    writeln!(out, "max_throws: {}", limits.max_throws)?;
    writeln!(out, "max_batch_boards: {}", limits.max_batch_boards)?;
    writeln!(out, "max_message_bytes: {}", limits.max_message_bytes)?;
    writeln!(out, "max_streams: {}", limits.max_streams)?;
    writeln!(out, "time_limit: {}", humantime::format_duration(limits.time_limit))?;
    Ok(Exit::Answered)
}
