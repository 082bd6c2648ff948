package harness

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"strings"

	"skilleval/replay/models"
	"skilleval/replay/models/openai"
)

// endpoint resolves a model's name. The Config's own temperature, output limit and API are for
// the model under test, not for a judge or an embedding model.
func (c *Config) endpoint(name string, tested bool) (models.Endpoint, error) {
	m := c.Models[name]
	if tested {
		m.API, m.Temperature, m.MaxTokens = cmp.Or(m.API, c.API), cmp.Or(m.Temperature, c.Temperature), cmp.Or(m.MaxTokens, c.MaxTokens)
	}
	e := models.Endpoint{
		Model: cmp.Or(m.Model, name), API: models.API(cmp.Or(m.API, string(models.Chat))),
		BaseURL: cmp.Or(m.BaseURL, c.BaseURL, os.Getenv("OPENAI_BASE_URL")), AzureVersion: m.APIVersion,
		Temperature: m.Temperature, MaxTokens: m.MaxTokens, Strict: m.Strict, Extra: m.Extra.JSON(), Headers: map[string]string{},
	}
	keyEnv := cmp.Or(m.KeyEnv, "OPENAI_API_KEY")
	e.Key = strings.TrimSpace(os.Getenv(keyEnv))
	for header, value := range m.Headers {
		e.Headers[header] = os.ExpandEnv(value)
	}
	if c.Replay != "" || c.Client != nil && tested {
		return e, nil
	}
	if e.Key == "" && (e.BaseURL == "" || m.KeyEnv != "") {
		return e, fmt.Errorf("%s needs a key: set %s, or give --base-url for a local server, or try --model bm25", name, keyEnv)
	}
	if u, err := url.Parse(e.BaseURL); e.BaseURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return e, fmt.Errorf("the base URL of %s must look like http://localhost:8080/v1", name)
	}
	return e, nil
}

// connect returns the client for an endpoint.
func connect(e models.Endpoint) (models.Model, error) {
	if e.API != models.Chat {
		return nil, fmt.Errorf("--api %s is not supported", e.API)
	}
	return openai.NewChat(e), nil
}

// maxTools is how many tools the endpoint takes in one request, or 0 if it has no known limit.
func maxTools(e models.Endpoint) int {
	if e.API == models.Chat && (e.BaseURL == "" || e.AzureVersion != "") {
		return 128
	}
	return 0
}

// price returns what a model costs, or nil if that is unknown.
func (c *Config) price(name string) (*models.Price, error) {
	m, prices := c.Models[name], models.BuiltInPrices()
	maps.Copy(prices, c.Prices)
	return cmp.Or(m.Price, c.Prices[name], prices.Find(cmp.Or(m.Model, name))), nil
}
