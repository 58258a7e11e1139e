//go:build !gc || go1.27

package wordlist

// Load has nothing to do: with a runtime that has not been checked, the dictionary is unpacked at start-up.
func Load() {}

// LoadPatterns has nothing to do either.
func LoadPatterns() {}
