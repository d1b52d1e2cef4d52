//! The methods that the server knows. Logs and metrics use these names, never a caller's text.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    SolveBatches,
    SolveBatch,
    Solve,
    Hint,
    Generate,
    CheckRoute,
    GetLimits,
    HealthCheck,
    HealthWatch,
    Reflection,
    ReflectionAlpha,
    Unknown,
}

impl Method {
    pub(crate) fn of(path: &str) -> Self {
        match path {
            "/curling.v1.SolverService/SolveBatches" => Self::SolveBatches,
            "/curling.v1.SolverService/SolveBatch" => Self::SolveBatch,
            "/curling.v1.SolverService/Solve" => Self::Solve,
            "/curling.v1.SolverService/Hint" => Self::Hint,
            "/curling.v1.SolverService/Generate" => Self::Generate,
            "/curling.v1.SolverService/CheckRoute" => Self::CheckRoute,
            "/curling.v1.SolverService/GetLimits" => Self::GetLimits,
            "/grpc.health.v1.Health/Check" => Self::HealthCheck,
            "/grpc.health.v1.Health/Watch" => Self::HealthWatch,
            "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" => Self::Reflection,
            "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo" => Self::ReflectionAlpha,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SolveBatches => "SolveBatches",
            Self::SolveBatch => "SolveBatch",
            Self::Solve => "Solve",
            Self::Hint => "Hint",
            Self::Generate => "Generate",
            Self::CheckRoute => "CheckRoute",
            Self::GetLimits => "GetLimits",
            Self::HealthCheck | Self::HealthWatch => "health",
            Self::Reflection | Self::ReflectionAlpha => "reflection",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn is_health(self) -> bool {
        matches!(self, Self::HealthCheck | Self::HealthWatch)
    }

    /// Whether it belongs to `curling.v1.SolverService`.
    pub(crate) fn is_solver(self) -> bool {
        !self.is_health() && !matches!(self, Self::Reflection | Self::ReflectionAlpha | Self::Unknown)
    }

    pub(crate) fn is_streaming(self) -> bool {
        matches!(self, Self::SolveBatches | Self::HealthWatch | Self::Reflection | Self::ReflectionAlpha)
    }
}
