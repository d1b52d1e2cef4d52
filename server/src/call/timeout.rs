//! Reads the time that a caller allows. Each function gives `None` for a value that is malformed.

use std::time::Duration;

/// The `grpc-timeout` header is a number and a unit.
pub(super) fn grpc(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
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

/// The `connect-timeout-ms` header is a number of up to ten digits.
pub(super) fn connect(text: &str) -> Option<Duration> {
    text.parse().ok().filter(|_| text.len() <= 10).map(Duration::from_millis)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_read_and_nonsense_is_not() {
        let nanos = |text| grpc(text).map(|timeout| timeout.as_nanos());
        let read = ["2n", "2u", "2m", "2S", "2M", "99999999H"].map(|text| nanos(text).unwrap());
        assert_eq!(
            read,
            [2, 2_000, 2_000_000, 2_000_000_000, 120_000_000_000, 99_999_999 * 3_600_000_000_000]
        );
        assert_eq!(["", "S", "5", "5s", "5é", "-5S", "99999999999S"].map(nanos), [None; 7]);
    }
}
