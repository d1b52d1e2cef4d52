//! What both binaries do as they start.

use std::{env, fs, panic, path::Path, time::Duration};

use tokio::runtime::{Builder, Runtime};

/// Makes an option's variable count as unset if it is empty.
pub fn ignore_empty_variable(arg: clap::Arg) -> clap::Arg {
    match arg.get_env().and_then(env::var_os) {
        Some(value) if value.is_empty() => arg.env(None),
        _ => arg,
    }
}

/// Parses a duration above zero, such as `500ms` or `2s`.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be above zero".to_owned()) } else { Ok(duration) }
}

/// Reads a file that an option names.
pub fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Builds a runtime. tokio panics if the system has no thread or file descriptor for it, so that
/// panic is caught here and made an error.
pub fn start_runtime(builder: &mut Builder) -> Result<Runtime, String> {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(panic::AssertUnwindSafe(|| builder.enable_all().build()));
    panic::set_hook(usual_hook);
    let cause = match built {
        Ok(Ok(runtime)) => return Ok(runtime),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => panic.downcast().map_or("tokio panicked".to_owned(), |cause| *cause),
    };
    Err(format!("cannot start, for want of threads or file descriptors: {cause}"))
}
