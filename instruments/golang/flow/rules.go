// Package flow runs the rules of packs on a type-checked Go package.
package flow

import (
	"errors"

	"harness/instruments/rule"
)

// Rules is a compiled rule.Set.
type Rules struct{}

// Compile prepares set for Scan.
func Compile(set *rule.Set) (*Rules, error) {
	if len(set.Detectors) > 0 {
		return nil, errors.New("this build has no engine for Go rules")
	}
	return &Rules{}, nil
}
