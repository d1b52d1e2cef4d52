"""The records that a call hands to the native module, which checks each field and names a bad one."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Settings:
    max_throws: int | None
    retry_for: float
    timeout: float | None
    time_limit: float | None = None
    count_routes: int = 0
    rate: bool = False
    explain: bool = False
    review: bool = False


@dataclass(slots=True)
class LevelSpec:
    width: int
    height: int
    throws: int | tuple[int, int] | None
    difficulty: float | tuple[float, float] | None
    blocks: int | None
    unique: bool
    seed: int


@dataclass(frozen=True)
class Remote:
    address: str
    token: str | None = field(repr=False)
    tls_ca: bytes | None
    tls_identity: tuple[bytes, bytes] | None = field(repr=False)
    tls_server_name: str | None
