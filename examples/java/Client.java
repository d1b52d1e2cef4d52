import curling.v1.Board;
import curling.v1.Solution;
import curling.v1.SolveBatchRequest;
import curling.v1.SolverServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Sends boards to a curling server and prints each answer: java Client [HOST:PORT] */
public final class Client {
  /** This spreads calls over a name's addresses, and carries a unary call through a restart. */
  private static final Map<String, ?> SERVICE_CONFIG =
      Map.of("loadBalancingConfig", List.of(Map.of("round_robin", Map.of())), "methodConfig", List.of(Map.of(
          "name", List.of(Map.of("service", "curling.v1.SolverService")),
          "waitForReady", true,
          "retryPolicy", Map.of(
              "maxAttempts", 5.0,
              "initialBackoff", "1s",
              "maxBackoff", "10s",
              "backoffMultiplier", 2.0,
              "retryableStatusCodes", List.of("UNAVAILABLE", "RESOURCE_EXHAUSTED")))));

  private Client() {}

  /** 0 is ice, 1 a block, 2 the start and 3 the goal. */
  private static Board board(String... rows) {
    String cells = String.join("", rows);
    return Board.newBuilder().setWidth(rows[0].length()).setHeight(rows.length).setCells(cells).build();
  }

  private static String describe(Solution solution) {
    return switch (solution.getOutcome()) {
      case OUTCOME_SOLVED -> solution.getThrows() + " " + solution.getRouteList().stream()
          .map(direction -> direction.name().replace("DIRECTION_", "").substring(0, 1))
          .collect(Collectors.joining());
      case OUTCOME_NO_ROUTE -> "-1";
      default -> solution.getOutcome() + ": " + solution.getDetail();
    };
  }

  public static void main(String[] args) {
    ManagedChannel channel = ManagedChannelBuilder.forTarget(args.length > 0 ? args[0] : "127.0.0.1:50051")
        .usePlaintext().defaultServiceConfig(SERVICE_CONFIG).enableRetry().perRpcBufferLimit(5 << 20).build();
    SolveBatchRequest request = SolveBatchRequest.newBuilder()
        .addAllBoards(List.of(board("20011", "00000", "00030"), board("213"), board("200"), board("31201")))
        .build();
    try {
      SolverServiceGrpc.newBlockingStub(channel).withDeadlineAfter(60, TimeUnit.SECONDS)
          .solveBatch(request).getSolutionsList()
          .forEach(solution -> System.out.println(describe(solution)));
    } finally {
      channel.shutdownNow();
    }
  }
}
