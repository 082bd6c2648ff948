package openai

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/replay/models"
)

// generation returns the numbers in a name such as gpt-5.4-mini, or zeros.
func generation(model string) (major, minor int) {
	_, _ = fmt.Sscanf(model, "gpt-%d.%d", &major, &minor) // what is not there stays 0
	if major > 30 {                                       // Azure's name for 3.5
		return 3, 5
	}
	return major, minor
}

func oSeries(model string) bool {
	return len(model) > 1 && model[0] == 'o' && model[1] >= '1' && model[1] <= '9'
}

func reasons(model string) bool {
	major, _ := generation(model)
	return major >= 5 || oSeries(model)
}

// hosted reports whether OpenAI's own limits apply, rather than a compatible server's.
func hosted(e *models.Endpoint) bool {
	vendor := e.Vendor()
	return vendor == models.OpenAI || vendor == models.Azure
}

// effort is the reasoning effort that was asked for, in either API's spelling.
func effort(e *models.Endpoint) string {
	return cmp.Or(gjson.GetBytes(e.Extra, "reasoning_effort").Str, gjson.GetBytes(e.Extra, "reasoning.effort").Str)
}

// deepSeekThinks reports whether the model is one of DeepSeek's, in its default thinking mode.
func deepSeekThinks(e *models.Endpoint) bool {
	named := slices.Contains([]string{"deepseek-flash", "deepseek-v4-pro", "deepseek-reasoner"}, e.Model)
	return (named || e.Vendor() == models.DeepSeek && e.Model != "deepseek-chat") && gjson.GetBytes(e.Extra, "thinking.type").Str != "disabled"
}

// NeedsResponses reports whether chat completions would refuse the model with tools. A name with
// a "vendor/" prefix is a gateway's, and the gateway translates.
func NeedsResponses(e *models.Endpoint) bool {
	major, minor := generation(e.Model)
	switch effort := effort(e); {
	case reasons(e.Model) && (strings.Contains(e.Model, "-pro") || strings.Contains(e.Model, "-codex")):
		return true
	case effort == "none":
		return false
	default:
		return major >= 6 || major == 5 && minor >= 4 && effort != ""
	}
}

// MaxTools is how many tools the endpoint takes in one request, or 0 if it has no known limit.
func MaxTools(e *models.Endpoint) int {
	if e.API == models.Chat && hosted(e) {
		return 128
	}
	return 0
}

// Check refuses the settings that the model is known to refuse or to ignore.
func Check(e *models.Endpoint, tools bool) error {
	model, effort := models.Bare(e.Model), effort(e)
	major, minor := generation(model)
	switch {
	case tools && e.API == models.Chat && hosted(e) && NeedsResponses(e):
		return fmt.Errorf("%s takes tools only through --api responses", e.Model)
	case e.Temperature == nil || *e.Temperature == 1:
	case oSeries(model) || major == 5 && minor == 0 && !strings.Contains(model, "-chat"):
		return fmt.Errorf("%s takes no temperature; leave it out", e.Model)
	case effort != "none" && (major >= 6 || major == 5 && effort != ""):
		return fmt.Errorf("%s takes no temperature while it reasons; leave it out, or give the model extra: {reasoning_effort: none}", e.Model)
	case deepSeekThinks(e):
		return fmt.Errorf("%s ignores temperature while it thinks; leave it out, or give the model extra: {thinking: {type: disabled}}", e.Model)
	}
	return nil
}
