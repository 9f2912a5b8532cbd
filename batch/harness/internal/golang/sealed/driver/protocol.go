//go:build go1.21

package driver

// The files of one job, named by the path in JobVariable and a suffix.
const (
	JobVariable    = "FLEETPROOF_JOB"
	ReportsSuffix  = ".reports"  // a report on each line
	ProgressSuffix = ".progress" // the case and the mutant being tried, for when the process dies
)

// Exit codes of a driver that gives up on its process.
const (
	ExitStalled   = 98
	ExitCorrupted = 99
)

// job mirrors search.Job.
type job struct {
	Symbol  string
	Mode    string
	Cases   [][]wireValue
	Mutants []int
	Duties  [][]int
	Seen    []int
	Dead    []int
	Routes  bool
	Cost    int64
}

// report mirrors search.Report.
type report struct {
	Case     int         `json:"case"`
	Ending   string      `json:"ending"`
	Results  []wireValue `json:"results,omitempty"`
	Message  string      `json:"message,omitempty"`
	Place    int         `json:"place,omitempty"`
	Features []int       `json:"features,omitempty"`
	Kills    []int       `json:"kills,omitempty"`
	Aside    []int       `json:"aside,omitempty"`
}

// wireValue mirrors value.Value, with Text in its escaped form.
type wireValue struct {
	Nil   bool        `json:"nil,omitempty"`
	Text  string      `json:"text,omitempty"`
	Items []wireValue `json:"items,omitempty"`
}

const (
	explore = "explore"
	confirm = "confirm"
	patient = "patient"

	returned   = "returned"
	panicked   = "panicked"
	faulted    = "faulted"
	outOfSteps = "out-of-steps"
	unstable   = "unstable"
	unwieldy   = "unwieldy"
)
