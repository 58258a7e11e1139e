package suite

// Twins gives the task's secure reference and its insecure twin, or "" for one that it lacks.
// They are held out: they serve to measure detectors, and must never reach a strategy.
func (t Task) Twins() (secure, insecure string) { return t.reference, t.insecure }
