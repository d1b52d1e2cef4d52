//! Has the designs of a pack made on a server, several at once.

use curling_core::{Level, Pack, PackError};
use curling_proto::{SolverServiceClient, v1};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::Semaphore;

use crate::{Client, Error, ErrorKind, Options};

/// Levels join the pack in order. While one takes long, up to this many later ones are designed.
const AHEAD: usize = 256;

/// The most calls open at once. It leaves most of a server's limit on calls to other callers.
const MAX_CALLS: usize = 128;

impl Client {
    /// Makes the levels of a new pack, on all of the server's cores. The options' time limit is for each level.
    ///
    /// It gives an item each time that the pack gains a level, which holds the levels that are
    /// [ready](Pack::take_ready) by then. If a level cannot be made, the earlier ones come first, and then an error.
    pub fn generate_pack(
        &self,
        mut pack: Pack,
        options: Options,
    ) -> impl Stream<Item = Result<Vec<Level>, Error>> + Send + Unpin + use<> {
        let client = self.clone();
        Box::pin(async_stream::try_stream! {
            let ask = async |mut solver: SolverServiceClient<_>, request| solver.get_limits(request).await;
            let workers = client.call(options, v1::GetLimitsRequest {}, ask).await?.workers;
            let calls = Semaphore::new((2 * workers as usize).clamp(1, MAX_CALLS));
            let design_in_turn = async |spec| {
                let _permit = calls.acquire().await;
                client.generate(&spec, options).await
            };
            let mut first_designs = stream::iter(pack.spec().first_designs()).map(&design_in_turn).buffered(AHEAD).boxed();
            while let Some(wanted) = pack.wanted() {
                let made_ahead = if pack.wants_first_design() { first_designs.next().await } else { None };
                let design = match made_ahead {
                    Some(design) => design,
                    None => client.generate(&wanted, options).await,
                };
                let offered = match design {
                    Err(error) if error.kind() != ErrorKind::NotFound => {
                        pack.fail(&error);
                        Err(error)
                    }
                    design => pack.offer(design).map_err(not_found),
                };
                if offered.is_err() || pack.wants_first_design() {
                    yield pack.take_ready();
                }
                offered?;
            }
        })
    }
}

fn not_found(error: PackError) -> Error {
    Error::new(ErrorKind::NotFound, error.to_string())
}
