package testrun

import "testing"

func TestOutputDoesNotSayWherePythonIsInstalled(t *testing.T) {
	for _, prefix := range []string{"/usr", "/home/some.one/.pyenv/versions/3.12.1", "../../opt/python"} {
		if got := tidy("Traceback:\n"+prefix+"/lib/python3.12/json/decoder.py:9: in decode", 1000); got != "Traceback:\nPYTHON/json/decoder.py:9: in decode" {
			t.Errorf("under %s: %q", prefix, got)
		}
	}
}
