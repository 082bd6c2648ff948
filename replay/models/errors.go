package models

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Fault says what can be done about a failed call.
type Fault int

// The kinds of failure. None of them is ever scored as the model's choice.
const (
	// Rejected concerns this request alone, and would happen again.
	Rejected Fault = iota
	// Transient is worth another try.
	Transient
	// Throttled is worth another try, after every caller has waited.
	Throttled
	// Fatal would happen to every request, so the run stops.
	Fatal
)

// Error is a failed call.
type Error struct {
	Fault      Fault
	Message    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error of the given kind.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// FaultOf returns the kind of err; an error from elsewhere counts as Rejected.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault
	}
	return Rejected
}

var (
	spentCodes = []string{
		"insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded",
		"project_spend_limit_exceeded", "organization_usage_limit_exceeded", "enforced_spend_limit_reached", "billing_error",
	}
	refusedCodes   = []string{"invalid_api_key", "authentication_error"}
	moderatedCodes = []string{"content_filter", "data_inspection_failed", "ResponsibleAIPolicyViolation", "invalid_prompt"}
	throttledCodes = []string{"rate_limit_exceeded", "slow_down", "rate_limit_error"}
	settingCodes   = []string{"unsupported_parameter", "unsupported_value", "unknown_parameter"}
	overflowCodes  = []string{"context_length_exceeded", "exceed_context_size_error", "request_too_large"}
)

// Filtered is the error for a reply that the provider withheld, which is not the model's choice.
func Filtered() *Error { return Errorf(Rejected, "the provider's content filter blocked the reply") }

// FewerTools is the advice for a request that is too large.
const FewerTools = "offer fewer skills with --top-k, or list them with --mode catalog"

// Classify turns an error reply of any provider into an Error. The status may be 200, since
// some servers report a failure after they have begun to answer.
func Classify(status int, header http.Header, body []byte) *Error {
	root := gjson.ParseBytes(body)
	if root.IsArray() {
		root = root.Get("0")
	}
	e := root.Get("error")
	if code := int(e.Get("code").Int()); status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	has := func(codes []string) bool {
		return slices.ContainsFunc(e.Get("[code,type,details.error_code,innererror.code]").Array(), func(c gjson.Result) bool {
			return slices.Contains(codes, c.Str)
		})
	}
	text := Excerpt(cmp.Or(e.Get("message").Str, e.Str, root.Get("message").Str, string(body), http.StatusText(status)))
	// Many servers give no code, and only their words tell one HTTP 400 from another.
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	fault, cause := Rejected, ""
	switch {
	case has(spentCodes) || status == http.StatusPaymentRequired || says("credit balance is too low"):
		fault, cause = Fatal, "the quota or credit is spent: "
	case has(moderatedCodes) || status == http.StatusForbidden && e.Get("metadata.reasons").Exists():
		cause = "the provider's content filter blocked the request: "
	case status == http.StatusUnauthorized || status == http.StatusForbidden || has(refusedCodes) || says("API key not valid", "pass a valid API key", "Incorrect API key"):
		fault, cause = Fatal, "the server refused the key: "
	case says("--enable-auto-tool-choice", "--jinja", "does not support tools", "support tool use"):
		fault, cause = Fatal, "the server takes no tools; turn them on there, or use --mode json: "
	case has(settingCodes) || status == http.StatusBadRequest && says("enable_thinking", "`temperature`"):
		fault, cause = Fatal, "the model refuses a setting: "
	case has(overflowCodes) || status == http.StatusRequestEntityTooLarge || says("maximum context length", "prompt is too long", "Request too large", "'tools': array too long"):
		cause = "the request is too large; " + FewerTools + ": "
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		fault, cause = Fatal, "no such model or path; check --model and --base-url (which usually ends in /v1): "
	case status >= 300 && status < 400:
		fault, cause = Fatal, "the server redirects elsewhere, where the key is not sent; give the final address as --base-url: "
	case header.Get("X-Should-Retry") == "false":
	case status == http.StatusTooManyRequests || has(throttledCodes):
		fault = Throttled
	case status >= 500 || status < 300 || status == http.StatusRequestTimeout || status == http.StatusConflict || header.Get("X-Should-Retry") == "true":
		fault = Transient
	}
	asked, _ := time.ParseDuration(e.Get("details.#.retryDelay|0").Str) // Gemini's way
	return &Error{fault, fmt.Sprintf("%sHTTP %d: %s", cause, status, text), cmp.Or(retryAfter(header), asked)}
}

// Excerpt shortens a server's text to one line of a message.
func Excerpt(text string) string {
	const most = 300
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(ms * float64(time.Millisecond))
	}
	if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return time.Duration(s * float64(time.Second))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return Exhausted(header)
}

// Exhausted returns how long to wait if the rate-limit headers say that nothing is left.
func Exhausted(header http.Header) time.Duration {
	var wait time.Duration
	for _, unit := range [...][4]string{
		{"X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset"},
		{"X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset"},
	} {
		if header.Get(unit[0]) == "0" {
			reset, _ := time.ParseDuration(header.Get(unit[1]))
			wait = max(wait, reset)
		}
		if header.Get(unit[2]) == "0" {
			if at, err := time.Parse(time.RFC3339, header.Get(unit[3])); err == nil {
				wait = max(wait, time.Until(at))
			}
		}
	}
	// The reset is when the whole allowance is back, and some of it returns well before.
	return min(wait, 2*time.Second)
}
