// Sends boards to a curling server and prints each answer: go run . [HOST:PORT]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"

	pb "example.com/curling-example/curling/v1"
)

// This spreads calls over a name's addresses, and carries a unary call through a restart.
const serviceConfig = `{"loadBalancingConfig": [{"round_robin": {}}], "methodConfig": [{
	"name": [{"service": "curling.v1.SolverService"}], "waitForReady": true,
	"retryPolicy": {"maxAttempts": 5, "initialBackoff": "1s", "maxBackoff": "10s", "backoffMultiplier": 2,
		"retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"]}}]}`

// In each row, 0 is ice, 1 a block, 2 the start and 3 the goal.
func board(rows ...string) *pb.Board {
	return &pb.Board{Width: uint32(len(rows[0])), Height: uint32(len(rows)), Cells: strings.Join(rows, "")}
}

func describe(solution *pb.Solution) string {
	switch solution.GetOutcome() {
	case pb.Outcome_OUTCOME_SOLVED:
		letters := ""
		for _, direction := range solution.GetRoute() {
			letters += strings.TrimPrefix(direction.String(), "DIRECTION_")[:1]
		}
		return fmt.Sprint(solution.GetThrows(), " ", letters)
	case pb.Outcome_OUTCOME_NO_ROUTE:
		return "-1"
	default:
		return fmt.Sprint(solution.GetOutcome(), ": ", solution.GetDetail())
	}
}

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	// Every release of grpc-go has these calls. Those from 1.63 on prefer NewClient and insecure.NewCredentials.
	// Without `dns:///`, Dial would use only one of the name's addresses.
	connection, err := grpc.Dial("dns:///"+address,
		grpc.WithInsecure(),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(5<<20)))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	boards := []*pb.Board{board("20011", "00000", "00030"), board("213"), board("200"), board("31201")}
	response, err := pb.NewSolverServiceClient(connection).SolveBatch(ctx, &pb.SolveBatchRequest{Boards: boards})
	if err != nil {
		log.Fatal(err)
	}
	for _, solution := range response.GetSolutions() {
		fmt.Println(describe(solution))
	}
}
