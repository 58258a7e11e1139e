package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"harness/runtime/model"
	"harness/runtime/store"
	"harness/runtime/trial"
)

// refusal reports a prompt that the model will never take.
type refusal struct{ error }

// account is the model as one trial sees it. Every reply passes through the store, which is what makes
// arms share a reply and a resumed run reuse it.
type account struct {
	run *run
	arm trial.Arm

	mu       sync.Mutex
	usage    model.Usage
	unpriced bool
	// branches holds each branch's charges apart, so that their sum does not depend on timing.
	branches map[string]charge
	// fault is set if a call failed, which leaves the trial without a result whatever its script did next.
	fault error
}

type charge struct{ seconds, cost float64 }

func (a *account) Roles() []string { return slices.Sorted(maps.Keys(a.run.Manifest.Models)) }

func (a *account) Chat(ctx context.Context, request model.Request) (model.Reply, error) {
	if cmp.Or(request.Role, model.DefaultRole) == model.DefaultRole {
		request.Role = a.arm.Role
	}
	reply, err := a.run.reply(ctx, a.arm.Name, request)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		a.fault = cmp.Or(a.fault, err)
		return model.Reply{}, err
	}
	price, branch := a.run.Manifest.Models[request.Role].Price, request.Key.Branch
	a.usage.Add(reply.Usage)
	a.unpriced = a.unpriced || price == nil
	a.branches[branch] = charge{a.branches[branch].seconds + reply.Seconds, a.branches[branch].cost + cost(price, reply.Usage)}
	spent := a.sum(func(other string) bool { return !concurrent(branch, other) })
	switch limit := a.arm.Budget.Time; {
	case reply.Refusal != "":
		return model.Reply{}, refusal{errors.New("the model refused the prompt: " + reply.Refusal)}
	case limit > 0 && spent.seconds > limit.Seconds():
		return model.Reply{}, context.DeadlineExceeded
	}
	return reply.Reply, nil
}

func (a *account) sum(counts func(branch string) bool) (total charge) {
	for _, branch := range slices.Sorted(maps.Keys(a.branches)) {
		if counts(branch) {
			total.seconds += a.branches[branch].seconds
			total.cost += a.branches[branch].cost
		}
	}
	return total
}

// concurrent reports whether two branches, such as "2.1" and "2.3/1.1", part within one call of parallel.
func concurrent(a, b string) bool {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] {
			forkA, _, _ := strings.Cut(as[i], ".")
			forkB, _, _ := strings.Cut(bs[i], ".")
			return forkA == forkB
		}
	}
	return false
}

// bill charges a trial for all its calls, shared or not.
func (a *account) bill(t *trial.Trial) {
	total := a.sum(func(string) bool { return true })
	t.PromptTokens, t.CompletionTokens, t.TokensEstimated = a.usage.PromptTokens, a.usage.CompletionTokens, a.usage.Estimated
	if t.Seconds = total.seconds; !a.unpriced {
		t.Cost = &total.cost
	}
}

func cost(price *trial.Price, usage model.Usage) float64 {
	if price == nil {
		return 0
	}
	// The conversions keep a processor from fusing the steps, which would round differently.
	return (float64(price.Prompt*float64(usage.PromptTokens)) + float64(price.Completion*float64(usage.CompletionTokens))) / 1e6
}

// requestHash covers all that decides a reply, and neither address nor key. Stored replies depend on it.
func requestHash(request model.Request, m trial.Model) string {
	m.Price = nil
	return hash(request, request.TokensLeft, m)
}

// reply answers from the store, and otherwise gets a reply and stores it.
func (r *run) reply(ctx context.Context, arm string, request model.Request) (store.Reply, error) {
	settings := r.Manifest.Models[request.Role]
	key := requestHash(request, settings)
	reply, found, err := r.Store.Reply(ctx, key)
	if found || err != nil {
		return reply, err
	}
	var paid trial.Spend
	if r.Replay != nil {
		if reply, found, err = r.Replay.Reply(ctx, key); err == nil && !found {
			err = Stopped{fmt.Errorf("%s holds no reply to %s in arm %q: a replay needs the same prompts, seed and budget",
				r.Replay.Name(), request.Key, arm)}
		}
	} else {
		reply, err = r.ask(ctx, arm, request)
		paid = trial.Spend{Tokens: int64(reply.Usage.Total()), Cost: cost(settings.Price, reply.Usage)}
	}
	if err == nil {
		// What has been paid for is kept, even if the run is being interrupted.
		keeping, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		reply, err = r.Store.AddReply(keeping, key, request.Role, reply, paid)
	}
	if err != nil {
		r.halt(err)
	}
	return reply, err
}

func (r *run) ask(ctx context.Context, arm string, request model.Request) (store.Reply, error) {
	gate := &model.Gate{Waiting: r.open, Admit: func() error { return r.withinCaps(ctx, request.Role) }}
	reply, err := r.Client.ChatThrough(ctx, request, gate)
	answer := store.Reply{Reply: reply, Seconds: gate.Latency.Round(time.Microsecond).Seconds()}
	var failure *model.EndpointError
	switch {
	// Stopped means that the run had halted, perhaps on another call's failure, and this one was never sent.
	case errors.As(err, new(Stopped)), !errors.As(err, &failure):
		return answer, err
	case failure.PromptRefused:
		answer.Refusal = failure.Message
		return answer, nil
	}
	r.halt(Stopped{err})
	return answer, errors.Join(err, r.Store.AddOutage(ctx, arm))
}

func (r *run) withinCaps(ctx context.Context, role string) error {
	caps := r.Manifest.Caps
	if caps == (trial.Spend{}) {
		return nil
	}
	totals, err := r.Store.Totals(ctx)
	switch paid := totals.Paid; {
	case caps.Cost > 0 && r.Manifest.Models[role].Price == nil:
		return errNoPrice(role)
	case caps.Tokens > 0 && paid.Tokens >= caps.Tokens:
		return Stopped{fmt.Errorf("the cap of %d tokens is reached, with %d paid: raise --cap-tokens", caps.Tokens, paid.Tokens)}
	case caps.Cost > 0 && paid.Cost >= caps.Cost:
		return Stopped{fmt.Errorf("the cap of %g on cost is reached, with %.6g paid: raise --cap-cost", caps.Cost, paid.Cost)}
	}
	return err
}
