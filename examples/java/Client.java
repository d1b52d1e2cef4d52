// The script `run` in this folder builds and runs this with Debian's packages, which it lists.
//
// With Maven, depend on io.grpc:grpc-netty-shaded, io.grpc:grpc-protobuf and io.grpc:grpc-stub, and
// generate the code with io.grpc:protoc-gen-grpc-java. That way has not been run.

import curling.v1.Board;
import curling.v1.Solution;
import curling.v1.SolveBatchRequest;
import curling.v1.SolverServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Sends boards to a curling server and prints each answer: java Client [HOST:PORT] */
public final class Client {
  /** This spreads calls over a name's addresses, and lets a call wait for a server that is restarting. */
  private static final Map<String, ?> SERVICE_CONFIG =
      Map.of("loadBalancingConfig", List.of(Map.of("round_robin", Map.of())), "methodConfig", List.of(Map.of(
          "name", List.of(Map.of("service", "curling.v1.SolverService")),
          "waitForReady", true)));

  private static final Set<Status.Code> WORTH_A_RETRY =
      Set.of(Status.Code.UNAVAILABLE, Status.Code.RESOURCE_EXHAUSTED, Status.Code.CANCELLED);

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

  /** Retries until the deadline. gRPC's own retry policy stops after five attempts, too soon for a full server. */
  private static List<Solution> solve(ManagedChannel channel, SolveBatchRequest request) throws InterruptedException {
    var solver = SolverServiceGrpc.newBlockingStub(channel).withDeadlineAfter(5, TimeUnit.MINUTES);
    while (true) {
      try {
        return solver.solveBatch(request).getSolutionsList();
      } catch (StatusRuntimeException error) {
        if (!WORTH_A_RETRY.contains(error.getStatus().getCode())) {
          throw error;
        }
      }
      Thread.sleep(ThreadLocalRandom.current().nextLong(500, 1500));
    }
  }

  public static void main(String[] args) throws InterruptedException {
    // Pings notice a replica that is frozen.
    ManagedChannel channel = ManagedChannelBuilder.forTarget(args.length > 0 ? args[0] : "127.0.0.1:50051")
        .usePlaintext().defaultServiceConfig(SERVICE_CONFIG)
        .keepAliveTime(10, TimeUnit.SECONDS).keepAliveTimeout(10, TimeUnit.SECONDS).build();
    SolveBatchRequest request = SolveBatchRequest.newBuilder()
        .addAllBoards(List.of(board("20011", "00000", "00030"), board("213"), board("200"), board("31201")))
        .build();
    try {
      solve(channel, request).forEach(solution -> System.out.println(describe(solution)));
    } finally {
      channel.shutdownNow();
    }
  }
}
