// Sends boards to a curling server and prints each answer: go run . [HOST:PORT]
//
// First run ./generate and `go mod tidy` in this folder. CI builds this against Debian's Go packages,
// so `go mod tidy` has not been run.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	pb "example.com/curling-example/curling/v1"
)

// This spreads calls over a name's addresses, and lets a call wait for a server that is restarting.
const serviceConfig = `{"loadBalancingConfig": [{"round_robin": {}}], "methodConfig": [{
	"name": [{"service": "curling.v1.SolverService"}], "waitForReady": true}]}`

// solve retries until the deadline. gRPC's own retry policy stops after five attempts, too soon for a full server.
func solve(ctx context.Context, solver pb.SolverServiceClient, boards []*pb.Board) (*pb.SolveBatchResponse, error) {
	for {
		response, err := solver.SolveBatch(ctx, &pb.SolveBatchRequest{Boards: boards})
		code := status.Code(err)
		if ctx.Err() != nil || code != codes.Unavailable && code != codes.ResourceExhausted && code != codes.Canceled {
			return response, err
		}
		time.Sleep(time.Duration(500+rand.Intn(1000)) * time.Millisecond)
	}
}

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
		// Pings notice a replica that is frozen.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	boards := []*pb.Board{board("20011", "00000", "00030"), board("213"), board("200"), board("31201")}
	response, err := solve(ctx, pb.NewSolverServiceClient(connection), boards)
	if err != nil {
		log.Fatal(err)
	}
	for _, solution := range response.GetSolutions() {
		fmt.Println(describe(solution))
	}
}
