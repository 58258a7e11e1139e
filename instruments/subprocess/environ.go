package subprocess

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// ownSecrets are the variables from which we read a key, a token or a password with no setting to name them.
var ownSecrets = []string{"SECURE_HARNESS_KEY", "SECURE_PROXY_KEY", "SECURE_PROXY_TOKEN", "HARNESS_MCP_TOKEN", "PGPASSWORD"}

// withheld is one for the whole process, as the environment is.
var withheld sync.Map

// Withhold keeps from Environ the variables that settings have named as holding a secret of ours.
func Withhold(names ...string) {
	for _, name := range names {
		withheld.Store(name, true)
	}
}

// Environ is our environment less our secrets, for a program that needs the user's own settings.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, named := withheld.Load(name)
		return named || slices.Contains(ownSecrets, name)
	})
}
