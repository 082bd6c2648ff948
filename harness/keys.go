package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"skilleval/replay/models"
)

// keyring is the pair of variables by which every client of an API is set up.
type keyring struct {
	models.Vendor
	baseEnv string
	marks   []string // of a key that the vendor itself issued
}

var (
	openAIKeys    = keyring{models.OpenAI, "OPENAI_BASE_URL", []string{"sk-proj-", "sk-svcacct-", "sk-admin-", "T3BlbkFJ"}}
	anthropicKeys = keyring{models.Claude, "ANTHROPIC_BASE_URL", []string{"sk-ant-"}}
)

// variable names the key that may go to an endpoint, or is "" if none may. The usual variable
// also holds the keys of gateways, so it is withheld only where it is known not to belong.
func (k keyring) variable(e *models.Endpoint) string {
	vendor, host, paired := e.Vendor(), models.Host(e.BaseURL), models.Host(os.Getenv(k.baseEnv))
	address, _ := netip.ParseAddr(host)
	issued := slices.ContainsFunc(k.marks, func(mark string) bool { return strings.Contains(os.Getenv(k.KeyEnv), mark) })
	switch {
	case vendor == k.Vendor || os.Getenv(vendor.KeyEnv) != "":
		return vendor.KeyEnv
	case host == paired || host == "localhost" || address.IsLoopback():
		return k.KeyEnv
	case vendor.KeyEnv == "" && paired == "" && !issued:
		return k.KeyEnv
	}
	return vendor.KeyEnv
}

// key returns the key for a model's endpoint; "" if it may do without.
func (c *Config) key(name string, e *models.Endpoint) (string, error) {
	ring, m := openAIKeys, c.Models[name]
	if e.API == models.Anthropic {
		ring = anthropicKeys
	}
	variable := cmp.Or(m.KeyEnv, ring.variable(e))
	key, vendor := strings.TrimSpace(os.Getenv(variable)), e.Vendor()
	ownHeader := slices.ContainsFunc(slices.Collect(maps.Keys(e.Headers)), models.Secret)
	switch {
	case m.KeyEnv != "" && !variableName.MatchString(m.KeyEnv):
		return "", fmt.Errorf("the key_env of %s must be the name of a variable, not the key itself", name)
	case !httpguts.ValidHeaderFieldValue(key):
		return "", fmt.Errorf("%s holds a line break or another control character", variable)
	case key != "" || ownHeader && m.KeyEnv == "":
	case e.BaseURL == "":
		return "", fmt.Errorf("%s needs a key: set %s, or give --base-url for a local server, or try --model bm25", name, variable)
	case m.KeyEnv != "" || vendor.KeyEnv != "":
		return "", fmt.Errorf("%s needs a key: set %s", name, cmp.Or(m.KeyEnv, vendor.KeyEnv))
	case os.Getenv(ring.KeyEnv) != "":
		c.warn(fmt.Sprintf("%s is for another server, so it is not sent to %s; to send it, give that address as %s, or set the model's key_env", ring.KeyEnv, models.Host(e.BaseURL), ring.baseEnv))
	}
	return key, nil
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reference    = regexp.MustCompile(`\$(\$|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)
)

// expand fills in $NAME and ${NAME}. Unlike os.ExpandEnv, it leaves "$5" as it is, reads $$ as
// a dollar sign, and fails if a variable is not set.
func expand(text string) (string, error) {
	var err error
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		value, set := os.LookupEnv(strings.Trim(ref, "${}"))
		if !set {
			err = cmp.Or(err, fmt.Errorf("%s is not set; for a dollar sign write $$", ref))
		}
		return strings.TrimSpace(value)
	})
	return text, err
}

func expandAll(values map[string]string) (map[string]string, error) {
	expanded := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var err error
		if expanded[name], err = expand(values[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return expanded, nil
}

func expandHeaders(headers map[string]string) (map[string]string, error) {
	expanded, err := expandAll(headers)
	for name, value := range expanded {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			err = errors.Join(err, fmt.Errorf("the header %q has a character that HTTP forbids", name))
		}
	}
	return expanded, err
}
