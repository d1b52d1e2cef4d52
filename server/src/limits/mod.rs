//! What callers share besides the cores: memory, and places for calls and connections.
//!
//! A lone caller may use nearly all of it. When the server is full, it refuses at the door, so that
//! work which has begun is finished. The [`ledger`] says who must give way instead.

mod budget;
mod holder;
mod ledger;

use std::sync::{Arc, Mutex};

use tonic::Status;

pub(crate) use self::budget::Budget;
pub(crate) use self::holder::Holder;
use self::ledger::{Entry, Ledger};
use crate::{caller::Caller, sync::lock};

/// A caller may send this much on one stream before the server has read it.
pub(crate) const STREAM_WINDOW: usize = 256 << 10;

/// With less than this, the largest search and the largest request would not both have room.
pub(crate) const MIN_MEMORY: usize = 192 << 20;

/// The memory of a call before it has any message.
const CALL_BYTES: usize = 16 << 10;

/// A call of up to this size is never refused for memory. The number of places bounds all of them.
const SMALL_CALL_BYTES: usize = 32 << 10;

const MAX_UNARY_CALLS: usize = 512;
const MAX_OTHER_CALLS: usize = 128;

/// What a holder occupies. Each kind has its own limit, so that none can crowd out another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Connection,
    Stream,
    SearchingCall,
    QuickCall,
    Reflection,
    HealthCheck,
    /// A gRPC channel keeps one health watcher open for as long as it lives, so each has room for one.
    FirstWatcher,
    ExtraWatcher,
}

impl Place {
    const COUNT: usize = 8;

    /// The memory that it takes before it has any message. A connection's covers its health calls.
    fn bytes(self) -> usize {
        match self {
            Self::Connection => budget::CONNECTION_BYTES,
            // These may have a full window unread, and the pieces of a response on their way out.
            Self::Stream | Self::Reflection => STREAM_WINDOW + (96 << 10),
            Self::SearchingCall | Self::QuickCall => CALL_BYTES,
            Self::HealthCheck | Self::FirstWatcher | Self::ExtraWatcher => 0,
        }
    }
}

pub(crate) struct Limits {
    pub(crate) budget: Budget,
    max_streams: usize,
    ledger: Mutex<Ledger>,
}

impl Limits {
    pub(crate) fn new(budget: Budget, max_streams: usize) -> Arc<Self> {
        Arc::new(Self { budget, max_streams, ledger: Mutex::default() })
    }

    /// More calls than one connection can have admitted.
    pub(crate) fn max_calls(&self) -> usize {
        self.max_streams.saturating_add(2 * MAX_UNARY_CALLS + 4 * MAX_OTHER_CALLS)
    }

    /// How many places of a kind there are, and what a refusal calls them.
    fn places(&self, place: Place) -> (usize, &'static str) {
        match place {
            Place::Connection => (self.budget.max_connections, "connections"),
            Place::Stream => (self.max_streams, "open streams"),
            Place::SearchingCall => (MAX_UNARY_CALLS, "open unary calls that search"),
            Place::QuickCall => (MAX_UNARY_CALLS, "open unary calls that search nothing"),
            Place::Reflection => (MAX_OTHER_CALLS, "open reflection calls"),
            Place::HealthCheck => (MAX_OTHER_CALLS, "open health checks"),
            Place::FirstWatcher => (usize::MAX, "open health watchers"),
            Place::ExtraWatcher => (MAX_OTHER_CALLS, "open health watchers beyond one a connection"),
        }
    }

    /// Gives `holder` a place, and the memory that goes with it.
    pub(crate) fn admit(self: &Arc<Self>, place: Place, holder: Arc<Holder>) -> Result<Claim, Status> {
        let mut ledger = lock(&self.ledger);
        let (places, name) = self.places(place);
        let same_place = |entry: &Entry| usize::from(entry.place == place);
        if ledger.open(place) >= places && !ledger.make_room(&holder, 1, 1, same_place) {
            return Err(refusal(places, name));
        }
        let entry = Entry { place, bytes: place.bytes(), holder: holder.clone() };
        // A token shows only after its connection is accepted, so some connections must be able to go idle.
        let most = self.budget.max_connections / 8 * 7;
        let unnamed_call = |entry: &Entry| {
            usize::from(
                entry.place != Place::Connection && entry.bytes > 0 && !entry.holder.caller.is_named(),
            )
        };
        if ledger.open(Place::Connection) >= most
            && unnamed_call(&entry) * ledger.entries().map(unnamed_call).sum::<usize>() >= most
            && !ledger.make_room(&holder, 1, 1, unnamed_call)
        {
            return Err(refusal(most, "open calls without a named token"));
        }
        if place != Place::Connection && entry.bytes > SMALL_CALL_BYTES {
            self.find_memory(&mut ledger, &holder, entry.bytes)?;
        }
        Ok(Claim { limits: self.clone(), id: ledger.add(entry), holder })
    }

    /// A claim may take half of what is free. So as the server fills, a large newcomer is refused
    /// while the calls under way can still grow, and smaller ones can still get in.
    fn find_memory(&self, ledger: &mut Ledger, holder: &Arc<Holder>, bytes: usize) -> Result<(), Status> {
        let capacity = self.budget.calls;
        let shortfall = (ledger.bytes() + bytes).saturating_sub(capacity);
        let size = |entry: &Entry| if entry.place == Place::Connection { 0 } else { entry.bytes };
        if ledger.bytes() + 2 * bytes <= capacity || ledger.make_room(holder, bytes, shortfall, size) {
            return Ok(());
        }
        Err(refusal(self.budget.total >> 20, "MiB of memory"))
    }

    pub(crate) fn open(&self, place: Place) -> usize {
        lock(&self.ledger).open(place)
    }

    pub(crate) fn open_calls(&self) -> usize {
        let ledger = lock(&self.ledger);
        ledger.entries().count() - ledger.open(Place::Connection)
    }

    pub(crate) fn is_held(&self, place: Place, caller: Caller) -> bool {
        lock(&self.ledger).entries().any(|entry| entry.place == place && entry.holder.caller == caller)
    }

    pub(crate) fn memory_used(&self) -> usize {
        lock(&self.ledger).bytes()
    }

    pub(crate) fn is_over_half_full(&self) -> bool {
        self.memory_used() > self.budget.calls / 2
    }

    /// Closes an idle connection although there are places left, for when the system's own limit is lower.
    pub(crate) fn evict_idle_connection(&self) {
        let connections = |entry: &Entry| usize::from(entry.place == Place::Connection);
        lock(&self.ledger).make_room(&Holder::of_connection(), 1, 1, connections);
    }
}

fn refusal(limit: usize, name: &str) -> Status {
    Status::resource_exhausted(format!("the server is at its limit of {limit} {name}; retry after a pause"))
}

/// A holder's place and memory, given back when dropped.
pub(crate) struct Claim {
    limits: Arc<Limits>,
    id: u64,
    pub(crate) holder: Arc<Holder>,
}

impl Claim {
    /// Makes room for messages of this size in all. A claim never shrinks, since its buffers do not.
    pub(crate) fn allow(&self, message_bytes: usize) -> Result<(), Status> {
        let mut ledger = lock(&self.limits.ledger);
        // A holder that has been evicted is about to end.
        let Some(entry) = ledger.get(self.id) else { return Err(evicted()) };
        let bytes = entry.place.bytes() + message_bytes;
        let growth = bytes.saturating_sub(entry.bytes);
        if growth > 0 && bytes > SMALL_CALL_BYTES {
            self.limits.find_memory(&mut ledger, &self.holder, growth)?;
        }
        ledger.grow(self.id, growth);
        Ok(())
    }

    pub(crate) fn release(&self) {
        lock(&self.limits.ledger).remove(self.id);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

pub(crate) fn evicted() -> Status {
    Status::resource_exhausted(
        "the server is full, and ended this call because it was idle or its caller held the most; retry after a pause",
    )
}
