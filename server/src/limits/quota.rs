//! A limit that no caller can use to lock others out, although a lone caller may use all of it.
//!
//! When it is full, a holder that has been idle for a while gives way, unless its caller holds less
//! than the newcomer's. Failing that, the caller that holds most gives way to one that will hold less.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::Activity;
use crate::{caller::Caller, sync::lock};

/// A holder counts as idle once the server has had no work for it for this long.
const MIN_IDLE_TIME: Duration = Duration::from_secs(2);

/// A call or a connection.
#[derive(Clone)]
pub(crate) struct Holder {
    pub(crate) caller: Caller,
    pub(crate) activity: Arc<Activity>,
    /// This is cancelled when the holder must give way.
    pub(crate) evicted: CancellationToken,
}

/// A fixed amount of something, shared by the whole server.
pub(crate) struct Quota {
    capacity: usize,
    /// The limit in words, for refusals.
    name: String,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    next_id: u64,
    claims: FxHashMap<u64, (Holder, usize)>,
    /// Callers that hold nothing are left out.
    by_caller: FxHashMap<Caller, usize>,
}

impl Quota {
    pub(crate) fn new(capacity: usize, name: String) -> Arc<Self> {
        Arc::new(Self { capacity, name, ledger: Mutex::default() })
    }

    pub(crate) fn unlimited() -> Arc<Self> {
        Self::new(usize::MAX, String::new())
    }

    pub(crate) fn claim(self: &Arc<Self>, amount: usize, holder: &Holder) -> Result<Claim, Status> {
        let mut ledger = lock(&self.ledger);
        ledger.next_id += 1;
        let id = ledger.next_id;
        ledger.claims.insert(id, (holder.clone(), 0));
        drop(ledger);
        let claim = Claim { quota: self.clone(), id };
        claim.resize(amount).map(|()| claim)
    }

    /// Takes `amount` even if there is no room, and never gives way. Later claims make up for it.
    pub(crate) fn set_aside(self: &Arc<Self>, amount: usize) -> SetAside {
        lock(&self.ledger).used += amount;
        SetAside { quota: self.clone(), amount }
    }

    pub(crate) fn used(&self) -> usize {
        lock(&self.ledger).used
    }

    pub(crate) fn is_over_half_full(&self) -> bool {
        self.used() > self.capacity / 2
    }

    /// Makes room although the quota is not full, for when the system's own limit is lower.
    pub(crate) fn evict_idlest(&self) {
        let mut ledger = lock(&self.ledger);
        if let Some(id) = ledger.idlest(0, None) {
            ledger.evict(id);
        }
    }
}

impl Ledger {
    fn held_by(&self, caller: Caller) -> usize {
        self.by_caller.get(&caller).copied().unwrap_or(0)
    }

    /// The largest and then the oldest idle claim of any caller that holds at least `min_held`.
    fn idlest(&self, min_held: usize, except: Option<u64>) -> Option<u64> {
        let idle = self.claims.iter().filter_map(|(&id, (holder, amount))| {
            let since = holder.activity.idle_since().filter(|since| since.elapsed() >= MIN_IDLE_TIME)?;
            (Some(id) != except && self.held_by(holder.caller) >= min_held).then_some((
                Reverse(amount),
                since,
                id,
            ))
        });
        idle.min().map(|(_, _, id)| id)
    }

    /// The largest and then the newest claim of the caller that holds most, if that is over `min_held`.
    fn greediest(&self, min_held: usize) -> Option<u64> {
        let (&caller, _) =
            self.by_caller.iter().filter(|&(_, &held)| held > min_held).max_by_key(|&(_, held)| held)?;
        let claims = self.claims.iter().filter(|(_, (holder, _))| holder.caller == caller);
        claims.max_by_key(|&(id, (_, amount))| (amount, id)).map(|(&id, _)| id)
    }

    fn set(&mut self, id: u64, new_amount: usize) {
        let Some((holder, amount)) = self.claims.get_mut(&id) else { return };
        let held = self.by_caller.remove(&holder.caller).unwrap_or(0) + new_amount - *amount;
        self.by_caller.extend((held > 0).then_some((holder.caller, held)));
        self.used = self.used + new_amount - *amount;
        *amount = new_amount;
    }

    fn release(&mut self, id: u64) -> Option<Holder> {
        self.set(id, 0);
        self.claims.remove(&id).map(|(holder, _)| holder)
    }

    fn evict(&mut self, id: u64) {
        self.release(id).inspect(|holder| holder.evicted.cancel());
    }
}

/// A share of a quota, given back when dropped.
pub(crate) struct Claim {
    quota: Arc<Quota>,
    id: u64,
}

impl Claim {
    /// Others give way if they must. If none does, the claim stays as it was.
    pub(crate) fn resize(&self, amount: usize) -> Result<(), Status> {
        let Quota { capacity, name, ledger } = &*self.quota;
        let refusal = || {
            Status::resource_exhausted(format!("the server is at its limit of {name}; retry after a pause"))
        };
        let mut ledger = lock(ledger);
        let (holder, before) = ledger.claims.get(&self.id).ok_or_else(refusal)?;
        let caller = holder.caller;
        let growth = amount.saturating_sub(*before);
        while growth > 0 && ledger.used + growth > *capacity {
            let held = ledger.held_by(caller);
            let victim = ledger.idlest(held, Some(self.id)).or_else(|| ledger.greediest(held + growth));
            ledger.evict(victim.ok_or_else(refusal)?);
        }
        ledger.set(self.id, amount);
        Ok(())
    }

    pub(crate) fn quota(&self) -> &Quota {
        &self.quota
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&self.quota.ledger).release(self.id);
    }
}

/// A part of a quota that has no holder, given back when dropped.
pub(crate) struct SetAside {
    quota: Arc<Quota>,
    amount: usize,
}

impl Drop for SetAside {
    fn drop(&mut self) {
        lock(&self.quota.ledger).used -= self.amount;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holder(caller: u64) -> Holder {
        Holder {
            caller: Caller::Connection(caller),
            activity: Activity::new(None),
            evicted: CancellationToken::new(),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_holder_idle_for_long_enough_gives_way_and_the_idlest_first() {
        let quota = Quota::new(3, String::new());
        let holders = [0, 1, 2].map(holder);
        let _busy_call = Activity::new(Some(holders[0].activity.clone())).busy();
        let _claims = holders.each_ref().map(|holder| quota.claim(1, holder).unwrap());

        tokio::time::advance(MIN_IDLE_TIME / 2).await;
        assert!(quota.claim(1, &holder(9)).is_err());
        drop(holders[1].activity.busy());
        tokio::time::advance(MIN_IDLE_TIME).await;
        let _admitted = quota.claim(1, &holder(9)).unwrap();
        assert_eq!(holders.map(|holder| holder.evicted.is_cancelled()), [false, false, true]);
    }

    #[tokio::test(start_paused = true)]
    async fn whoever_holds_most_gives_way_and_never_takes_from_one_that_holds_less() {
        let quota = Quota::new(100, String::new());
        let holders = [0, 0, 0, 1].map(holder);
        let _claims = [(0, 20), (1, 50), (2, 25), (3, 5)]
            .map(|(index, amount)| quota.claim(amount, &holders[index]).unwrap());
        let _busy = holders[..3].iter().map(|holder| holder.activity.busy()).collect::<Vec<_>>();
        tokio::time::advance(MIN_IDLE_TIME).await;
        assert!(quota.claim(1, &holder(0)).is_err());

        let _no_longer_idle = holders[3].activity.busy();
        let newcomer = quota.claim(10, &holder(2)).unwrap();
        assert_eq!(holders.map(|holder| holder.evicted.is_cancelled()), [false, true, false, false]);
        assert!(newcomer.resize(51).is_err());
        assert_eq!(quota.used(), 60);
    }
}
