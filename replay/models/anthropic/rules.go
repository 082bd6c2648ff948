package anthropic

import (
	"fmt"
	"strings"

	"skilleval/replay/models"
)

// Check refuses the settings that a Claude model is known to refuse, through any API.
func Check(e *models.Endpoint) error {
	if e.Temperature == nil || *e.Temperature == 1 {
		return nil
	}
	// Gateways write claude-opus-4-7 as claude-opus-4.7. A date may stand where the minor would.
	var family string
	var major, minor int
	spaced := strings.NewReplacer("-", " ", ".", " ").Replace(models.Bare(e.Model))
	_, _ = fmt.Sscanf(spaced, "claude %s %d %d", &family, &major, &minor) // what is not there stays 0
	switch {
	case family != "3" && (major >= 5 || major == 4 && minor >= 7 && minor < 100):
		return fmt.Errorf("%s takes no temperature; leave it out", e.Model)
	case *e.Temperature > 1 && e.Vendor() == models.Claude:
		return fmt.Errorf("%s takes a temperature from 0 to 1", e.Model)
	}
	return nil
}
