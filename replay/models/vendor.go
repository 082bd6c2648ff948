package models

import (
	"net/url"
	"strings"
)

// Vendor is a provider that is known by its address.
type Vendor struct {
	Domain string
	KeyEnv string // the variable that holds its key by custom
	Prefix string // of its models in LiteLLM's price file
}

// The vendors whose servers need something of their own.
var (
	OpenAI   = Vendor{"api.openai.com", "OPENAI_API_KEY", "openai/"}
	Claude   = Vendor{"api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic/"}
	Azure    = Vendor{"openai.azure.com", "AZURE_OPENAI_API_KEY", "azure/"}
	DeepSeek = Vendor{"api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek/"}
)

var vendors = []Vendor{
	OpenAI, Claude, Azure, DeepSeek,
	{"cognitiveservices.azure.com", Azure.KeyEnv, Azure.Prefix},
	{"services.ai.azure.com", Azure.KeyEnv, Azure.Prefix},
	{"openrouter.ai", "OPENROUTER_API_KEY", "openrouter/"},
	{"generativelanguage.googleapis.com", "GEMINI_API_KEY", "gemini/"},
	{"api.x.ai", "XAI_API_KEY", "xai/"},
	{"dashscope.aliyuncs.com", "DASHSCOPE_API_KEY", "dashscope/"},
	{"dashscope-intl.aliyuncs.com", "DASHSCOPE_API_KEY", "dashscope/"},
}

// Vendor returns whose server the endpoint is, or the zero Vendor if that is unknown.
func (e *Endpoint) Vendor() Vendor {
	switch {
	case e.AzureVersion != "":
		return Azure
	case e.BaseURL == "" && e.API == Anthropic:
		return Claude
	case e.BaseURL == "":
		return OpenAI
	}
	host := "." + Host(e.BaseURL)
	for _, v := range vendors {
		if strings.HasSuffix(host, "."+v.Domain) {
			if v.KeyEnv == Azure.KeyEnv {
				return Azure
			}
			return v
		}
	}
	return Vendor{}
}

// Host returns the host name in an HTTP address, or "" if it is no such address.
func Host(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// Bare returns a model's name without a gateway's "vendor/" prefix.
func Bare(model string) string { return model[strings.LastIndexByte(model, '/')+1:] }
