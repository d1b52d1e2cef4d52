//! Reads the time that a caller allows. A header that is malformed counts as none.

use std::time::Duration;

use http::HeaderMap;

/// The `grpc-timeout` header: a number and a unit.
pub(super) fn grpc(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at(text.len().checked_sub(1)?);
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    Some(unit * count.parse::<u32>().ok()?)
}

/// The `connect-timeout-ms` header: up to ten digits.
pub(super) fn connect(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("connect-timeout-ms")?.to_str().ok().filter(|text| text.len() <= 10)?;
    Some(Duration::from_millis(text.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_read_and_nonsense_is_ignored() {
        let nanos = |text: &str| {
            let headers = HeaderMap::from_iter([("grpc-timeout".parse().unwrap(), text.parse().unwrap())]);
            grpc(&headers).map(|timeout| timeout.as_nanos())
        };
        let read = ["2n", "2u", "2m", "2S", "2M", "99999999H"].map(|text| nanos(text).unwrap());
        assert_eq!(
            read,
            [2, 2_000, 2_000_000, 2_000_000_000, 120_000_000_000, 99_999_999 * 3_600_000_000_000]
        );
        assert_eq!(["", "S", "5", "5s", "-5S", "99999999999S"].map(nanos), [None; 6]);
    }
}
