use curling_core::Generator;
use tokio_util::sync::CancellationToken;

use super::permit::IDLE_TIME;
use super::*;

fn permit(kind: Kind, caller: Caller) -> Arc<Permit> {
    Permit::new(kind, caller, CancellationToken::new(), None)
}

#[tokio::test(start_paused = true)]
async fn only_what_has_been_idle_for_long_enough_gives_way_and_the_idlest_first() {
    let limits = Limits::new(Budget::new(None, 1), 3);
    let streams = [(); 5].map(|()| permit(Kind::Stream, Caller::new_connection()));
    assert!(streams[..3].iter().all(|stream| limits.admit(stream, false).is_ok()));
    let _busy = streams[0].busy();
    tokio::time::advance(IDLE_TIME / 2).await;
    assert!(limits.admit(&streams[3], false).is_err());
    streams[1].note_bytes(1 << 20);
    streams[2].note_bytes(10);
    tokio::time::advance(IDLE_TIME).await;
    limits.admit(&streams[4], false).unwrap();
    assert_eq!(streams.map(|stream| stream.close.is_cancelled()), [false, false, true, false, false]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_evicts_nobody_and_callers_without_a_name_keep_out_no_named_one() {
    let mut refusals = 0;
    let mut evictions = 0;
    for seed in 0..20 {
        let dice = &mut Generator::new(seed);
        let limits = Limits::new(Budget::new(Some(MIN_MEMORY), 2), dice.number(2..=20));
        let mut permits = Vec::new();
        for _ in 0..500 {
            let kind = [Kind::Stream, Kind::SearchingCall][dice.number(0..=1)];
            let newcomer = permit(kind, Caller::Connection(dice.number(0..=40) as u64));
            let bytes = dice.number(0..=4 << 20) >> dice.number(0..=6);
            for step in [&|| limits.admit(&newcomer, false), &|| limits.reserve(&newcomer, bytes)]
                as [&dyn Fn() -> _; 2]
            {
                let open = limits.open_calls();
                if step().is_err() {
                    assert_eq!(limits.open_calls(), open, "seed {seed}");
                    refusals += 1;
                }
            }
            assert!(limits.memory_used() <= limits.budget.calls + SMALL_CALL_BYTES * limits.open_calls());
            permits.push(newcomer);
        }
        evictions += permits.iter().filter(|permit| permit.close.is_cancelled()).count();
        let named = permit(Kind::Stream, Caller::Named(0));
        assert!(limits.admit(&named, true).is_ok() && limits.reserve(&named, 4 << 20).is_ok(), "seed {seed}");
    }
    assert!(refusals > 100 && evictions > 100, "{refusals} refusals, {evictions} evictions");
}

#[test]
fn calls_without_a_name_leave_connections_idle_only_if_a_named_caller_may_come() {
    for (has_named_tokens, expected) in [(false, 512), (true, 448)] {
        let limits = Limits::new(Budget::new(Some(256 << 20), 2), 1);
        let connect_and_call = |_: &usize| {
            let connection = Permit::for_connection();
            limits.admit(&connection, false).is_ok()
                && limits.admit(&permit(Kind::SearchingCall, connection.caller), has_named_tokens).is_ok()
        };
        assert_eq!((0..600).take_while(connect_and_call).count(), expected);
    }
}
