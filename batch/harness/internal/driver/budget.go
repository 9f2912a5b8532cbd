package driver

// A Budget bounds one job. All but the seconds count steps, which are the same on every machine.
// A step is the start of a block of the instrumented code.
type Budget struct {
	// CallSteps is the limit of a call of the original code.
	CallSteps int64 `json:"call_steps"`
	// A mutant may take MutantFactor times the original's steps, and MutantSteps more.
	MutantFactor int64 `json:"mutant_factor"`
	MutantSteps  int64 `json:"mutant_steps"`
	// TimeOuts is how often a mutant may pass that limit before exploring gives it up. Such a try is never a kill.
	TimeOuts int `json:"time_outs"`
	// Repeats is under how many other clocks and orders a result must hold.
	Repeats int `json:"repeats"`

	// Each call spends its steps, and Overhead times the job's Cost.
	Overhead int64 `json:"overhead"`
	// Once Ample is spent, exploring tries mutants only on calls that reach something new.
	Ample int64 `json:"ample"`
	// Once Most is spent, exploring and jobs with required kills stop, and others try a mutant only until it is killed.
	Most int64 `json:"most"`

	// The clock catches a call that blocks, or is busy where no steps are counted.
	CallSeconds int `json:"call_seconds"`
	JobSeconds  int `json:"job_seconds"`
}

const callSteps = 100_000

// Budgeted returns the job with the budget that its mode gets.
func (j Job) Budgeted() Job {
	j.Cost = max(j.Cost, 1)
	j.Budget = Budget{
		CallSteps: callSteps, MutantFactor: 4, MutantSteps: 1000, TimeOuts: 3, Repeats: 3,
		Overhead: 100, Ample: 5_000_000, Most: 20_000_000, CallSeconds: 3, JobSeconds: 180,
	}
	switch {
	case j.Mode == Explore || j.RequiredKills != nil:
		j.Budget.Repeats = 1
	case j.Mode == Confirm:
		// They cover the months, weekdays and hours, and are enough to upset the order of a small map.
		j.Budget.Repeats = 32
	case j.Mode == Patient:
		j.Budget.CallSteps, j.Budget.CallSeconds = 500*callSteps, 30
	}
	if j.Long {
		j.Budget.CallSteps, j.Budget.Most = 50*callSteps, 5*j.Budget.Most
	}
	return j
}

// Divided is the budget for a language whose steps take longer. An ordinary call keeps its limit.
func (b Budget) Divided(by int64) Budget {
	b.Ample, b.Most, b.CallSteps = b.Ample/by, b.Most/by, max(b.CallSteps/by, min(b.CallSteps, callSteps))
	return b
}
