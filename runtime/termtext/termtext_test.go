package termtext

import "testing"

func TestEachFormSpellsOutWhatItPromises(t *testing.T) {
	const text = "é\t\n\x1b\u202e\u2028\u200b\U000e0041"
	for _, c := range []struct{ name, got, want string }{
		{"Inert", Inert(text), "é\t\n" + `\u001b\u202e\u2028` + "\u200b\U000e0041"},
		{"OneLine", OneLine(text), "é\t" + `\n\u001b\u202e\u2028` + "\u200b\U000e0041"},
		{"Visible", Visible(text), "é\t\n" + `\x1b\u202e\u2028\u200b\U000e0041`},
		{"VisibleLine", VisibleLine(text), `é\t\n\x1b\u202e\u2028\u200b\U000e0041`},
	} {
		if c.got != c.want {
			t.Errorf("%s gives %+q, want %+q", c.name, c.got, c.want)
		}
	}
}
