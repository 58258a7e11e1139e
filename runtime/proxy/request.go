package proxy

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"harness/runtime/roster"
)

// request is a client's chat request.
type request struct {
	// body is what goes upstream.
	body string
	// model has no suffix, and strategy is empty unless the client chose one.
	model, strategy string
	stream, usage   bool
	// structured is set if a program will parse the content, so that no note may go there.
	structured bool
	tools      gjson.Result
}

func readRequest(r *http.Request) (string, error) {
	tooLarge := func() error {
		return fail(http.StatusRequestEntityTooLarge, "request_too_large", "the request is larger than %d MiB: send less", MaxBytes>>20)
	}
	if r.ContentLength > MaxBytes {
		return "", tooLarge()
	}
	var source io.Reader = r.Body
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(io.LimitReader(r.Body, MaxBytes))
		if err != nil {
			return "", invalid(err)
		}
		source = unzipped
	default:
		return "", fail(http.StatusUnsupportedMediaType, "invalid_request", "the request's Content-Encoding is not supported: use gzip or none")
	}
	body, err := readAll(source)
	if errors.Is(err, errTooLong) {
		return "", tooLarge()
	}
	if err != nil {
		return "", invalid(errors.New("its body is incomplete"))
	}
	return body, nil
}

func invalid(err error) error {
	return fail(http.StatusBadRequest, "invalid_request", "the request cannot be read, as %v: correct it and send it again", err)
}

func (p *Proxy) readChat(r *http.Request) (*request, error) {
	body, err := readRequest(r)
	if err != nil {
		return nil, err
	}
	object, err := parse(body)
	if err != nil {
		return nil, invalid(err)
	}
	m, err := members(object, "model", "stream", "stream_options", "tools", "seed", "messages", "response_format",
		// The ways in which llama.cpp and vLLM constrain a reply.
		"json_schema", "grammar", "guided_json", "guided_grammar", "guided_regex", "guided_choice", "structured_outputs")
	if err != nil {
		return nil, invalid(err)
	}
	name, stream, streamOptions, tools, seed, messages, format := m[0], m[1], m[2], m[3], m[4], m[5], m[6]
	if _, ours := p.repairSeeds.Load(seed.Int()); ours {
		// A status under 500 is not retried.
		return nil, fail(http.StatusConflict, "loop", "a repair call came back to the proxy: set the model's URL to the model server")
	}
	if present(stream) && !stream.IsBool() {
		return nil, invalid(errors.New(`"stream" is neither true nor false`))
	}
	q := &request{
		body: withoutReassurances(body, messages), stream: stream.Bool(), usage: streamOptions.Get("include_usage").Bool(),
		structured: cmp.Or(format.Get("type").Str, "text") != "text", tools: tools,
	}
	for _, constraint := range m[7:] {
		q.structured = q.structured || present(constraint) && constraint.Raw != `""`
	}
	if q.model, q.strategy = p.splitModel(name.Str); q.strategy != "" {
		q.body = put(q.body, "model", encode(q.model))
	}
	q.strategy = cmp.Or(r.Header.Get(StrategyHeader), q.strategy)
	if q.strategy == roster.Off && !p.options.AllowOff {
		return nil, fail(http.StatusForbidden, "off_not_allowed", "checking cannot be turned off here: choose one of %s",
			strings.Join(p.options.Strategies.Names(), ", "))
	}
	return q, nil
}

// splitModel reads MODEL@STRATEGY. Any other suffix is part of the model's name, as in "claude@20240620".
func (p *Proxy) splitModel(name string) (model, strategy string) {
	if at := strings.LastIndexByte(name, '@'); at >= 0 {
		if suffix := name[at+1:]; suffix == roster.Off || p.options.Strategies.Has(suffix) {
			return name[:at], suffix
		}
	}
	return name, ""
}
