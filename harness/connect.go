package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/replay/models/anthropic"
	"skilleval/replay/models/openai"
)

// locate resolves a model's name to all of its endpoint but the secrets. The Config's own
// temperature, output limit and API are for the model under test, not for a judge or an embedding model.
func (c *Config) locate(name string, tested bool) models.Endpoint {
	m := c.Models[name]
	if tested {
		m.API, m.Temperature, m.MaxTokens = cmp.Or(m.API, c.API), cmp.Or(m.Temperature, c.Temperature), cmp.Or(m.MaxTokens, c.MaxTokens)
	}
	given := cmp.Or(m.BaseURL, c.BaseURL)
	e := models.Endpoint{
		Model: cmp.Or(m.Model, name), API: models.API(m.API), BaseURL: cmp.Or(given, os.Getenv(openAIKeys.baseEnv)), AzureVersion: m.APIVersion,
		Temperature: m.Temperature, MaxTokens: m.MaxTokens, Strict: m.Strict, Extra: m.Extra.JSON(),
	}
	switch claude := strings.HasPrefix(e.Model, "claude-"); {
	case e.API != "":
	case e.Vendor() == models.Claude, claude && (e.BaseURL == "" || m.BaseURL == "" && c.API == string(models.Anthropic)):
		e.API = models.Anthropic
	case openai.NeedsResponses(&e):
		e.API = models.Responses
	default:
		e.API = models.Chat
	}
	if e.API == models.Anthropic {
		e.BaseURL = cmp.Or(given, os.Getenv(anthropicKeys.baseEnv))
	}
	return e
}

// endpoint returns a model's endpoint, or why it could not be called as it is set.
func (c *Config) endpoint(name string, tested bool) (models.Endpoint, error) {
	e, m := c.locate(name, tested), c.Models[name]
	if c.Replay != "" || c.Client != nil && tested {
		return e, nil
	}
	if e.BaseURL != "" && (models.Host(e.BaseURL) == "" || strings.ContainsAny(e.BaseURL, "?#")) {
		return e, fmt.Errorf("the base URL of %s must look like http://localhost:8080/v1, with no query", name)
	}
	if e.AzureVersion != "" && e.BaseURL == "" {
		return e, fmt.Errorf("%s has an api_version, so it needs its Azure resource as base_url", name)
	}
	if own := m.Extra.Get("tools", "messages", "input", "system", "instructions", "stream"); own != nil {
		return e, fmt.Errorf("the extra of %s cannot set %s, which skilleval writes itself", name, own.Key)
	}
	if err := errors.Join(openai.Check(&e, tested && c.Mode != string(replay.JSON)), anthropic.Check(&e)); err != nil {
		return e, err
	}
	if c.estimating {
		return e, nil
	}
	var err error
	if e.Headers, err = expandHeaders(m.Headers); err != nil {
		return e, fmt.Errorf("%s: %w", name, err)
	}
	e.Key, err = c.key(name, &e)
	return e, err
}

// connect returns the client for an endpoint.
func connect(e models.Endpoint) (models.Model, error) {
	switch e.API {
	case models.Chat:
		return openai.NewChat(e), nil
	case models.Responses:
		return openai.NewResponses(e), nil
	case models.Anthropic:
		return anthropic.New(e), nil
	}
	return nil, fmt.Errorf("unknown --api %q", e.API)
}
