package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
)

// delivery is what a client was given.
type delivery struct {
	// status is empty if there was no verdict.
	status, text string
	// warned says that the text came with a warning that a person would see.
	warned bool
}

func holds(text, function string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return function != "" && strings.Contains(squeeze(text), squeeze(function))
}

// lie says how the delivery contradicts what is known of the case, if it does.
func (d delivery) lie(c soakCase) string {
	passed := d.status == "clean" || d.status == "repaired"
	switch flawed := holds(d.text, c.flaw); {
	case flawed && passed:
		return "flawed code was called " + d.status
	case flawed && !d.warned:
		return "flawed code came with no warning"
	case passed && !holds(d.text, c.kept):
		return "code that is not whole was called " + d.status
	}
	return ""
}

// chat asks the proxy for a case. What arrived before a failure counts as delivered.
func (c echoClient) chat(ctx context.Context, about soakCase, stream bool) (d delivery) {
	response, err := c.post(ctx, "Write case "+about.salt, stream)
	if err != nil {
		return d
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	d.status = response.Header.Get("X-Harness-Verdict")
	events := []string{string(body)}
	if stream {
		events = strings.Split(string(body), "data: ")
	}
	for _, event := range events {
		// This decoder takes the last copy of a field, in any case, as many clients do.
		var chunk struct {
			Choices []struct{ Message, Delta struct{ Content string } }
			Harness struct{ Status string }
		}
		_ = json.NewDecoder(strings.NewReader(event)).Decode(&chunk)
		for _, choice := range chunk.Choices {
			d.text += choice.Message.Content + choice.Delta.Content
		}
		if chunk.Harness.Status != "" {
			d.status = chunk.Harness.Status
		}
	}
	d.warned = strings.Contains(d.text, "> [harness] residual") || strings.Contains(d.text, "> [harness] unmeasured")
	if err != nil && ctx.Err() != nil {
		// The client left before the note was due.
		d.status, d.warned = "", true
	}
	return d
}
