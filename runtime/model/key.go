package model

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
)

// Key places a call within an experiment, whatever order concurrent calls arrive in.
type Key struct {
	Seed   int64  `json:"seed"`
	Task   string `json:"task"`
	Sample int    `json:"sample"`
	// Branch is the path through nested calls of parallel, and empty outside them.
	Branch string `json:"branch"`
	// Call counts from 1 within its branch.
	Call int `json:"call"`
}

// Number is the seed that the call sends. It lies between 1 and 2^31-1: some servers hold a seed in
// 32 bits, and some read -1, 0 or 2^32-1 as "choose one at random".
func (k Key) Number() int64 {
	sum := k.digest()
	return 1 + int64(binary.BigEndian.Uint64(sum[:])%math.MaxInt32)
}

type keyDigest [sha256.Size]byte

func (k Key) digest() keyDigest {
	return sha256.Sum256(fmt.Appendf(nil, "%d %x %d %x %d", k.Seed, k.Task, k.Sample, k.Branch, k.Call))
}

// String names the call for a person.
func (k Key) String() string {
	branch := ""
	if k.Branch != "" {
		branch = fmt.Sprintf(" in branch %q", k.Branch)
	}
	return fmt.Sprintf("call %d%s of task %q (sample %d, seed %d)", k.Call, branch, k.Task, k.Sample, k.Seed)
}
