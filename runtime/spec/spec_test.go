package spec

import (
	"testing"

	"harness/instruments/verdict"
)

func TestFrontMatterIsReadWithCRLineEnds(t *testing.T) {
	got, err := Parse("spec.md", "---\rlang: Python\r---\rOne\rTwo\r")
	if want := (Spec{Text: "One\nTwo", Language: verdict.Python}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}
