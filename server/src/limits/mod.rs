//! Admission control: the memory, and the number of calls and connections, that all callers share.
//!
//! A lone caller may use nearly all of it. When the server is full, it refuses new calls, so that work which
//! has begun is finished. In the few cases that [`eviction`] describes, it ends an open call to let in the new
//! one.

mod budget;
mod eviction;
mod permit;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tokio::time::Instant;
use tonic::Status;

pub(crate) use self::budget::Budget;
use self::eviction::Shortage;
pub(crate) use self::permit::Permit;
use crate::{caller::Caller, sync::lock};

/// A caller may send this much on one stream before the server has read it.
pub(crate) const STREAM_WINDOW: usize = 256 << 10;

/// With less than this, the largest search and the largest request would not both have room.
pub(crate) const MIN_MEMORY: usize = 192 << 20;

/// The memory of a call before it has any message.
const CALL_BYTES: usize = 16 << 10;

/// The memory of a reply that waits: its task, its stream and its headers.
const REPLY_BYTES: usize = 8 << 10;

/// A call of up to this size is never refused for lack of memory. That is safe because the number of open calls
/// is limited.
const SMALL_CALL_BYTES: usize = 32 << 10;

const MAX_UNARY_CALLS: usize = 512;
const MAX_OTHER_CALLS: usize = 128;

/// What a permit is for. Each kind has its own limit, so that none can crowd out another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Connection,
    Stream,
    SearchingCall,
    QuickCall,
    Reflection,
    HealthCheck,
    /// A gRPC channel with health checking keeps one watcher open for as long as it lives. So each connection
    /// may have one, and only further watchers count against a limit.
    FirstWatcher,
    ExtraWatcher,
    /// A response over HTTP/2 that belongs to no open call, such as a refusal or a file of the page.
    Reply,
}

impl Kind {
    const COUNT: usize = 9;

    /// The memory to reserve before there is any message. Health calls are covered by their connection's.
    fn bytes(self) -> usize {
        match self {
            Self::Connection => budget::CONNECTION_BYTES,
            // A stream may hold a full flow-control window of unread requests, and parts of a response.
            Self::Stream | Self::Reflection => STREAM_WINDOW + (96 << 10),
            Self::SearchingCall | Self::QuickCall => CALL_BYTES,
            Self::Reply => REPLY_BYTES,
            Self::HealthCheck | Self::FirstWatcher | Self::ExtraWatcher => 0,
        }
    }
}

pub(crate) struct Limits {
    pub(crate) budget: Budget,
    max_streams: usize,
    table: Mutex<Table>,
}

/// The permits that have been admitted, by id, with the totals that every admission needs.
#[derive(Default)]
struct Table {
    entries: FxHashMap<u64, Admitted>,
    open: [usize; Kind::COUNT],
    bytes: usize,
}

struct Admitted {
    permit: Arc<Permit>,
    bytes: usize,
}

impl Table {
    fn remove(&mut self, id: u64) -> Option<Arc<Permit>> {
        let Admitted { permit, bytes } = self.entries.remove(&id)?;
        self.open[permit.kind as usize] -= 1;
        self.bytes -= bytes;
        Some(permit)
    }

    /// Evicts enough to overcome all of the `shortages`, or else evicts nothing and refuses the newcomer.
    fn make_room(&mut self, newcomer: &Permit, shortages: &[Shortage]) -> Result<(), Status> {
        if shortages.is_empty() {
            return Ok(());
        }
        let victims = eviction::victims(self.entries.values(), newcomer, shortages, Instant::now())?;
        for victim in victims.into_iter().filter_map(|id| self.remove(id)) {
            victim.revoke(Status::resource_exhausted(
                "the server is full, and ended this call because it was idle or its caller held the most; retry after a pause",
            ));
        }
        Ok(())
    }
}

impl Limits {
    pub(crate) fn new(budget: Budget, max_streams: usize) -> Self {
        Self { budget, max_streams, table: Mutex::default() }
    }

    /// An upper bound on the calls that can be open at once, which HTTP/2's own limits must allow.
    pub(crate) fn max_calls(&self) -> usize {
        self.max_streams.saturating_add(2 * MAX_UNARY_CALLS + 4 * MAX_OTHER_CALLS)
    }

    /// How many permits of a kind may be open, and their name in the message of a refusal.
    fn most_open(&self, kind: Kind) -> (usize, &'static str) {
        match kind {
            Kind::Connection => (self.budget.max_connections, "connections"),
            Kind::Stream => (self.max_streams, "open streams"),
            Kind::SearchingCall => (MAX_UNARY_CALLS, "open unary calls that search"),
            Kind::QuickCall => (MAX_UNARY_CALLS, "open unary calls that search nothing"),
            Kind::Reflection => (MAX_OTHER_CALLS, "open reflection calls"),
            Kind::HealthCheck => (MAX_OTHER_CALLS, "open health checks"),
            Kind::Reply => (MAX_UNARY_CALLS, "unwritten replies"),
            Kind::FirstWatcher => (usize::MAX, "open health watchers"),
            Kind::ExtraWatcher => (MAX_OTHER_CALLS, "open health watchers beyond one a connection"),
        }
    }

    /// Counts a permit against the limits until it is released or evicted.
    pub(crate) fn admit(&self, permit: &Arc<Permit>, has_named_tokens: bool) -> Result<(), Status> {
        let mut table = lock(&self.table);
        let entry = Admitted { permit: permit.clone(), bytes: permit.kind.bytes() };
        let mut shortages = Vec::new();
        let (most, name) = self.most_open(permit.kind);
        if table.open[permit.kind as usize] >= most {
            shortages.push(lack_of_one(same_kind, most, name));
        }
        // We learn a caller's token only from its first request. If callers without a named token could keep
        // every connection busy, one with such a token could never connect. So they may use only seven eighths.
        let most = self.budget.max_connections / 8 * 7;
        if has_named_tokens
            && table.open[Kind::Connection as usize] >= most
            && unnamed_call(&entry, permit) == 1
            && table.entries.values().map(|other| unnamed_call(other, permit)).sum::<usize>() >= most
        {
            shortages.push(lack_of_one(unnamed_call, most, "open calls without a named token"));
        }
        if permit.kind != Kind::Connection {
            shortages.extend(self.lack_of_memory(&table, 0, entry.bytes));
        }
        table.make_room(permit, &shortages)?;
        table.open[permit.kind as usize] += 1;
        table.bytes += entry.bytes;
        table.entries.insert(permit.id, entry);
        Ok(())
    }

    /// Reserves memory for all the messages that a call holds at once. A reservation never shrinks, because the
    /// connection's buffers keep the size that they have grown to.
    pub(crate) fn reserve(&self, permit: &Permit, message_bytes: usize) -> Result<(), Status> {
        let mut table = lock(&self.table);
        let Some(held) = table.entries.get(&permit.id).map(|entry| entry.bytes) else {
            let reason = permit.revocation.get().cloned();
            return Err(reason.unwrap_or_else(|| Status::cancelled("the call has ended")));
        };
        let bytes = held.max(permit.kind.bytes() + message_bytes);
        let shortage = self.lack_of_memory(&table, held, bytes);
        table.make_room(permit, shortage.as_slice())?;
        table.entries.entry(permit.id).and_modify(|entry| entry.bytes = bytes);
        table.bytes += bytes - held;
        Ok(())
    }

    /// Says what is lacking if a call's reservation is to grow from `held` to `bytes`.
    ///
    /// A call may take only half of the memory that is free. So as the server fills, large new calls are
    /// refused first, while open calls can still grow and small calls can still get in.
    fn lack_of_memory(&self, table: &Table, held: usize, bytes: usize) -> Option<Shortage> {
        let wanted = bytes - held;
        let capacity = self.budget.calls;
        if wanted == 0 || bytes <= SMALL_CALL_BYTES || table.bytes + 2 * wanted <= capacity {
            return None;
        }
        let advice = if wanted > 1 << 20 { ", or send a smaller batch, which gets in sooner" } else { "" };
        Some(Shortage {
            amount: |entry, _| if entry.permit.kind == Kind::Connection { 0 } else { entry.bytes },
            wanted,
            missing: (table.bytes + wanted).saturating_sub(capacity),
            refusal: refusal(self.budget.total >> 20, "MiB of memory") + advice,
        })
    }

    pub(crate) fn release(&self, permit: &Permit) {
        lock(&self.table).remove(permit.id);
    }

    pub(crate) fn open(&self, kind: Kind) -> usize {
        lock(&self.table).open[kind as usize]
    }

    pub(crate) fn open_calls(&self) -> usize {
        let table = lock(&self.table);
        table.entries.len() - table.open[Kind::Connection as usize] - table.open[Kind::Reply as usize]
    }

    pub(crate) fn has_open(&self, kind: Kind, caller: Caller) -> bool {
        lock(&self.table)
            .entries
            .values()
            .any(|entry| entry.permit.kind == kind && entry.permit.caller == caller)
    }

    pub(crate) fn memory_used(&self) -> usize {
        lock(&self.table).bytes
    }

    pub(crate) fn is_over_half_full(&self) -> bool {
        self.memory_used() > self.budget.calls / 2
    }

    /// Closes an idle connection, if there is one, for when the system's own limit is lower than ours.
    pub(crate) fn evict_idle_connection(&self) {
        let _ = lock(&self.table).make_room(&Permit::for_connection(), &[lack_of_one(same_kind, 0, "")]);
    }
}

fn same_kind(entry: &Admitted, newcomer: &Permit) -> usize {
    usize::from(entry.permit.kind == newcomer.kind)
}

/// Gives 1 for a call without a named token, and otherwise 0. Health calls and replies do not
/// count, because they do not keep their connection busy.
fn unnamed_call(entry: &Admitted, _: &Permit) -> usize {
    usize::from(
        !matches!(entry.permit.kind, Kind::Connection | Kind::Reply)
            && entry.bytes > 0
            && !entry.permit.caller.is_named(),
    )
}

fn lack_of_one(amount: fn(&Admitted, &Permit) -> usize, limit: usize, name: &str) -> Shortage {
    Shortage { amount, wanted: 1, missing: 1, refusal: refusal(limit, name) }
}

fn refusal(limit: usize, name: &str) -> String {
    format!("the server is at its limit of {limit} {name}; retry after a pause")
}
