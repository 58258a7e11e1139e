package golang

import (
	"encoding/json"
	"sync"

	"harness/instruments/golang/flow"
	"harness/instruments/rule"
	"harness/instruments/verdict"
)

func compileOnce(encoded []byte) func() (*flow.Rules, error) {
	return sync.OnceValues(func() (*flow.Rules, error) {
		var set rule.Set
		if err := json.Unmarshal(encoded, &set); err != nil {
			return nil, err
		}
		return flow.Compile(&set)
	})
}

func (w *worker) scanRules(*unit) ([]verdict.Finding, error) {
	_, err := w.rules()
	return nil, err
}
