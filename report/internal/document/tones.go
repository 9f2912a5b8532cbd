package document

import "github.com/fleetproof/fleetproof/runs"

// VerdictTone is how a verdict is drawn.
func VerdictTone(verdict runs.Verdict) Tone {
	switch verdict {
	case runs.Met:
		return Good
	case runs.NotMet:
		return Bad
	case runs.NotApplicable:
		return Neutral
	}
	return Unknown
}

// TrustTone is how the state of a run's evidence is drawn.
func TrustTone(trust runs.Trust) Tone {
	switch trust {
	case runs.Trusted:
		return Good
	case runs.Intact:
		return Neutral
	case runs.Broken:
		return Bad
	}
	return Unknown
}
