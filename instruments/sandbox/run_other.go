//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"fmt"
)

var errPlatform = fmt.Errorf("%w: it needs Linux on amd64 or arm64: run harness in such a virtual machine", ErrUnavailable)

// Run runs nothing on this platform.
func Run(context.Context, Command) (Result, error) { return Result{}, errPlatform }

// Check says why there is no sandbox on this platform.
func Check(context.Context) (string, error) { return "", errPlatform }
