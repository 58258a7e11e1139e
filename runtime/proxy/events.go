package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	eventStream = "text/event-stream"
	doneData    = "[DONE]"
)

// events gives the data of each server-sent event, and "" for a comment. An error is the last that it gives.
func events(body *bufio.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var line, data []byte
		var name string
		for {
			slice, err := body.ReadSlice('\n')
			if line = append(line, slice...); len(line)+len(data) > MaxBytes {
				yield("", errTooLong)
				return
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			ended := errors.Is(err, io.EOF)
			if err != nil && !ended {
				yield("", errCutShort)
				return
			}
			content := bytes.TrimRight(bytes.TrimPrefix(line, []byte("\uFEFF")), "\r\n")
			field, value, _ := bytes.Cut(content, []byte(":"))
			switch string(field) {
			case "data":
				// JSON needs no line end, and one would break the event that carries it on.
				data = append(data, value...)
			case "event":
				name = string(bytes.TrimSpace(value))
			case "error":
				// Older llama.cpp servers use a field of their own.
				name, data = "error", append(data, value...)
			case "":
				if len(content) > 0 && !yield("", nil) {
					return
				}
			}
			if len(content) == 0 || ended {
				text := strings.ReplaceAll(string(bytes.TrimSpace(data)), "\r", "")
				if name == "error" {
					yield("", errorEvent(text))
					return
				}
				if text != "" && name != "ping" && !yield(text, nil) || ended {
					return
				}
				name, data = "", data[:0]
			}
			line = line[:0]
		}
	}
}

func errorEvent(data string) error {
	object, err := parse(data)
	if err != nil {
		return reported(gjson.Result{Str: data})
	}
	if inner := object.Get("error"); present(inner) {
		return reported(inner)
	}
	return reported(object)
}

// flusher sends each write at once.
type flusher struct{ w *response }

func (f flusher) Write(text []byte) (int, error) {
	n, err := f.w.Write(text)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}

// writeError ends a stream with an event that the official clients raise. No [DONE] follows it.
func (w *response) writeError(err error, s summary) {
	body := asFailure(err).body()
	if len(s.Pieces) > 0 {
		body = put(body, "harness", encode(s))
	}
	_, _ = io.WriteString(flusher{w}, "data: "+body+"\n\n") // there is no one else to tell
}
