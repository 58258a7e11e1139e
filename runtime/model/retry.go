package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// longestWait is the most that a server may ask for. It covers a limit that resets each minute.
	longestWait = 2 * time.Minute
	loadingPoll = time.Second
	// yearSeconds caps a wait that is read, so that it cannot overflow.
	yearSeconds = 365 * 24 * 60 * 60
)

// retry makes attempts until one succeeds, one fails for good, or the retries run out.
func (c *call) retry(ctx context.Context) (Reply, error) {
	var failure *EndpointError
	var loadedBy time.Time
	attempts, polls := 0, 0
	pauses := backoff.NewExponentialBackOff()
	pauses.Multiplier, pauses.MaxInterval = 2, 30*time.Second
	reply, err := backoff.Retry(c.gate.Waiting, func() (reply Reply, _ error) {
		leave, err := c.gate.pass(c.target.limits)
		if err != nil {
			return reply, backoff.Permanent(err)
		}
		attempts++
		reply, failure = c.attempt(ctx)
		leave()
		// A large model loads for minutes, so that wait has the time of one attempt and uses up no retry.
		if failure != nil && failure.loading && c.target.retries > 0 {
			if loadedBy.IsZero() {
				loadedBy = time.Now().Add(c.target.timeout)
			}
			if time.Now().Before(loadedBy) {
				polls++
				failure.wait = cmp.Or(failure.wait, new(loadingPoll))
			}
		}
		switch {
		case failure == nil:
			return reply, nil
		case !failure.passing || attempts-polls > c.target.retries:
			return reply, backoff.Permanent(failure)
		// A server that keeps asking for no pause at all would otherwise be called in a tight loop.
		case failure.wait == nil, *failure.wait == 0 && attempts > DefaultRetries:
			return reply, failure
		case *failure.wait > longestWait:
			failure.Hint = fmt.Sprintf("the server asks for a wait of %s, and the longest is %s: try again later",
				failure.wait.Round(time.Second), longestWait)
			return reply, backoff.Permanent(failure)
		}
		return reply, errors.Join(failure, &backoff.RetryAfterError{Duration: *failure.wait})
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return reply, nil
	}
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	}
	if failure == nil {
		return Reply{}, err
	}
	failure.Role, failure.Attempts = c.request.role(), attempts
	failure.URL = c.client.secrets.hide(display(c.target.url))
	// Secrets go first: shortening could cut one in two.
	failure.Message = oneLine(c.client.secrets.hideAll(failure.Message))
	return Reply{}, failure
}

// retryAfter reads how long a server asks to be left alone. It is nil if the server does not say.
func retryAfter(header http.Header, now time.Time) *time.Duration {
	for _, form := range []struct {
		name      string
		perSecond float64
	}{{"Retry-After-Ms", 1000}, {"Retry-After", 1}} {
		if n, err := strconv.ParseFloat(header.Get(form.name), 64); err == nil && n >= 0 {
			return new(time.Duration(min(n/form.perSecond, yearSeconds) * float64(time.Second)))
		}
	}
	when, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return nil
	}
	// The server's own clock is the one that its date refers to.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return new(max(when.Sub(now), 0))
}

var tryAgainIn = regexp.MustCompile(`try again in ((?:[0-9.]+(?:ms|s|m|h))+)\b`)

// waitIn reads the wait that OpenAI's message on a rate limit names, as in "try again in 9.8s".
func waitIn(message string) *time.Duration {
	if match := tryAgainIn.FindStringSubmatch(message); match != nil {
		if wait, err := time.ParseDuration(match[1]); err == nil {
			// The wait holds for one request alone, and without a floor several would use up their retries at once.
			return new(max(wait, time.Second))
		}
	}
	return nil
}
