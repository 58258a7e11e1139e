package panel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// shownFailures is how many failed controls a refusal lists.
const shownFailures = 5

// errUndecided marks an admission that must be tried again, because an instrument is missing or time ran out.
var errUndecided = errors.New("the packs' controls could not be run")

// admit runs every control of a policy that is not all built in. A user's fact can blind a shipped rule, so the
// shipped controls run too. A pass is remembered for as long as the content, the tools and this program are the same.
func (p *Panel) admit(ctx context.Context, language verdict.Language) error {
	l := p.lanes[language.Runtime()]
	if !p.library.Custom(language) {
		return nil
	}
	if refusal := l.refusal.Load(); refusal != nil {
		return *refusal
	}
	policy, err := l.policy()
	if err != nil {
		return err
	}
	tools := l.probe(ctx, l.seats().builtIn()...)
	stamp := l.stamp("admitted", policy, tools)
	if stamp.exists() {
		return nil
	}
	if slices.ContainsFunc(tools, missing) {
		return fmt.Errorf("%w: %s", errUndecided, verdict.Gaps(tools))
	}
	var failed []string
	for _, result := range p.TestControls(ctx, Runnable(p.library, policy)) {
		switch result.Status {
		case verdict.TestsUnmeasured:
			return fmt.Errorf("%w: %s", errUndecided, result.Problem)
		case verdict.TestsFailed:
			failed = append(failed, result.String())
		}
	}
	if len(failed) > 0 {
		err = fmt.Errorf("the packs for %s do not load, as %d of their controls failed (see \"harness packs test\"):\n%s",
			policy.Runtime, len(failed), strings.Join(failed[:min(len(failed), shownFailures)], "\n"))
		l.refusal.Store(&err)
	}
	stamp.set(err == nil)
	return err
}

// admitAll closes the panel if it is refused. A language whose tools are missing waits until it is used, so that
// they can still be installed.
func (p *Panel) admitAll(ctx context.Context) error {
	for _, language := range p.languages() {
		if err := p.admit(ctx, language); err != nil && !errors.Is(err, errUndecided) {
			return errors.Join(err, p.Close())
		}
	}
	return nil
}

// Runnable lists a policy's controls, but for those of a disabled instrument.
func Runnable(library *pack.Library, policy *pack.Policy) []pack.Control {
	return slices.DeleteFunc(slices.Clone(policy.Controls), func(c pack.Control) bool {
		if r := policy.Rules[c.Rule]; r != nil {
			return r.Disabled
		}
		return library.Disabled(pack.Tool)
	})
}
