package runs

// A Severity is how bad an advisory's records say that its flaw is.
type Severity string

// The severities. A record leaves Unrated out.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
	Unrated  Severity = "unrated"
)

// Rank orders the severities, the worst highest. Unrated lies between High and Medium, since it may be anything.
func (s Severity) Rank() int {
	switch s {
	case Critical:
		return 8
	case High:
		return 6
	case Medium:
		return 4
	case Low:
		return 2
	}
	return 5
}

// CVSS is a score from 0 to 10, and the vector that gives it.
type CVSS struct {
	Score  float64 `json:"score"`
	Vector string  `json:"vector"`
}

// A Claim is what a repository's own file says of an advisory: an OpenVEX statement, or an entry of osv-scanner.toml.
type Claim struct {
	Advisory string `json:"advisory"`
	Status   string `json:"status"` // as in a file of decisions
	Reason   string `json:"reason"`
	File     string `json:"file"`
	Until    string `json:"until,omitempty"` // a date
}

// The statuses of a decision.
const (
	RiskAccepted  = "accepted"
	NotAffected   = "not-affected"
	FalsePositive = "false-positive"
)
