// Command check-recipes decodes Kubernetes Jobs into Kubernetes' own types, as strictly as an API
// server does. It is a module of its own, to keep those types out of skilleval's go.mod.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func main() {
	for _, path := range os.Args[1:] {
		if err := checkFile(path); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

func checkFile(path string) error {
	scheme := runtime.NewScheme()
	if err := batch.AddToScheme(scheme); err != nil {
		return err
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	documents := yaml.NewYAMLReader(bufio.NewReader(f))
	for count := 0; ; count++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) && count > 0 {
			return nil
		} else if err != nil {
			return err
		}
		var job batch.Job
		if _, kind, err := decoder.Decode(document, nil, &job); err != nil {
			return err
		} else if kind.Kind != "Job" {
			return fmt.Errorf("a %s is not a Job", kind.Kind)
		} else if err := checkSpec(job.Spec); err != nil {
			return fmt.Errorf("%s: %w", job.Name, err)
		}
	}
}

// checkSpec holds a Job to the rules that the recipe leans on, which types alone do not express.
func checkSpec(spec batch.JobSpec) error {
	indexed := spec.CompletionMode != nil && *spec.CompletionMode == batch.IndexedCompletion
	switch {
	case spec.CompletionMode != nil && !indexed:
		return fmt.Errorf("completionMode is %q, not Indexed", *spec.CompletionMode)
	case indexed && spec.Completions == nil:
		return errors.New("an Indexed Job needs completions")
	case !indexed && spec.BackoffLimitPerIndex != nil:
		return errors.New("backoffLimitPerIndex needs an Indexed Job")
	case spec.Template.Spec.RestartPolicy != core.RestartPolicyNever:
		return errors.New("restartPolicy must be Never")
	case len(spec.Template.Spec.Containers) == 0:
		return errors.New("the pod has no container")
	}
	return nil
}
