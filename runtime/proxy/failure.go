package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"harness/runtime/reply"
)

// failure is an error as the client gets it.
type failure struct {
	status        int
	code, message string
	// object, if set, is the upstream's own error, which is sent in place of ours.
	object string
}

var (
	errCutShort      = fail(http.StatusBadGateway, "upstream_cut", "the upstream's reply broke off: try again")
	errTooLong       = fail(http.StatusBadGateway, "reply_too_large", "the reply is larger than %d MiB: set max_tokens", MaxBytes>>20)
	errTooManyBlocks = fail(http.StatusBadGateway, "reply_too_large", "the reply has more than %d blocks of code: set max_tokens", reply.MaxBlocks)
	// errBrokenRelay ends the connection, so that the client does not take half a body for the whole.
	errBrokenRelay = fail(http.StatusBadGateway, "upstream_cut", "a relayed reply broke off")
)

func fail(status int, code, format string, values ...any) error {
	return &failure{status: status, code: code, message: fmt.Sprintf(format, values...)}
}

// asFailure takes any other error to be about the form of the upstream's reply.
func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return &failure{
		status: http.StatusBadGateway, code: "upstream_invalid",
		message: fmt.Sprintf("the upstream's reply cannot be checked, as %v: see that it is an OpenAI-compatible server", err),
	}
}

// reported is an error that the upstream put in a successful response.
func reported(said gjson.Result) error {
	f := &failure{status: http.StatusBadGateway, code: "upstream_error", message: "the upstream failed while writing: try again"}
	if said.IsObject() && said.Get("message").Exists() {
		f.object = said.Raw
	} else if said.Str != "" {
		f.message = said.Str
	}
	return f
}

func (f *failure) Error() string { return f.message }

func (f *failure) body() string {
	if f.object != "" {
		return `{"error":` + f.object + `}`
	}
	kind := "invalid_request_error"
	if f.status >= http.StatusInternalServerError || f.status == http.StatusTooManyRequests {
		kind = "server_error"
	}
	return encode(map[string]any{"error": map[string]any{"message": "harness: " + f.message, "type": kind, "param": nil, "code": f.code}})
}
