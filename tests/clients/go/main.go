// Completes a matrix and decomposes it, through a client that is generated into ./rankfill.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"./rankfill"
)

func must[T any](value T, _ any, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	configuration := rankfill.NewConfiguration()
	configuration.Servers = rankfill.ServerConfigurations{{URL: os.Args[1]}}
	client, background := rankfill.NewAPIClient(configuration), context.Background()

	request := rankfill.NewCompletionRequest()
	request.SetEntries(rankfill.Entries{
		NRows: 3, NCols: 2, Rows: []int64{0, 0, 1, 1, 2}, Cols: []int64{0, 1, 0, 1, 0},
		Values: []float64{1, 2, 2, 4, 3.000000001},
	})
	request.SetSolver(rankfill.EnmAsCompletionRequestSolver(rankfill.NewEnm("enm")))
	job := must(client.SubmitAPI.CreateCompletion(background).CompletionRequest(*request).Execute())
	job = must(client.JobsAPI.GetJob(background, job.Id).Prefer("wait=60").Execute())
	result := job.GetResult().CompletionResult
	fmt.Println(result.Matrix[2][0], result.Matrix[2][1], result.Solver.Enm.Name)

	decomposition := rankfill.NewDecompositionRequest()
	decomposition.SetJobId(job.Id)
	job = must(client.SubmitAPI.CreateDecomposition(background).DecompositionRequest(*decomposition).Prefer("wait=60").Execute())
	fmt.Println(job.GetResult().DecompositionResult.Kind)
}
