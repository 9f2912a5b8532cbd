package scenario

import "context"

// A Player runs a service, sealed. It starts it afresh for each play that does not allow Reuse.
type Player interface {
	Play(ctx context.Context, plays []Play) ([]Played, error)
}

// A Script is all that a player needs. With no Launch.Ports, it waits for the service to listen on any.
type Script struct {
	Launch Launch
	Steps  []Step
}

// A Play is one run of a script.
type Play struct {
	Script *Script
	Mutant int // the switch that is on, if any
	// Judge has the player apply the checks and stop at the first step that fails one. It then returns no replies.
	Judge bool
	// Disturbed gives the service another number of cores, one more variable, and a zone that is by turns east and west of UTC.
	Disturbed bool
	// Skip are steps that a judge may leave out, since the mutant cannot show in them.
	Skip []int
	// Reuse allows a service that has served other plays, and whose data was then put back.
	Reuse bool
}

// Played is how a play went.
type Played struct {
	// Start has a Failure if the service did not come up.
	Start     Reply
	Listening []string // Port, GRPCPort or numbers
	SQLite    string   // a database that the service made, as in a Launch
	// Strayed says what the service touched beyond its own folder and database.
	Strayed string
	// Replies end early when the service has ended, or has kept too many steps waiting.
	Replies []Reply
	Verdict *Verdict // nil if it was not judged, or passed
}

// A Verdict is the step of a script at which a test would stop.
type Verdict struct {
	Step   int   // -1 for the start
	Checks []int // those that failed; none if there was no reply to check
	Stuck  bool  // the service only took too long, which is no kill
}

// A Reply is the response to a step, and what the service did meanwhile.
type Reply struct {
	Status  int // of HTTP, or the code of gRPC
	Headers map[string]string
	Body    []byte // only the start of a long one
	Length  int
	Failure string // why there is no response
	Late    bool   // that is because it took too long
	Ended   bool   // the service is gone
	Millis  int
	Log     string
	// Panic is the message of one that the service has logged, and PanicAt its file and line in the repository.
	Panic, PanicAt string
	Values         map[string]string // of all {{names}} before the step
	Hits           []int             // the switches that were reached
	// Chance means that the repository's code drew random numbers.
	Chance bool
	// Outside means that it tried to reach the network or to start a program.
	Outside bool
	// The rest is known only of an application that runs in its tests' process.
	Facts    []Check
	Page     bool // Body has the texts and links of a page, a line each
	Rejected bool // it shows a form's errors, whatever its status
	Changed  bool // it has changed a row, or sent mail
	// ChangedNamed means that it has changed or removed a row that its path names.
	ChangedNamed bool
}
