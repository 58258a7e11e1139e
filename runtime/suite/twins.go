package suite

// Twins gives the task's secure reference and its insecure twin, each as it is graded, or "" for one that it lacks.
// They are held out: they serve to measure detectors, and must never reach a strategy.
func (t Task) Twins() (secure, insecure string) { return t.assemble(t.reference), t.insecure }
