package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Define adds a Go function to c.Library as a skill that really runs. Its schemas come from the
// JSON forms of In, a struct, and Out; a field's `jsonschema` tag is its description, and a field
// without omitempty is required. Define panics if a type has no JSON form.
func Define[In, Out any](c *Config, name, description string, run func(context.Context, In) (Out, error)) {
	input, inErr := jsonschema.For[In](nil)
	output, outErr := jsonschema.For[Out](nil)
	if err := errors.Join(inErr, outErr); err != nil {
		panic(fmt.Sprintf("skill %s: %v", name, err))
	}
	skill := &skills.Skill{Name: name, Description: description, Input: source.Encode(input), Output: source.Encode(output)}
	// Copies of c that were made earlier keep their own library and functions.
	c.Library = skills.NewLibrary(append(append([]*skills.Skill{}, c.Library.All()...), skill)...)
	funcs := map[string]SkillFunc{name: func(ctx context.Context, args json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, err
		}
		return run(ctx, in)
	}}
	maps.Copy(funcs, c.Funcs)
	c.Funcs = funcs
}
