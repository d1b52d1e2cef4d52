//! The methods that the server knows. Logs and metrics use these names, never a caller's text.

use curling_proto::{Rpc, SERVICE_NAME};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Solver(Rpc),
    HealthCheck,
    HealthWatch,
    Reflection,
    ReflectionAlpha,
    Unknown,
}

impl Method {
    pub(crate) fn of(path: &str) -> Self {
        match path.strip_prefix('/').and_then(|path| path.split_once('/')).unwrap_or_default() {
            (SERVICE_NAME, name) => {
                Rpc::ALL.iter().copied().find(|rpc| rpc.name() == name).map_or(Self::Unknown, Self::Solver)
            }
            ("grpc.health.v1.Health", "Check") => Self::HealthCheck,
            ("grpc.health.v1.Health", "Watch") => Self::HealthWatch,
            ("grpc.reflection.v1.ServerReflection", "ServerReflectionInfo") => Self::Reflection,
            ("grpc.reflection.v1alpha.ServerReflection", "ServerReflectionInfo") => Self::ReflectionAlpha,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Solver(rpc) => rpc.name(),
            Self::HealthCheck | Self::HealthWatch => "health",
            Self::Reflection | Self::ReflectionAlpha => "reflection",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        let others = [Self::HealthCheck, Self::Reflection, Self::Unknown];
        Rpc::ALL.iter().copied().map(Self::Solver).chain(others).map(Self::name)
    }

    pub(crate) fn is_health(self) -> bool {
        matches!(self, Self::HealthCheck | Self::HealthWatch)
    }

    pub(crate) fn is_solver(self) -> bool {
        matches!(self, Self::Solver(_))
    }

    pub(crate) fn takes_one_message(self) -> bool {
        !self.is_streaming() || self == Self::HealthWatch
    }

    pub(crate) fn is_streaming(self) -> bool {
        match self {
            Self::Solver(rpc) => rpc.is_streaming(),
            Self::HealthWatch | Self::Reflection | Self::ReflectionAlpha => true,
            Self::HealthCheck | Self::Unknown => false,
        }
    }
}
