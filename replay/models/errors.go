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
	moderatedCodes = []string{"content_filter", "data_inspection_failed", "ResponsibleAIPolicyViolation"}
)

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
	fault, cause := Rejected, ""
	switch {
	case has(spentCodes) || status == http.StatusPaymentRequired:
		fault, cause = Fatal, "the quota or credit is spent: "
	case has(moderatedCodes) || status == http.StatusForbidden && e.Get("metadata.reasons").Exists():
		cause = "the provider's content filter blocked the request: "
	case status == http.StatusUnauthorized || status == http.StatusForbidden || has(refusedCodes) || strings.Contains(text, "API key not valid"):
		fault, cause = Fatal, "the server refused the key: "
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		fault, cause = Fatal, "no such model or path; check --model and --base-url (which usually ends in /v1): "
	case status >= 300 && status < 400:
		fault, cause = Fatal, "the server redirects elsewhere, where the key is not sent; give the final address as --base-url: "
	case status == http.StatusTooManyRequests:
		fault = Throttled
	case header.Get("X-Should-Retry") == "false":
	case status >= 500 || status < 300 || status == http.StatusRequestTimeout || status == http.StatusConflict || header.Get("X-Should-Retry") == "true":
		fault = Transient
	}
	return &Error{fault, fmt.Sprintf("%sHTTP %d: %s", cause, status, text), retryAfter(header)}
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
