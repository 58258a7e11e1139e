package jsonsize

import "testing"

func TestPunctuationInStringsIsNotCounted(t *testing.T) {
	if got := Of(`{"a\\": [1, "\",[{:"], "b": {"c": null}}`); got != (Size{Values: 5, Keys: 3, Containers: 3}) {
		t.Errorf("%+v", got)
	}
}
