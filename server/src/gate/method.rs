//! The methods that the server knows. Logs and metrics use these names, never a caller's text.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Stream,
    Unary,
    Health,
    Reflection,
}

#[derive(Clone, Copy)]
pub(super) struct Method {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
}

impl Method {
    pub(super) fn of(path: &str) -> Self {
        let (name, kind) = match path {
            "/curling.v1.SolverService/SolveBatches" => ("SolveBatches", Kind::Stream),
            "/curling.v1.SolverService/Solve" => ("Solve", Kind::Unary),
            "/curling.v1.SolverService/CheckRoute" => ("CheckRoute", Kind::Unary),
            "/curling.v1.SolverService/GetLimits" => ("GetLimits", Kind::Unary),
            _ if path.starts_with("/grpc.health.v1.Health/") => ("health", Kind::Health),
            _ if path.starts_with("/grpc.reflection.") => ("reflection", Kind::Reflection),
            _ => ("unknown", Kind::Unary),
        };
        Self { name, kind }
    }
}
