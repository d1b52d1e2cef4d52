//! `curling status`.

use std::io::{self, Write};

use crate::ErrorKind;
use curling_reader::printable;

use crate::cli::connection::Connection;
use crate::cli::exit::{Exit, Failure, say};

/// Print a server's health, version and limits; exit 0 only if it is serving
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curling status --server 127.0.0.1:50051")]
#[command(mut_arg("server", |server| server.required(true)), mut_arg("retry_for", |unused| unused.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result<Exit, Failure> {
    let client = args.connection.open().await?;
    let mut out = io::stdout();
    let failure = |error| args.connection.failure(&error);
    if !client.is_serving().await.map_err(failure)? {
        writeln!(out, "health: NOT_SERVING").map_err(|error| Failure::from(error).after(Exit::Server))?;
        return Ok(Exit::Server);
    }
    writeln!(out, "health: SERVING")?;
    let limits = match client.limits().await {
        // A health check should not need the secret.
        Err(error) if error.kind() == ErrorKind::Unauthenticated && args.connection.token_file.is_none() => {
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
