package skilltest_test

import (
	"context"
	"fmt"
	"log"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/harness"
	. "skilleval/harness/skilltest"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/scorers"
)

// In a test, write g := NewWithT(t) and run := Run(t, config).
func Example() {
	g := NewGomega(func(message string, _ ...int) { log.Fatal(message) })
	config := harness.Config{Skills: "../../fixtures/example/skills", Cases: []string{"../../fixtures/example/cases.yaml"}, Model: "bm25"}
	run, err := harness.Run(context.Background(), config)
	g.Expect(err).NotTo(HaveOccurred())

	fmt.Println(g.Expect(run).To(HaveMetric("routing", BeNumerically(">=", 0.5))))
	fmt.Println(g.Expect(run.Trace("status-plain")).To(RouteTo("order_status")))
	// Output:
	// true
	// true
}

// A Go function is a skill: its types give the schemas, and it really runs.
func Example_goFunction() {
	config := harness.Config{
		Client: models.Func(clerk), // a scripted model; set Model to use a real one
		Suite:  []*datasets.Case{{ID: "refund", Request: "Refund order A1.", Skill: datasets.Names{"refund"}}},
	}
	harness.Define(&config, "refund", "Refund an order.", func(_ context.Context, o order) (string, error) {
		return "order " + o.Number, nil
	})
	run, err := harness.Run(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	trace, err := run.Trace("refund")
	fmt.Println(trace.Answer, err)
	// Output: Refunded: order A1 <nil>
}

// brevity is a custom scorer. Its metric reaches every report and the gate.
type brevity struct{}

func (brevity) Metrics() []scorers.Metric {
	return []scorers.Metric{{Name: "brief", Unit: scorers.Rate}}
}

func (brevity) Score(_ context.Context, t scorers.Trial) ([]scorers.Score, error) {
	failure := ""
	if len(t.Trace.Answer) > 80 {
		failure = "the answer is over 80 bytes"
	}
	return []scorers.Score{scorers.Check("brief", failure)}, nil
}

func Example_customScorer() {
	config := shop("Refund an order.")
	config.Scorers = []scorers.Scorer{brevity{}}
	run, err := harness.Run(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reports.Percent(reports.Summarize(run).Metrics["brief"].Value))
	// Output: 100.0%
}
